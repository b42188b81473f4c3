"""Draw a study's figure: python draw.py STUDY RESULTS FIGURE.png"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from chirpcheck import api
from chirpcheck.report.figures.canvas import BAND, BLUE, GREEN, GREY, INK, RED, drawing

LABELS = {
    "total_mass": "Total mass, M☉",
    "mass_ratio": "Mass ratio",
    "chi_eff": "Effective spin",
    "chirp_mass": "Chirp mass",
    "luminosity_distance": "Distance",
    "ra": "Right ascension",
    "dec": "Declination",
    "sky": "Sky",
}
RELATIVE = ("mass_ratio", "luminosity_distance")


def higher_modes(results: api.Results) -> Figure:
    """Each 90% interval, and where the forecasts put the mean of the analysis that leaves the modes out."""
    estimates = results.table("estimates").set_index(["arm", "parameter", "injection"]).sort_index()
    shifts = results.table("shifts").set_index(["parameter", "injection"]).sort_index()
    figure = Figure((8.4, 6.4), layout="constrained")
    names = ("total_mass", "mass_ratio", "chi_eff", "luminosity_distance")
    places = np.arange(9) + np.arange(9) // 3 * 0.5
    arms = (
        ("control", BLUE, "with higher modes"),
        ("modes=left_out", RED, "without them"),
        ("modes=absent", GREY, "none in the signal either"),
    )
    for axes, name in zip(figure.subplots(len(names), sharex=True), names, strict=True):
        truth = estimates.loc["control", name].truth
        unit = truth if name in RELATIVE else 1
        axes.hlines(truth / unit, places - 0.42, places + 0.42, INK, linewidth=0.8, label="truth")
        for offset, (arm, colour, label) in zip((-0.3, 0, 0.3), arms, strict=True):
            rows = estimates.loc[arm, name]
            axes.vlines(places + offset, rows.lower90 / unit, rows.upper90 / unit, colour, linewidth=2.2, label=label)
            axes.plot(places + offset, rows["mean"] / unit, "o", color=colour, markersize=4.5)
        closure = estimates.loc["modes=absent", name]["mean"]
        for offset, column, marker, label in ((-0.1, "predicted", "x", "linear"), (0.12, "fitted", "+", "full fit")):
            axes.plot(places + offset, (closure + shifts.loc[name][column]) / unit, marker, color=INK, label=label)
        axes.set_ylabel(LABELS[name] + " / truth" * (name in RELATIVE))
    ratios, angles = (estimates.loc["control", name].truth for name in ("mass_ratio", "theta_jn"))
    axes.set_xticks(places, [f"{np.degrees(a):.0f}°\n1:{1 / q:.0f}" for q, a in zip(ratios, angles, strict=True)])
    axes.set_xlabel("Inclination and mass ratio")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=6, columnspacing=1.2)
    return figure


def by_snr(results: api.Results, table: pd.DataFrame) -> pd.DataFrame:
    """With the columns `treatment` and `snr` of each row's arm."""
    treatment = table.arm.str.extract(r"calibration=(\w+)", expand=False).fillna("none")
    nominal = results.table("recoveries").groupby("arm").optimal_snr.mean()
    snr = table.arm.str.replace(r"calibration=\w+\+?", "", regex=True).replace("", "control").map(nominal).round()
    return table.assign(treatment=treatment, snr=snr).sort_values("snr")


def calibration(results: api.Results) -> Figure:
    contrasts = by_snr(results, results.table("closure_contrasts").query("stratum == 'all'"))
    coverage = by_snr(results, results.table("coverage").query("stratum == 'all' and level == 0.9"))
    figure = Figure((9, 3.1), layout="constrained")
    moved, *panels = figure.subplots(1, 3, sharex=True)
    moved.axhspan(0, results.summary["tolerance"]["bias_sigma"], color=BAND)
    for name, colour in (("ra", INK), ("dec", GREY), ("luminosity_distance", GREEN), ("chirp_mass", RED)):
        rows = contrasts[(contrasts.treatment == "ignored") & (contrasts.parameter == name)]
        moved.loglog(rows.snr, rows.z_rms, "o-", color=colour, markersize=4, label=LABELS[name])
    moved.set(title="Shift when the error is ignored", ylabel="Root mean square, widths", ylim=(0.05, 6))
    moved.set_yticks([0.1, 0.25, 1, 4], ["0.1", "0.25", "1", "4"])
    treatments = (("none", GREY, "no error"), ("ignored", RED, "ignored"), ("marginalised", BLUE, "marginalised"))
    for axes, name in zip(panels, ("sky", "chirp_mass"), strict=True):
        axes.axhline(0.9, color=INK, linewidth=0.6)
        for offset, (treatment, colour, label) in zip((0.93, 1, 1.075), treatments, strict=True):
            rows = coverage[(coverage.treatment == treatment) & (coverage.parameter == name)]
            axes.vlines(offset * rows.snr, rows.lower, rows.upper, colour, linewidth=1)
            axes.plot(offset * rows.snr, rows.covered / rows.n, "o-", color=colour, markersize=4, label=label)
        axes.set(title=f"{LABELS[name]}: coverage of the 90% region", ylim=(0, 1.02))
    for axes in (moved, *panels):
        axes.set_xticks(snrs := coverage.snr.unique(), [f"{snr:.0f}" for snr in snrs])
        axes.set_xlabel("Network SNR")
        axes.minorticks_off()
    moved.legend(loc="upper left")
    panels[0].legend(loc="lower left")
    return figure


