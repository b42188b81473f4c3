"""Smooth unknown factors on the template: each detector's calibration, and a discrepancy common to all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from chirpcheck.campaign.recover import Analysis
from chirpcheck.formats.detector_data.envelopes import SplinePrior, spline_prior
from chirpcheck.numerics.arrays import Columns, Complex, Real


@dataclass(frozen=True)
class Spline:
    prefix: str
    detectors: tuple[int, ...]
    prior: SplinePrior

    def names(self, kind: str) -> list[str]:
        return [f"{self.prefix}_{kind}_{node}" for node in range(len(self.prior.frequencies))]

    def basis(self, frequencies: Real) -> Real:
        """A row for each node. Like bilby's CubicSpline, it is not-a-knot in log frequency."""
        nodes = np.log(self.prior.frequencies)
        return np.asarray(CubicSpline(nodes, np.eye(len(nodes)))(np.log(frequencies)).T)


class Splines:
    """The node values have independent Gaussian priors."""

    def __init__(self, analysis: Analysis, detectors: Sequence[str], inputs: Path) -> None:
        self.detector_count = len(detectors)
        self.splines = _calibration(analysis.model_dump_json(), tuple(detectors), inputs) + _discrepancy(
            analysis, len(detectors)
        )
        priors = [spline.prior for spline in self.splines]
        self.names = [name for spline in self.splines for kind in ("amplitude", "phase") for name in spline.names(kind)]
        self.mean = np.array([value for prior in priors for value in (*prior.amplitude_mean, *prior.phase_mean)])
        self.sd = np.array([value for prior in priors for value in (*prior.amplitude_sd, *prior.phase_sd)])

    def from_normal(self, scores: Real) -> Columns:
        """Node values from standard normal scores, which have a row for each sample."""
        return dict(zip(self.names, (self.mean + self.sd * scores).T, strict=True))

    def bases(self, frequencies: Real) -> list[Real]:
        return [spline.basis(frequencies) for spline in self.splines]

    def factors(self, columns: Mapping[str, Real], bases: Sequence[Real]) -> Complex:
        """(sample, detector, frequency), in bilby's form. A node that `columns` lacks is nominal."""
        nominal = np.zeros_like(next(iter(columns.values())))
        result = np.ones((len(nominal), self.detector_count, bases[0].shape[1]), complex)
        for spline, basis in zip(self.splines, bases, strict=True):
            amplitude, phase = (
                np.array([columns.get(name, nominal) for name in spline.names(kind)]).T @ basis
                for kind in ("amplitude", "phase")
            )
            factor = (1 + amplitude) / (4 + phase**2) * (2 + 1j * phase) ** 2
            for detector in spline.detectors:
                result[:, detector] *= factor
        return result


@lru_cache(maxsize=16)
def _calibration(analysis_json: str, detectors: tuple[str, ...], inputs: Path) -> tuple[Spline, ...]:
    analysis = Analysis.model_validate_json(analysis_json)
    model, segment = analysis.recover.calibration, analysis.segment
    if model.kind == "nominal":
        return ()
    return tuple(
        Spline(
            f"recalib_{name}",
            (detectors.index(name),),
            spline_prior(name, detector, inputs, model.envelope.get(name), segment.f_low, segment.f_high, model.nodes),
        )
        for name, detector in sorted(analysis.detectors.items())
    )


def _discrepancy(analysis: Analysis, detectors: int) -> tuple[Spline, ...]:
    if (model := analysis.recover.discrepancy) is None:
        return ()
    frequencies = np.geomspace(analysis.segment.f_low, analysis.segment.f_high, model.nodes)
    zeros = np.zeros(model.nodes)
    prior = SplinePrior(frequencies, zeros, zeros + model.amplitude, zeros, zeros + model.phase)
    return (Spline("discrepancy", tuple(range(detectors)), prior),)
