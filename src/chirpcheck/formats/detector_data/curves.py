"""Noise curves: choosing a detector's PSD or ASD from a file, and checking it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from chirpcheck.campaign.settings import Detector
from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.coverage import missing_rows, refuse_gaps, require_band
from chirpcheck.formats.detector_data.names import detectors_named, require_detector
from chirpcheck.formats.detector_data.spectra import Spectrum, read_spectra
from chirpcheck.formats.number_table import runs_of
from chirpcheck.formats.text import shorten

Kind = Literal["psd", "asd"]

# Every built or planned detector has a PSD in this range where it is sensitive. Files mark other frequencies with
# values such as 0, 0.25, 1 or inf.
LOWEST_PSD, HIGHEST_PSD = 1e-56, 1e-30
WIDEST_STEP = 3  # between rows, as a ratio of frequencies, unless the curve is flat there
SENSITIVE_BAND = (20, 1000)
TWO_SIDED = re.compile(r"(two|double)[ _-]?sided", re.IGNORECASE)
NOT_STRAIN = re.compile(r"displacement|characteristic|\bh_?c\b|[(\[ ]m(\^?2|\*\*2)? ?/", re.IGNORECASE)


@dataclass(frozen=True)
class Curve:
    path: Path
    kind: Kind
    frequencies: NDArray[np.float64]
    psd: NDArray[np.float64]
    """In 1/Hz, also where the file holds an ASD. NaN where the file holds filler."""

    @property
    def usable_band(self) -> tuple[float, float]:
        """The widest stretch without filler."""
        edges = runs_of(np.isfinite(self.psd))
        bands = [(float(self.frequencies[first]), float(self.frequencies[stop - 1])) for first, stop in edges]
        return max(bands, key=lambda band: band[1] - band[0])

    def require_rows(self, low: float, high: float) -> None:
        is_coarse = self.frequencies[1:] > WIDEST_STEP * self.frequencies[:-1]
        is_gap = (missing_rows(self.frequencies) | is_coarse) & (np.abs(np.diff(self.psd)) > 0)
        refuse_gaps(self.path, self.frequencies, is_gap, low, high)

    def on(self, frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
        """The PSD, interpolated linearly as bilby does."""
        band = float(np.min(frequencies)), float(np.max(frequencies))
        require_band(self.path, self.frequencies, *band)
        self.require_rows(*band)
        psd = np.interp(frequencies, self.frequencies, self.psd)
        if np.isnan(psd).any():
            low, high = self.usable_band
            raise InputError(
                f"{self.path}: holds filler, not a noise level, at {np.asarray(frequencies)[np.isnan(psd)][0]:g} Hz",
                f"It is usable from {low:g} to {high:g} Hz: keep f_low and f_high inside that range.",
            )
        return psd


def _choices(spectra: list[Spectrum]) -> str:
    labelled = [f"{i} for {shorten(each.label)}" for i, each in enumerate(spectra[:6], 2) if each.label]
    return ", ".join(labelled) or f"2 to {len(spectra) + 1}; column 1 is the frequency"


def _numbered(path: Path, spectra: list[Spectrum], detector: str | None, column: int) -> Spectrum:
    """A number may pick another detector's curve, unless the file has this one's too."""
    if not 2 <= column <= len(spectra) + 1:
        raise InputError(f"{path}: `column` is {column}", f"Give {_choices(spectra)}.")
    if any(detectors_named(each.label) == [detector] for each in spectra):
        require_detector(path, spectra[column - 2].label, detector, f"curve in column {column}", ", or its column")
    return spectra[column - 2]


def _chosen(path: Path, spectra: list[Spectrum], kind: Kind | None, detector: str | None) -> Spectrum:
    held = [name for each in spectra for name in detectors_named(each.label)[:1]]
    own = [each for each in spectra if detectors_named(each.label) == [detector]]
    if detector and not own and len(set(held)) > 1:
        raise InputError(
            f"{path}: holds curves for {', '.join(dict.fromkeys(held))}, and none for {detector}",
            f"Give {detector}'s file, or `column` to use another's curve ({_choices(spectra)}).",
        )
    candidates = own or spectra
    candidates = [each for each in candidates if kind and kind in each.label.lower()] or candidates
    first, *others = candidates
    if not all(np.array_equal(each.values, first.values) and each.label for each in others):
        what = f"curves for {', '.join(dict.fromkeys(held))}" if held else f"{len(spectra) + 1} columns"
        raise InputError(
            f"{path}: has {what}, and does not say which to use{f' for {detector}' if detector else ''}",
            f"Give `column` ({_choices(spectra)})."
            + " In BayesWave's files the PSD is column 2." * (len(spectra) == 5),
        )
    stated = first.label if detectors_named(first.label) else first.title
    require_detector(
        path, stated, detector, "curve", f", or `column: {spectra.index(first) + 2}` to use it all the same"
    )
    return first


def _require_kind(path: Path, values: NDArray[np.float64], kind: Kind | None) -> Kind:
    positive = values[np.isfinite(values) & (values > LOWEST_PSD)]
    level = float(np.quantile(positive, 0.02)) if len(positive) else 0.0
    found: Kind = "psd" if level < HIGHEST_PSD else "asd"
    if not LOWEST_PSD < (level if found == "psd" else level * level) < HIGHEST_PSD:
        raise InputError(
            f"{path}: values near {level:.0e} are not a strain noise curve",
            "A PSD is near 1e-46 (1/Hz) and an ASD near 1e-23 (1/sqrt(Hz)). Check the column and its units.",
        )
    if kind and found != kind:
        article = {"psd": "a PSD", "asd": "an ASD"}
        raise InputError(
            f"{path}: values near {level:.0e} are {article[found]}, but the file is given as {article[kind]}",
            f"Give it as `{found}` in place of `{kind}`.",
        )
    return found


def read_psd(path: Path, kind: Kind | None, detector: str | None = None, column: int | None = None) -> Curve:
    """With no `kind`, the size of the values decides it."""
    spectra = read_spectra(path)
    spectrum = _numbered(path, spectra, detector, column) if column else _chosen(path, spectra, kind, detector)
    if other := NOT_STRAIN.search(spectrum.label or spectrum.title) or TWO_SIDED.search(
        spectrum.label + spectrum.title
    ):
        raise InputError(
            f"{path}: says {shorten(other[0].strip('([ '))}, so it holds no one-sided spectral density of strain",
            "Give the PSD in 1/Hz, or the ASD in 1/sqrt(Hz).",
        )
    kind = _require_kind(path, values := spectrum.values, kind)
    with np.errstate(over="ignore"):
        psd = values * np.abs(values) if kind == "asd" else values
    curve = Curve(path, kind, spectrum.frequencies, np.where((psd > LOWEST_PSD) & (psd < HIGHEST_PSD), psd, np.nan))
    curve.require_rows(*SENSITIVE_BAND)
    return curve


def detectors_held(path: Path) -> list[str]:
    """The detectors for which a file says that it has a curve."""
    return list(dict.fromkeys(name for each in read_spectra(path) for name in detectors_named(each.label)[:1]))


def detector_psd(name: str, detector: Detector, inputs: Path, frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
    kind: Kind = "psd" if detector.psd else "asd"
    return read_psd(inputs / str(detector.psd or detector.asd), kind, name, detector.column).on(frequencies)