def error_variance(segments: int, average: str) -> float:
    """Of (estimate - truth) / width, for a linear signal over many bins, where the PSD is x times the true one.

    The error's variance goes as E[1/x²] / E[1/x]², and the squared width as 1 / E[1/x].
    """
    if average == "mean":
        return segments / (segments - 2)
    # The median is a sum of independent exponentials, and E[1/x^n] an integral of their Laplace transform.
    means = 1 / np.arange(segments, 0, -1)[: segments // 2 + 1]
    means[-1] /= 2 - segments % 2
    rates = np.geomspace(1e-6, 1e8, 4000)
    transform = np.prod(1 / (1 + np.outer(rates, means / means.sum())), axis=1)
    return np.trapezoid(rates * transform, rates) / np.trapezoid(transform, rates)


def expected_coverage(segments: int, average: str) -> float:
    return 2 * stats.norm.cdf(stats.norm.ppf(0.95) / error_variance(segments, average) ** 0.5) - 1


def estimated_psd(results: api.Results) -> Figure:
    coverage = results.table("coverage").query("stratum == 'all' and level == 0.9")
    choices = coverage.arm.str.extract(r"(?P<average>mean|median)_(?P<segments>\d+)(?P<marginalised>_marg)?")
    coverage = coverage.join(choices.fillna({"segments": "64", "marginalised": ""}).astype({"segments": int}))
    figure = Figure((8.4, 3.4), layout="constrained")
    kinds = (
        ("mean", "", RED, "o", 1, "mean"),
        ("median", "", GREEN, "s", 0.93, "median"),
        ("mean", "_marg", BLUE, "o", 1.075, "mean, marginalised"),
        ("median", "_marg", BLUE, "s", 1.15, "median, marginalised"),
    )
    for axes, name in zip(figure.subplots(1, 2, sharey=True), ("chirp_mass", "chi_eff"), strict=True):
        axes.axhline(0.9, color=INK, linewidth=0.6)
        for average, colour, lengths in (("mean", RED, range(3, 41)), ("median", GREEN, range(5, 41))):
            curve = [expected_coverage(length, average) for length in lengths]
            axes.semilogx(lengths, curve, color=colour, linewidth=1, label=f"{average}, analytic")
        own = coverage[coverage.parameter == name]
        groups = [(own[(own.average == a) & (own.marginalised == m)], *style) for a, m, *style in kinds]
        for rows, colour, marker, offset, label in [*groups, (own[own.arm == "control"], GREY, "D", 1, None)]:
            axes.vlines(offset * rows.segments, rows.lower, rows.upper, colour, linewidth=1)
            axes.plot(offset * rows.segments, rows.covered / rows.n, marker, color=colour, markersize=5, label=label)
        axes.set_xticks([3, 4, 8, 16, 32, 64], ["3", "4", "8", "16", "32", "known\nPSD"])
        axes.minorticks_off()
        axes.set(title=LABELS[name], xlabel="Segments in the estimate", ylim=(0.45, 1))
    figure.axes[0].set_ylabel("Coverage of the 90% interval")
    axes.legend(loc="lower right")
    return figure


if __name__ == "__main__":
    study, folder, picture = sys.argv[1:]
    draw = {each.__name__: each for each in (higher_modes, calibration, estimated_psd)}[study]
    with drawing():
        draw(api.load(Path(folder))).savefig(picture, dpi=110, metadata={"Software": None})
