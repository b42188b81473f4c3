"""What kind of experiment each arm is: its ensemble, its closure arm, and what it cannot be judged on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from chirpcheck.artifacts.plan import Arm, Plan
from chirpcheck.assess.mismatch import allows_for_draws, mismatches_of
from chirpcheck.assess.parameters import LIKELIHOOD
from chirpcheck.campaign.model import Tolerance
from chirpcheck.campaign.recover import Sampler
from chirpcheck.hashing import content_key
from chirpcheck.physics.parameters import is_precessing

_SAMPLING = re.compile(r"\.recover\.(sampler|method|refine)")
_SOURCE = (
    *("mass_1", "mass_2", "a_1", "a_2", "tilt_1", "tilt_2", "phi_12", "phi_jl", "lambda_1", "lambda_2"),
    *("theta_jn", "psi", "phase", "ra", "dec", "luminosity_distance", "geocent_time"),
)


class Ensemble(StrEnum):
    PRIOR_PREDICTIVE = "prior-predictive"
    SELECTED_ON_DATA = "selected on the data"
    FIXED_TRUTH = "fixed truth"
    SELECTED_ON_TRUTH = "selected on the truth"
    ZERO_NOISE = "zero noise"
    EVENT = "real event"

    @property
    def calibrated(self) -> bool:
        """Exact inference gives uniform ranks and nominal coverage."""
        return self in (Ensemble.PRIOR_PREDICTIVE, Ensemble.SELECTED_ON_DATA)


@dataclass(frozen=True)
class ArmDesign:
    name: str
    ensemble: Ensemble
    closure: str | None = None
    """The arm with the same truths, and a model that matches its data, which this arm is judged against."""
    twin: str | None = None
    """An earlier arm that differs only in its sampler, and so aims at the same posteriors."""
    mismatches: frozenset[str] = frozenset()
    """Where the analysis does not model the data: `waveform`, `calibration`, `noise`."""
    allows_for_draws: bool = False
    """The calibration error is drawn from the very prior that the recovery marginalises over."""
    withheld: Mapping[str, str] = field(default_factory=dict)
    """Parameters that get no verdict, with the reason."""
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    source_kind: str = "aligned"
    """The physics that an injection's waveform needs: `aligned`, `precessing` or `tidal`."""
    paired: bool = True
    notes: tuple[str, ...] = ()
    settings: Arm | None = None
    """None for posteriors from another code."""


@dataclass(frozen=True)
class Design:
    name: str
    arms: tuple[ArmDesign, ...]
    tolerance: Tolerance = field(default_factory=Tolerance)
    claim: Mapping[str, tuple[float, float]] = field(default_factory=dict)


def ensemble_of(arm: Arm, plan: Plan) -> Ensemble:
    if plan.campaign.injections is None:
        return Ensemble.EVENT
    if arm.inject.noise.kind == "zero":
        return Ensemble.ZERO_NOISE
    drawn = plan.campaign.injections.from_prior or plan.campaign.injections.drawn_from_prior
    if arm.inject.min_optimal_snr or (drawn and "network_snr" in arm.inject.parameters):
        return Ensemble.SELECTED_ON_TRUTH
    if not arm.truths_follow_prior:
        return Ensemble.FIXED_TRUTH
    return Ensemble.SELECTED_ON_DATA if arm.analysis.recover.min_matched_filter_snr else Ensemble.PRIOR_PREDICTIVE


def family(approximant: str) -> str:
    """Models that add higher modes to another, or are its reduced form, keep its conventions."""
    return re.sub(r"(AS|HM)?(_ROM|_opt)?$", "", approximant)


def withheld_of(arm: Arm) -> dict[str, str]:
    recover, withheld = arm.analysis.recover, {}
    extra_calibration = recover.calibration.kind == "marginalised" and not allows_for_draws(arm)
    if len(recover.waveform) > 1 or recover.discrepancy or extra_calibration:
        withheld[LIKELIHOOD] = "the recovery marginalises over a model error that the injections do not draw from"
    if arm.inject.waveform is not None:
        injected = arm.inject.waveform.approximant
        if others := [model.approximant for model in recover.waveform if family(model.approximant) != family(injected)]:
            reason = f"{injected} and {others[0]} define phase and arrival time differently"
            withheld |= dict.fromkeys(("phase", "geocent_time", LIKELIHOOD), reason)
    return withheld | arm.withheld


