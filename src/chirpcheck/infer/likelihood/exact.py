"""The likelihood that decides: the model's whole waveform and bilby's detector response, on every frequency bin."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chirpcheck.artifacts.observation import Observation
from chirpcheck.campaign.recover import Analysis
from chirpcheck.infer.likelihood.noise import NoiseModel
from chirpcheck.infer.likelihood.splines import Splines
from chirpcheck.numerics.arrays import Complex, Real, as_columns, rows_of, take
from chirpcheck.numerics.compiled import compiled
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.parameters import PROJECTION
from chirpcheck.physics.sites import Site
from chirpcheck.physics.waveforms.models import waveform_model
from chirpcheck.runtime.checkpoint import Checkpoint
from chirpcheck.runtime.cores import Cores

PIECE = 48
"""Binaries that go to one core, and into one record of the checkpoint."""


class ExactLikelihood:
    """For Gaussian noise it equals bilby's GravitationalWaveTransient, without that class's copying for each call."""

    def __init__(
        self,
        observation: Observation,
        analysis: Analysis,
        inputs: Path,
        waveform: int = 0,
        cores: Cores | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.observation, self.analysis = observation, analysis
        self.cores, self.checkpoint = cores or Cores(), checkpoint or Checkpoint()
        self.model = waveform_model(analysis.recover.waveform[waveform], analysis.segment, inputs)
        self.noise = NoiseModel(observation, analysis)
        self.splines = Splines(analysis, observation.detectors, inputs)
        self.sites = [Site.of(name, analysis.detectors[name]) for name in observation.detectors]
        self.interferometers = [site.bilby for site in self.sites]
        self.calls = 0
        segment = analysis.segment
        self._bases = self.splines.bases(observation.frequencies)
        # A delay's phases are the outer product of two short series, which saves nearly all the exponentials.
        width = int(np.sqrt(len(observation.frequencies))) + 1
        self._within = -2j * np.pi * np.arange(width) / segment.duration
        self._between = -2j * np.pi * observation.frequencies[::width]

    def log_likelihood_ratio(self, parameters: Mapping[str, float]) -> float:
        return float(self.log_likelihood_ratios(as_columns(parameters))[0])

    def log_likelihood_ratios(self, columns: Mapping[str, Real]) -> Real:
        """Minus infinity where the approximant has no waveform."""
        values = self.measure(self.noise.log_likelihood_ratio, columns)
        return np.where(np.isnan(values), -np.inf, values)

    def measure(self, statistic: Callable[[Complex], Any], columns: Mapping[str, Real]) -> NDArray[Any]:
        """`statistic` of each binary's templates. The checkpoint tells statistics apart by their names."""
        name, count = f"{statistic.__qualname__} of {self.model!r}", len(columns["ra"])

        def piece(rows: slice) -> NDArray[Any]:
            some = take(columns, rows)
            return self.checkpoint.recall(name, some, lambda: np.array([*map(statistic, self.each_template(some))]))

        self.calls += count
        return np.concatenate(self.cores.map(piece, count, PIECE)) if count else np.empty(0)

    def templates(self, parameters: Mapping[str, float]) -> Complex:
        """The signal in each detector, on the band."""
        return next(self.each_template(as_columns(parameters)))

    def residual(self, parameters: Mapping[str, float]) -> Complex:
        """The data less the template, and less whatever lies inside a gate."""
        whitening = self.noise.whitening
        return self.noise.whitened_residual(self.templates(parameters)) / np.where(whitening > 0, whitening, 1)

    def each_template(self, columns: Mapping[str, Real]) -> Iterator[Complex]:
        source = waveform_parameters(columns, self.analysis.cosmology)
        binaries, places = rows_of(self.model.arguments(source)), rows_of({name: source[name] for name in PROJECTION})
        nodes = {name: source[name] for name in self.splines.names if name in source}
        for index, (binary, place) in enumerate(zip(binaries, places, strict=True)):
            templates = self._project(self.model.template(binary), **place)
            if nodes:
                templates *= self.splines.factors(take(nodes, slice(index, index + 1)), self._bases)[0]
            yield templates

    def _project(self, polarisations: Complex, ra: float, dec: float, psi: float, geocent_time: float) -> Complex:
        since_start = geocent_time - self.analysis.segment.start_time
        patterns = [
            [site.antenna_response(ra, dec, geocent_time, psi, mode) for mode in ("plus", "cross")]
            for site in self.interferometers
        ]
        arrivals = [
            since_start + site.time_delay_from_geocenter(ra, dec, geocent_time) for site in self.interferometers
        ]
        between, within = (np.exp(np.outer(arrivals, rates)) for rates in (self._between, self._within))
        return _delayed_sums(polarisations, np.array(patterns), between, within)


@compiled
def _delayed_sums(polarisations: Complex, patterns: Real, between: Complex, within: Complex) -> Complex:
    """h_k(f) = (F+_k h+(f) + Fx_k hx(f)) exp(-2 pi i f t_k), in one pass, since long arrays do not fit the cache."""
    templates, width = np.empty((len(patterns), polarisations.shape[1]), np.complex128), within.shape[1]
    for block in range(between.shape[1]):
        bins = slice(block * width, (block + 1) * width)
        plus, cross = polarisations[0, bins], polarisations[1, bins]
        for detector in range(len(patterns)):
            out, phases, start = templates[detector, bins], within[detector], between[detector, block]
            f_plus, f_cross = patterns[detector, 0] * start, patterns[detector, 1] * start
            for index in range(len(out)):
                out[index] = (f_plus * plus[index] + f_cross * cross[index]) * phases[index]
    return templates
