"""From failed verdicts to suspected causes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chirpcheck.assess.diagnosis.remedies import can_marginalise_calibration, differs_in_modes, remedies
from chirpcheck.assess.diagnosis.support import Evidence
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.parameters import ALL, LIKELIHOOD, SKY
from chirpcheck.assess.statistics.strata import FAR, NEAR_EDGE, by_truth, edge_distances
from chirpcheck.assess.verdicts.checks import COHERENT
from chirpcheck.assess.verdicts.decide import worst_first
from chirpcheck.campaign.model import Tolerance

CAUSES = {
    "waveform": (
        "Shift that closure lacks",
        "Waveform mismatch",
        "Inject another family; analyse another frequency band",
    ),
    "calibration": (
        "Shift only under calibration errors",
        "Calibration model too narrow",
        "Marginalise over the epoch's envelope, or use a richer basis",
    ),
    "narrow": (
        "Right mean, low coverage",
        "Posterior too narrow, or wrong tails",
        "Marginalise over the PSD; estimate it from more data; tighten the sampler",
    ),
    "sampler": (
        "Modes that change with the seed or the sampler's settings",
        "Sampler not converged",
        "Run longer; use another algorithm",
    ),
    "edge": (
        "Shift only near a prior edge",
        "Prior support, or nonlinear geometry",
        "Widen the prior; move the injections away from the edge",
    ),
    "physics": (
        "Good parameters, coherent residual",
        "Missing physics",
        "Recover with more modes, or with a discrepancy basis",
    ),
    "noise": (
        "Shift only where the noise departs from its model",
        "Noise model",
        "Gate the glitch; marginalise over the PSD; take the disturbance away",
    ),
    "prior": (
        "Shift under another prior, away from its edges",
        "Prior dependence",
        "Run longer, to rule out the sampler; then report both priors",
    ),
}
"""Each code's symptom, cause and follow-up."""

LIMITS = {"mass_ratio": (0.05, 1.0), "chi_1": (-0.99, 0.99), "chi_2": (-0.99, 0.99), "a_1": (0, 0.99), "a_2": (0, 0.99)}


@dataclass(frozen=True)
class Finding:
    code: str
    lead: Any
    """The failed verdict that shows the symptom most strongly."""
    parameter: str
    symptom: str | None = None
    wider_bound: float | None = None


def _finding(code: str, rows: pd.DataFrame, symptom: str | None = None) -> Finding:
    whole_arm = rows[rows.stratum == ALL]
    lead = next(worst_first(whole_arm if len(whole_arm) else rows).itertuples())
    return Finding(code, lead, lead.parameter, symptom)


