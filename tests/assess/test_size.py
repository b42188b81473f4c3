"""How large a campaign must be, and how it grows."""

import io
import re

import numpy as np
import pytest
from rich.console import Console

from chirpcheck.artifacts.paths import CAMPAIGN
from chirpcheck.assess.assessment import assess, judge, shape_of
from chirpcheck.assess.design import Design, Ensemble, design_of
from chirpcheck.assess.diagnosis.follow_up import follow_up_campaign
from chirpcheck.assess.growth import Growth, schedule
from chirpcheck.assess.verdicts.decide import answer
from chirpcheck.assess.verdicts.size import ess_to_pass, recoveries_to_pass
from chirpcheck.errors import InputError
from chirpcheck.planning.show import show
from chirpcheck.stages import plan as planning

PRIOR, FIXED, ZERO = Ensemble.PRIOR_PREDICTIVE, Ensemble.FIXED_TRUTH, Ensemble.ZERO_NOISE
CONTROL = {"inject": {"waveform": "IMRPhenomXAS"}, "recover": {"waveform": "IMRPhenomXAS", "prior": "aligned.prior"}}
FACTORS = {"gain": {name: {"inject": {"calibration": {"amplitude": gain}}} for name, gain in (("a", 1.1), ("b", 1.2))}}


def design(frames, **more):
    return Design("test", tuple(frame.design for frame in frames), **more)


def passes(frames):
    return answer(judge(design(frames), {frame.design.name: frame for frame in frames})) == "pass"


@pytest.mark.parametrize("ensemble", [PRIOR, FIXED, ZERO])
def test_exact_inference_passes_at_the_planned_size_and_not_at_a_quarter(planted, ensemble):
    small = planted.campaign(0, 5, ensemble, pooled=60)
    shapes = {frame.design.name: shape_of(frame) for frame in small}
    size = (ess_to_pass if ensemble == ZERO else recoveries_to_pass)(design(small), shapes)

    def passed(size):
        count, ess = (5, size) if ensemble == ZERO else (size, 500)
        return sum(passes(planted.campaign(seed, count, ensemble, ess=ess, pooled=60)) for seed in range(5))

    assert passed(size) >= 4
    assert passed(size // 4) <= 1


def test_only_open_arms_grow_and_their_closure_with_them(analytic):
    rng = np.random.default_rng(0)
    events = analytic.draw(rng, 1, 10)
    frames = [
        analytic.arm(rng, events, "control", FIXED),
        analytic.arm(rng, events, "alone", FIXED),
        analytic.arm(rng, events, "open", FIXED, analytic.suspected("control")),
        analytic.arm(rng, events, "failed", FIXED, analytic.suspected("control"), bias=2),
    ]
    once, growing = (
        assess(design(frames, growth=growth), frames) for growth in (None, Growth("repeats", schedule(10, 50), {}))
    )
    state = growing.summary["growth"]
    assert (state["look"], state["looks"]) == (1, 4)
    assert state["next"] == {"control": 20, "alone": 10, "open": 20, "failed": 10}
    spent, whole = (each.tables["verdicts"].p_adjusted.min() for each in (growing, once))
    assert spent == pytest.approx(4 * whole, abs=0)
    last = assess(design(frames, growth=Growth("repeats", (5, 10), {"open": 10})), frames)
    assert last.summary["growth"]["next"] is None


@pytest.mark.parametrize("keys", [{"repeats": 2}, {"injections": {"from_prior": 2, "grid": {"psi": [0.1, 0.2]}}}])
def test_a_plan_goes_on_from_the_last_summary_and_reruns_at_that_size(planned, tmp_path, keys):
    before, root = planned(control=CONTROL, factors=FACTORS, until={"settled": True, "most": 3}, **keys)
    state = design_of(before).growth.state([arm.name for arm in before.arms], ["control", "gain=b"])
    after = planning.run(root.parent / "campaign.yaml", None, set(), "lock", root, growth=state)
    counts = [sum(unit.arm == arm.name for unit in after.units) for arm in after.arms]
    assert counts == ([3, 2, 3] if "repeats" in keys else [6, 4, 6])
    assert all(unit in after.units for unit in before.units)
    assert [arm.closure for arm in design_of(after).arms] == [None, "control", "control"]
    again = planning.run(root / CAMPAIGN, None, set(), "lock", tmp_path)
    assert (again.units, design_of(again).growth) == (after.units, design_of(after).growth)

    row = {"arm": "gain=b", "code": "calibration", "parameter": "chi_1", "wider_bound": None}
    follow_up = follow_up_campaign(after, [row])
    assert (follow_up.until, follow_up.injections.from_prior or follow_up.repeats) == (None, 3)
    other = planning.run(root.parent / "campaign.yaml", None, set(), "lock", root, growth=state | {"campaign": "x"})
    assert other.units == before.units


@pytest.mark.parametrize(("most", "message"), [(3, "starts with 4 repeats"), (10**8, "limit")])
def test_an_impossible_most_is_refused_at_once(planned, most, message):
    with pytest.raises(InputError, match=message):
        planned(control=CONTROL, repeats=4, until={"settled": True, "most": most})


def test_zero_noise_gets_the_samples_that_plan_asks_for(repository):
    printed = io.StringIO()
    show(repository / "examples/diagnosis/edge.yaml", False, Console(file=printed, width=500))
    needed, given = map(int, re.search(r"ess: (\d+)\}; the least here is (\d+)", printed.getvalue()).groups())
    assert 1000 < needed <= given


def test_only_zero_noise_has_the_higher_default(planned):
    quiet = {"inject": {"noise": "zero"}}
    levels = {"quiet": quiet, "stated": quiet | {"recover": {"sampler": {"ess": 1000}}}}
    plan, root = planned(control=CONTROL, factors={"noise": levels})
    again = planning.run(root / CAMPAIGN, None, set(), "lock", root / "again")
    for each in (plan, again):
        assert [arm.analysis.recover.sampler.ess for arm in each.arms] == [1000, 2000, 1000]
