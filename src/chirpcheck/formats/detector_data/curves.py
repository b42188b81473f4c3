"""Noise curves: PSDs and ASDs in text or LIGO_LW XML."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from chirpcheck.campaign.settings import Detector
from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.names import detectors_named
from chirpcheck.formats.ligolw import read_frequency_series
from chirpcheck.formats.table import FREQUENCY, by_frequency, read_numbers, require_band, runs_of
from chirpcheck.formats.text import suffix

Kind = Literal["psd", "asd"]
Columns = tuple[NDArray[np.float64], NDArray[np.float64]]

# Every built or planned detector has a PSD in this range where it is sensitive. Files mark other frequencies with
# values such as 0, 0.25, 1 or inf.
LOWEST_PSD, HIGHEST_PSD = 1e-56, 1e-30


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

    def on(self, frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
        """The PSD, interpolated linearly as bilby does."""
        require_band(self.path, self.frequencies, float(np.min(frequencies)), float(np.max(frequencies)))
        psd = np.interp(frequencies, self.frequencies, self.psd)
        if np.isnan(psd).any():
            low, high = self.usable_band
            raise InputError(
                f"{self.path}: holds filler, not a noise level, at {np.asarray(frequencies)[np.isnan(psd)][0]:g} Hz",
                f"It is usable from {low:g} to {high:g} Hz: keep segment.f_low and segment.f_high inside that range.",
            )
        return psd


def _from_xml(path: Path, detector: str | None) -> Columns:
    series = read_frequency_series(path)
    if len(series) == 1:
        return next(iter(series.values()))
    if detector is None or detector not in series:
        wanted = f"none for {detector}. Give a file that has one" if detector else "no detector was named. Name one"
        raise InputError(f"{path}: holds curves for {', '.join(sorted(series))}, and {wanted}.")
    return series[detector]


def _from_text(path: Path, detector: str | None, column: int | None) -> Columns:
    table = read_numbers(path)
    width = table.values.shape[1]
    if width < 2:
        raise InputError(f"{path}: has one column", "A noise curve needs frequency in Hz and then the value.")
    promised = [name for name in table.line_above if detectors_named(name)]
    if len(promised) >= width and FREQUENCY.match(table.line_above[0]):
        raise InputError(f"{path}: its header names {len(promised)} detectors, but a column is missing", "Restore it.")
    values = by_frequency(path, table)
    if column is not None and not 2 <= column <= width:
        raise InputError(f"{path}: `column` is {column}", f"Give 2 to {width}: column 1 is the frequency.")
    if column is None and width > 2:
        names = [name for name in table.header if detectors_named(name)]
        matches = [i for i, name in enumerate(names) if detectors_named(name) == [detector]]
        if len(names) != width - 1 or len(matches) != 1:
            held = (
                f"curves for {', '.join(detectors_named(name)[0] for name in names)}" if names else f"{width} columns"
            )
            raise InputError(
                f"{path}: has {held}, and does not say which to use{f' for {detector}' if detector else ''}",
                f"Give `column` (2 to {width}; column 1 is the frequency). In BayesWave's files the PSD is column 2.",
            )
        column = matches[0] + 2
    return values[:, 0], values[:, (column or 2) - 1]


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
    frequencies, values = _from_xml(path, detector) if suffix(path) == ".xml" else _from_text(path, detector, column)
    kind = _require_kind(path, values, kind)
    with np.errstate(over="ignore"):
        psd = values * np.abs(values) if kind == "asd" else values
    return Curve(path, kind, frequencies, np.where((psd > LOWEST_PSD) & (psd < HIGHEST_PSD), psd, np.nan))


def detectors_held(path: Path) -> list[str]:
    """The detectors for which a file says that it has a curve."""
    if suffix(path) == ".xml":
        return sorted(read_frequency_series(path))
    return [name for cell in read_numbers(path).header for name in detectors_named(cell)[:1]]


def detector_psd(name: str, detector: Detector, inputs: Path, frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
    kind: Kind = "psd" if detector.psd else "asd"
    return read_psd(inputs / str(detector.psd or detector.asd), kind, name, detector.column).on(frequencies)