def _symptoms(fails: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The fails that show a shift, and those that show too little coverage with the mean right."""
    ranks = (fails.test == "ranks") & (fails.parameter != LIKELIHOOD)
    variance = fails.score_rms**2 - fails.score_mean**2
    # The sky's rank is a searched probability, which a shift and a narrow posterior both raise.
    on_sky = ranks & (fails.parameter == SKY)
    off_centre = ranks & ~on_sky & (fails.score_mean**2 > np.abs(variance - 1))
    shifted = fails[fails.test.isin(["bias", "contrast", "shift"]) | off_centre]
    low = fails.test.isin(["coverage", "coverage_contrast"]) & (fails.estimate < 0)
    spread = np.where(on_sky, fails.score_mean > 0, ranks & ~off_centre & (variance > 1))
    explained = fails.parameter.isin(shifted.parameter) | ((fails.parameter == SKY) & bool(len(shifted)))
    return shifted, fails[(low | spread) & ~explained]


def _wider_bound(frame: Frame, name: str) -> float | None:
    """A bound three widths beyond the nearest truths, or None where the prior already ends at a physical limit."""
    (lower, upper), truths = frame.design.bounds[name], frame.column("truth", name)
    room = max(3 * float(np.nanmedian(frame.column("sd", name))), (upper - lower) / 4)
    least, most = LIMITS.get(name, (0.9 * min(lower, np.nanmin(truths)) if lower >= 0 else -np.inf, np.inf))
    if upper - np.nanmax(truths) < np.nanmin(truths) - lower:
        bound = min(max(upper, np.nanmax(truths)) + room, most)
    else:
        bound = max(min(lower, np.nanmin(truths)) - room, least)
    return None if lower <= bound <= upper else float(f"{bound:.4g}")


def _edge(frame: Frame, closure: Frame | None, shifted: pd.DataFrame) -> Finding | None:
    """Shifts must be absent far from the edges; or, with nothing far, have no other cause than an edge that moved."""
    arm, distances = frame.design, edge_distances(frame, "truth")
    if not len(shifted) or closure is None or FAR in set(shifted.stratum):
        return None
    moved = {name: values for name, values in distances.items() if arm.bounds[name] != closure.design.bounds.get(name)}
    has_far = any(stratum.name == FAR for stratum in by_truth(frame))
    if not moved and not (has_far and arm.mismatches and (shifted.stratum != ALL).any()):
        return None
    nearest = {name: np.fmin.reduce(values) for name, values in (moved or distances).items()}
    name = min(nearest, key=nearest.__getitem__)
    if not nearest[name] < NEAR_EDGE or (arm.mismatches and not moved and name not in set(shifted.parameter)):
        return None
    return Finding("edge", _finding("edge", shifted).lead, name, wider_bound=_wider_bound(frame, name))


def _findings(frame: Frame, closure: Frame | None, fails: pd.DataFrame) -> Iterator[Finding]:
    arm, (shifted, narrow) = frame.design, _symptoms(fails)
    wrong, signal_model = pd.concat([shifted, narrow]), sorted(arm.mismatches - {"noise"})
    unsteady = fails[fails.test == "sampler"]
    if len(unsteady):
        yield _finding("sampler", unsteady)
        if not arm.mismatches:
            return
    if edge := _edge(frame, closure, shifted):
        yield edge
    if len(wrong):  # errors of either sign shift each recovery but not their mean, and show as low coverage
        yield from (_finding(code, wrong) for code in signal_model)
    if "noise" in arm.mismatches and _disturbed(frame) and len(shifted):
        yield _finding("noise", shifted)
    elif len(narrow) and ("noise" in arm.mismatches or not (signal_model or len(shifted))):
        yield _finding("narrow", narrow)
    elif len(shifted) and not (edge or signal_model):
        yield from _unmodelled(frame, closure, shifted)
    coherent, likelihood = fails[fails.parameter == COHERENT], fails[fails.parameter == LIKELIHOOD]
    if len(wrong) or len(unsteady):
        return
    if len(coherent := coherent[coherent.estimate > 0]) and "waveform" in arm.mismatches:
        yield _finding("physics", coherent)
    elif len(coherent) and "calibration" in arm.mismatches:
        yield _finding("calibration", coherent, "Coherent residual only under calibration errors")
    elif len(likelihood) and not arm.mismatches:
        yield _finding("sampler", likelihood, "The truth's likelihood ranks wrongly though the model matches the data")
    elif len(outside := likelihood[likelihood.score_mean < 0]):
        codes = ["narrow" if name == "noise" else name for name in sorted(arm.mismatches)]
        yield from (_finding(code, outside, "Each parameter is covered, but not all together") for code in codes)


def _disturbed(frame: Frame) -> bool:
    noise = frame.design.settings and frame.design.settings.inject.noise
    return bool(noise and (noise.glitch or noise.lines or noise.kind == "real"))


def _unmodelled(frame: Frame, closure: Frame | None, shifted: pd.DataFrame) -> Iterator[Finding]:
    """A shift though the signal's model matches the data. At a fixed truth that never points to the sampler."""
    own, other = frame.design.settings, closure and closure.design.settings
    if own and other and own.prior != other.prior:
        yield _finding("prior", shifted)
    elif frame.design.mismatches:
        yield _finding("noise", shifted)
    elif own and frame.design.ensemble.calibrated:
        yield _finding("sampler", shifted, "Shift though the model matches the data")


def _follow_up(code: str, frame: Frame) -> str:
    settings = frame.design.settings
    if code == "calibration" and settings and not can_marginalise_calibration(settings):
        return "Give each detector an envelope, so that the follow-up can marginalise over it"
    if code == "waveform" and settings and differs_in_modes(settings):
        return "Recover with the injected model; inject another family; analyse another frequency band"
    return CAUSES[code][2]


def diagnosis_table(frames: Mapping[str, Frame], verdicts: pd.DataFrame, tolerance: Tolerance) -> pd.DataFrame:
    evidence, rows = Evidence(frames, tolerance), []
    for name, fails in verdicts[verdicts.verdict == "fail"].groupby("arm", sort=False):
        frame = frames[name]
        for finding in _findings(frame, frames.get(frame.design.closure or ""), fails):
            if (name, finding.code) in evidence.follow_ups:
                continue
            (symptom, cause, _), lead = CAUSES[finding.code], finding.lead
            follow_up = _follow_up(finding.code, frame)
            changes = remedies(finding.code, frame.design, finding.parameter, finding.wider_bound)
            rows.append(
                {"arm": name, "symptom": finding.symptom or symptom, "cause": cause, "follow_up": follow_up}
                | {"code": finding.code, "parameter": finding.parameter, "wider_bound": finding.wider_bound}
                | {"evidence": f"{lead.parameter} ({lead.stratum}): {lead.reason}"}
                | {"outcome": evidence.outcome(frame, lead, finding.code, changes)}
            )
    return pd.DataFrame(rows)
