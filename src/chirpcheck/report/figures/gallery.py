"""Every figure of the report, with the words that say how to read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from chirpcheck.assess.parameters import ALL
from chirpcheck.assess.statistics.descriptive import JUDGED_LEVEL
from chirpcheck.report.content import Content
from chirpcheck.report.figures import curves
from chirpcheck.report.figures.canvas import Layout, Picture, drawing, panels
from chirpcheck.report.figures.corner import corner_plots
from chirpcheck.report.figures.forest import across_arms, forest, in_widths
from chirpcheck.report.figures.maps import MOST_MAPS, stratum_maps

FEW_ARMS = 3
ONE_PAGE = 12


@dataclass(frozen=True)
class Section:
    name: str
    heading: str
    caption: str
    pictures: list[Picture]
    table: str
    has_verdicts: bool = False
    shown: int = 1
    """Pictures beyond this many are folded away."""


def _square(arms: int) -> Layout:
    return Layout(3.6, 3.3, left=0.65) if arms == 1 else Layout(2.6, 2.3, left=0.65, gap=0.55)


def _first_only(content: Content) -> str:
    return f" The first {ONE_PAGE} arms have a panel, and the CSV has all." * (len(content.arms) > ONE_PAGE)


def _ranks(content: Content) -> Section:
    arms = content.by_arm(content.judged(content.tables["pp"], "ranks"))
    pictures = panels(content.root, "pp", arms, _square(len(arms)), curves.pp)
    if len(arms) <= FEW_ARMS:
        pictures += panels(content.root, "pp_difference", arms, _square(len(arms)), partial(curves.pp, difference=True))
    caption = (
        "Exact inference puts the truth at a uniform rank, so each curve follows the line. The band holds one "
        "correct curve along its whole length 95% of the time; among many curves, one may leave it by chance. "
        "Those that fail or stray farthest are named. Only arms whose truths follow the prior have these plots."
    )
    return Section("pp", "PP plots", caption, pictures, "pp", shown=2 if len(arms) <= FEW_ARMS else 1)


def _bias(content: Content) -> Section:
    table = in_widths(content.judged(content.comparable(content.whole("bias")), "bias"))
    caption = (
        "The mean of (posterior mean \N{MINUS SIGN} truth) / posterior width, with a 90% interval. Exact inference "
        "gives 0 only where the truths follow the prior. Elsewhere these figures are descriptive: see the contrasts."
    )
    return Section("bias", "Bias", caption, forest(content, "bias", table, "Mean error, widths"), "bias", True)


def _contrasts(content: Content) -> Iterator[Section]:
    closure, control = (content.comparable(content.whole(name)) for name in ("closure_contrasts", "contrasts"))
    table = content.judged(closure, "contrast", "shift")
    table.loc[table.test == "shift", ["z_mean", "z_se"]] = table.loc[
        table.test == "shift", ["estimate", "estimate_se"]
    ].to_numpy()
    table = in_widths(table)
    caption = (
        "Each arm minus its closure arm, which has the same truths and a model that matches its data, in that arm's "
        "posterior widths and with a 90% interval. Pairing cancels the noise that the two share. A zero-noise arm "
        "shows its largest shift, with the Monte Carlo error."
    )
    pictures = forest(content, "closure_contrasts", table, "Arm \N{MINUS SIGN} closure, widths")
    yield Section("contrasts", "Contrasts with closure", caption, pictures, "closure_contrasts", True)
    others = control[~control.arm.isin(closure.arm[closure.reference.isin(control.reference)])]
    caption = (
        "The arms whose closure arm is not the control, minus the control. "
        "A contrast shows that two arms differ, and not which is right."
    )
    pictures = forest(content, "contrasts", in_widths(others), "Arm \N{MINUS SIGN} control, widths")
    yield Section("control", "Contrasts with the control", caption, pictures, "contrasts")


def _coverage(content: Content) -> Section:
    table = content.whole("coverage")
    table = table[(table.level == JUDGED_LEVEL) & ~table.arm.isin(content.noiseless) & (table.n > 1)]
    table = content.judged(table, "coverage", "coverage_contrast")
    # A contrast's tolerance lies round its closure's coverage, which need not be nominal.
    table["tolerance"] = table.tolerance.where(table.test == "coverage")
    table = table.assign(row=table.parameter, value=table.covered / table.n, centre=JUDGED_LEVEL)
    table = table.assign(low=table.lower, high=table.upper)
    limits = (min(0.6, table.low.min()) - 0.03, 1.02)
    caption = (
        "How often the 90% interval holds the truth, with a 95% Clopper-Pearson interval. A failed recovery counts as "
        "a miss for the point and the lower end, and as a hit for the upper end. Other levels, widths and information "
        "gain are in each arm's details. Where truths are fixed, the verdict is on the change from the closure arm."
    )
    pictures = forest(content, "coverage", table, "Coverage of the 90% interval", limits)
    return Section("coverage", "Coverage", caption, pictures, "coverage", True)


def _strata(content: Content) -> Section:
    caption = (
        "The judged error in each part of an arm: bias in strata defined by the data, and the contrast with closure in "
        "those defined by the truth (true_). A cross marks a cell where any test fails. Each arm's details give the "
        f"strata's ranges. Up to {MOST_MAPS} arms are drawn, the failing ones first."
    )
    return Section("strata", "Stratum maps", caption, stratum_maps(content), "verdicts", shown=2)


def _predictions(content: Content) -> Section:
    arms = content.by_arm(content.tables["shifts"].dropna(subset=["shift_sigma", "predicted_sigma"]))
    caption = (
        "Each zero-noise shift from closure against its linear (Cutler-Vallisneri) prediction, one point for each "
        "parameter and injection. Open points are flagged as beyond the linear regime; each arm's details say why."
    )
    pictures = panels(content.root, "shifts", arms, _square(len(arms)), curves.predictions)
    return Section("shifts", "Zero-noise shifts", caption, pictures, "shifts")


def _spread(table: pd.DataFrame) -> pd.DataFrame:
    values = table.groupby(["arm", "detector", "band"], sort=False).value
    ends = {"value": values.median(), "low": values.quantile(0.05), "high": values.quantile(0.95)}
    return pd.DataFrame(ends).reset_index()


def _residuals(content: Content) -> Section:
    residuals = content.tables["residuals"]
    power, coherent = (_spread(residuals[residuals.statistic == name]) for name in ("power", "coherent_snr"))
    power = power.assign(
        row=power.detector + " " + power.band.replace(ALL, "whole band"), centre=1.0 - power.arm.isin(content.noiseless)
    )
    pictures = forest(content, "residual_power", power, "Whitened power", reach=0.01, most=ONE_PAGE)
    pictures[1:1] = across_arms(content, "residual_snr", coherent, "Coherent residual SNR")
    caption = (
        "What is left once the best fit is subtracted: the median over recoveries, with the 5 to 95% range. Noise "
        "that follows the PSD has a power of 1. The coherent SNR counts only what the detectors share, so noise and a "
        "glitch in one detector leave it near 0, on either side. Verdicts compare both with the closure arm."
    ) + _first_only(content)
    return Section("residuals", "Residuals", caption, pictures, "residuals", shown=2)


def _convergence(content: Content) -> Iterator[Section]:
    table = content.tables["convergence"]
    arms = content.by_arm(table[table.axis == "injections"], ONE_PAGE)
    caption = (
        "The judged mean error as the campaign grows; the band is two typical standard errors about 0. A parameter "
        "is marked where an earlier value differs from the last by more than its Monte Carlo error allows."
    ) + _first_only(content)
    pictures = panels(content.root, "convergence", arms, _square(len(arms)), curves.convergence)
    yield Section("convergence", "Convergence", caption, pictures, "convergence")
    sampler = in_widths(content.judged(table[table.axis == "sampler"], "sampler"))
    caption = (
        "The difference between arms that differ only in their sampler, with its 90% Monte Carlo interval. "
        "Both aim at the same posteriors, so it should be 0."
    )
    pictures = forest(content, "sampler", sampler, "Difference, widths", reach=0.1)
    yield Section("sampler", "Sampler agreement", caption, pictures, "convergence", True)


def _corners(content: Content) -> Section:
    caption = "The smoothed 50% and 90% regions."
    if has_truths := content.tables["estimates"].truth.notna().any():
        caption += (
            " Red lines mark the truth. These recoveries lie farthest from it, and among many some lie three "
            "widths away by chance."
        )
    heading = "Worst recoveries" if has_truths else "Posteriors"
    return Section("corners", heading, caption, corner_plots(content), "estimates", shown=4)


def sections(content: Content) -> list[Section]:
    (content.root / "figures").mkdir(exist_ok=True)
    with drawing():
        every = [
            _ranks(content),
            _bias(content),
            *_contrasts(content),
            _predictions(content),
            _coverage(content),
            _strata(content),
            _residuals(content),
            *_convergence(content),
            _corners(content),
        ]
    if content.is_event:
        every.insert(0, every.pop())  # its posterior is the result
    return [section for section in every if section.pictures]