def _leaves(value: Any, path: str = "") -> dict[str, Any]:
    if not isinstance(value, dict):
        return {path: value}
    return {leaf: item for key in value for leaf, item in _leaves(value[key], f"{path}.{key}").items()}


def _differences(first: Arm, second: Arm) -> list[str]:
    one, other = (_leaves(arm.model_dump(include={"inject", "analysis"})) for arm in (first, second))
    return [name for name in one.keys() | other.keys() if one.get(name) != other.get(name)]


def _can_close(arm: Arm, other: Arm) -> bool:
    """Whether `other`, which has the same truths and matches its own data, can stand as the arm's closure."""
    if (other.inject.noise.kind == "zero") != (arm.inject.noise.kind == "zero"):
        return False
    if mismatches_of(arm):
        return True
    # Between two right analyses, other signals or another band give other posteriors, and neither is at fault.
    alike = (arm.inject.waveform, arm.analysis.segment) == (other.inject.waveform, other.analysis.segment)
    return alike and len(other.levels) < len(arm.levels)


def _nearest(arm: Arm, others: Sequence[Arm]) -> str | None:
    """The same model matters most: another model gives another posterior even where both are right."""

    def distance(other: Arm) -> tuple[int, int, int]:
        differences = _differences(arm, other)
        in_model = [name for name in differences if name.startswith(".analysis") and not _SAMPLING.search(name)]
        return len(in_model), len(differences), len(other.levels)

    return min(others, key=distance).name if others else None


def _truth_keys(plan: Plan) -> dict[str, str]:
    """Equal for arms that inject the same sources."""
    truths: dict[str, dict[int, list[float]]] = {arm.name: {} for arm in plan.arms}
    for unit in plan.units:
        if unit.truth:
            truths[unit.arm][unit.injection] = [unit.truth.get(name, 0.0) for name in _SOURCE]
    return {arm: content_key(rows) for arm, rows in truths.items()}


def _target_key(arm: Arm) -> str:
    """Equal for arms whose exact posteriors are the same."""
    recover = arm.analysis.recover.model_copy(update={"sampler": Sampler(), "method": "auto", "refine": True})
    analysis = arm.analysis.model_copy(update={"recover": recover})
    return content_key(arm.inject.model_dump(mode="json"), analysis.model_dump(mode="json"))


def _source_kinds(plan: Plan) -> dict[str, str]:
    kinds = dict.fromkeys((arm.name for arm in plan.arms), "aligned")
    for unit in plan.units:
        truth = unit.truth or {}
        if truth.get("lambda_1") or truth.get("lambda_2"):
            kinds[unit.arm] = "tidal"
        elif is_precessing(truth):
            kinds[unit.arm] = "precessing" if kinds[unit.arm] == "aligned" else kinds[unit.arm]
    return kinds


def _notes(arm: Arm, ensemble: Ensemble) -> tuple[str, ...]:
    if ensemble == Ensemble.EVENT or "waveform" in mismatches_of(arm):
        return arm.notes
    return (*arm.notes, "One waveform injects and recovers, so this arm does not test waveform accuracy.")


def design_of(plan: Plan) -> Design:
    truths, kinds, arms = _truth_keys(plan), _source_kinds(plan), []
    matched = [arm for arm in plan.arms if not mismatches_of(arm)]
    with_target: dict[str, list[Arm]] = {}
    for arm in plan.arms:
        ensemble = ensemble_of(arm, plan)
        same_truths = [other for other in matched if truths[other.name] == truths[arm.name]]
        earlier = with_target.setdefault(_target_key(arm), [])
        arms.append(
            ArmDesign(
                name=arm.name,
                ensemble=ensemble,
                closure=_nearest(arm, [other for other in same_truths if _can_close(arm, other)]),
                twin=_nearest(arm, earlier),
                source_kind=kinds[arm.name],
                mismatches=mismatches_of(arm),
                allows_for_draws=allows_for_draws(arm),
                withheld=withheld_of(arm),
                bounds=arm.prior_bounds,
                paired=arm.paired,
                notes=_notes(arm, ensemble),
                settings=arm,
            )
        )
        earlier.append(arm)
    return Design(plan.campaign.name, tuple(arms), plan.campaign.tolerance, plan.campaign.claim)
