import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chirpcheck.artifacts.posterior import Posterior
from chirpcheck.assess.measure.marginal import estimate
from chirpcheck.errors import InputError
from chirpcheck.store.compare.changes import machine_changes
from chirpcheck.store.compare.reruns import record_rerun
from chirpcheck.store.compare.runs import compare, compare_summaries
from chirpcheck.store.compare.summary import Summary
from chirpcheck.store.verify.folder import verify_folder


def causes(comparison):
    return {(change.kind, change.name) for change in comparison.causes}


def edited(folder, tmp_path, edit):
    summary = json.loads((folder / "summary.json").read_text())
    edit(summary)
    path = tmp_path / "edited.json"
    path.write_text(json.dumps(summary))
    return path


def test_a_fresh_run_is_identical_and_that_is_recorded(one_recovery, pipeline, tmp_path, chirpcheck, ask):
    new = pipeline.run(pipeline.write(tmp_path), tmp_path / "new")
    for original in (one_recovery, one_recovery / "summary.json"):
        done = chirpcheck("diff", original, new)
        assert (done.returncode, done.stdout.split()[0]) == (0, "identical")
    record_rerun(new, one_recovery, compare(one_recovery, new), {"rebuild": True})
    assert ask(new, "SELECT run, outcome, options->>'rebuild' AS rebuild FROM reruns") == [
        {"run": 1, "outcome": "identical", "rebuild": "true"}
    ]
    assert not verify_folder(new).findings


def test_a_sampled_rerun_is_compared_on_its_sample(two_runs, pipeline, tmp_path):
    new = pipeline.run(two_runs / "inputs/campaign.yaml", tmp_path / "new", sample=1)
    for comparison in (compare(two_runs, new), compare(new, two_runs)):
        assert (comparison.outcome, comparison.recoveries) == ("identical", 1)


def test_other_units_are_a_difference_of_plan(one_recovery, two_runs):
    comparison = compare(one_recovery, two_runs)
    assert (comparison.outcome, comparison.first_stage) == ("different", "plan")
    assert {("setting", "campaign.repeats"), ("setting", "arm sampler=reseeded")} <= causes(comparison)


@pytest.mark.parametrize(
    ("file", "old", "new", "outcome", "stage", "cause"),
    [
        ("campaign.yaml", '"seed": 7', '"seed": 8', "different", "inject", ("seed", "H1 noise seed of control/0/0")),
        (
            "campaign.yaml",
            '"ess"',
            '"seed": 3, "ess"',
            "consistent",
            "recover",
            ("seed", "sampler seed of control/0/0"),
        ),
        ("psd.txt", "\n90 2.125", "\n90 3.125", "different", "inject", ("input", "detectors.H1.psd")),
        ("small.prior", "maximum=35", "maximum=29", "different", "recover", ("setting", "prior.chirp_mass")),
    ],
)
def test_a_changed_input_is_traced_to_its_stage(
    one_recovery, pipeline, tmp_path, file, old, new, outcome, stage, cause
):
    campaign = pipeline.write(tmp_path)
    text = (tmp_path / file).read_text()
    assert old in text
    (tmp_path / file).write_text(text.replace(old, new))
    comparison = compare(one_recovery, pipeline.run(campaign, tmp_path / "new"))
    assert (comparison.outcome, comparison.first_stage) == (outcome, stage)
    assert cause in causes(comparison)


def test_a_changed_source_line_is_traced_to_its_stage_and_file(one_recovery, repository, pipeline, tmp_path):
    for part in ("src", "provenance"):
        shutil.copytree(repository / part, tmp_path / part)
    source = tmp_path / "src/chirpcheck/assess/measure/marginal.py"
    source.write_text(source.read_text().replace("        sd=", "        sd=1.1 * "))
    root = shutil.copytree(one_recovery, tmp_path / "new")
    script = "import runpy, sys, pathlib; runpy.run_path(sys.argv[1])['run_stages'](*map(pathlib.Path, sys.argv[2:]))"
    arguments = [Path(__file__).with_name("conftest.py"), pipeline.write(tmp_path), root]
    subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path / "src", check=True)
    comparison = compare(one_recovery, root)
    assert (comparison.outcome, comparison.first_stage) == ("different", "residual")
    assert causes(comparison) == {("source", "assess/measure/marginal.py")}
    assert "`sd` does not follow" in verify_folder(root).findings[0].detail


def test_a_version_explains_only_the_stages_that_use_it(one_recovery, tmp_path, chirpcheck):
    def upgrade(summary):
        summary["fingerprint"]["versions"] |= {"nessai": "99", "matplotlib": "99"}

    harmless = compare(one_recovery, edited(one_recovery, tmp_path, upgrade))
    assert (harmless.outcome, len(harmless.other_changes)) == ("identical", 2)

    def upgrade_with_effect(summary):
        upgrade(summary)
        summary["fingerprint"]["recoveries"][0]["hashes"]["posterior"] = "0" * 64

    path = edited(one_recovery, tmp_path, upgrade_with_effect)
    comparison = compare(one_recovery, path)
    assert (comparison.first_stage, causes(comparison)) == ("recover", {("version", "nessai")})
    assert (
        "First stage that diverged: RECOVER\nExplained by:\n  version nessai"
        in chirpcheck("diff", one_recovery, path).stdout
    )


@pytest.mark.parametrize(("stage", "file"), [("plan", "planning/arms.py"), ("summarise", "assess/verdicts/decide.py")])
def test_the_source_of_the_stages_without_keys_is_traced_too(two_runs, tmp_path, stage, file):
    def edit(summary):
        sources = summary["fingerprint"]["sources"]
        assert file in sources[stage]
        sources[stage][file] = "0" * 64
        if stage == "plan":
            summary["fingerprint"]["recoveries"][0]["truth"]["ra"] += 0.1
        else:
            summary["verdict"] = "fail"

    comparison = compare(two_runs, edited(two_runs, tmp_path, edit))
    assert (comparison.first_stage, causes(comparison)) == (stage, {("source", file)})


def test_another_cpu_is_named_by_the_instructions_that_differ():
    [change] = machine_changes({"cpu_features": "avx2 avx512f fma"}, {"cpu_features": "avx2 fma"})
    assert (change.before, change.after) == ("avx512f", "(absent)")


def test_a_planted_shift_of_half_a_width_is_different(one_recovery, pipeline, tmp_path, chirpcheck, ask):
    root = shutil.copytree(one_recovery, tmp_path / "new")
    [path] = root.glob("posteriors/*")
    [row] = ask(root, "FROM estimates WHERE parameter = 'chirp_mass'")
    posterior = Posterior.read(path)
    shifted = posterior.samples | {"chirp_mass": posterior.samples["chirp_mass"] + row["sd"] / 2}
    replace(posterior, samples=shifted).write(path)
    done = chirpcheck("diff", one_recovery, root)
    assert (done.returncode, "has been altered" in done.stdout) == (1, True)

    shutil.rmtree(root / "measurements")
    pipeline.run(pipeline.write(tmp_path), root)
    comparison = compare(one_recovery / "summary.json", root / "summary.json")
    assert (comparison.outcome, comparison.first_stage) == ("different", "recover")
    assert "the mean of chirp_mass moves by +0.50 standard deviations" in comparison.divergences[0].what


@pytest.mark.parametrize(("factor", "outcome"), [(1 + 1e-12, "consistent"), (1.01, "different")])
def test_figures_without_sampling_are_held_to_rounding(two_runs, tmp_path, factor, outcome):
    def scale(summary):
        next(row for row in summary["verdicts"] if row["estimate"])["estimate"] *= factor

    comparison = compare(two_runs, edited(two_runs, tmp_path, scale))
    assert (comparison.outcome, comparison.first_stage) == (outcome, "summarise")


def test_a_millisecond_in_a_gps_time_is_no_rounding(one_recovery, tmp_path):
    def delay(summary):
        summary["fingerprint"]["recoveries"][0]["truth"]["geocent_time"] += 1e-3

    comparison = compare(one_recovery, edited(one_recovery, tmp_path, delay))
    assert (comparison.outcome, comparison.first_stage) == ("different", "plan")


def test_a_recovery_that_now_fails_is_different(one_recovery, tmp_path):
    def fail(summary):
        summary["fingerprint"]["recoveries"][0] |= {"status": "failed", "estimates": {}, "hashes": {}}

    assert compare(one_recovery, edited(one_recovery, tmp_path, fail)).outcome == "different"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "EOF"),
        (b"[1]", "object"),
        (b"{}", "fingerprint"),
        (b"\xff\xfe", "Invalid JSON"),
        (b"[" * 100_000, "recursion limit"),
        (b'{"fingerprint": {"format": 2}}', "upgrade chirpcheck"),
    ],
    ids=range(6),
)
def test_what_is_no_summary_is_refused(one_recovery, tmp_path, content, message):
    (tmp_path / "summary.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        compare(one_recovery, tmp_path)


SHAPES = {
    "gaussian": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.exponential(size=n),
    "two_modes": lambda rng, n: rng.normal(size=n) + 8 * (rng.random(n) < 0.5),
    "rare_mode": lambda rng, n: rng.normal(size=n) + 20 * (rng.random(n) < 0.02),
    "flat_angle": lambda rng, n: rng.uniform(0, 2 * np.pi, n),
    "cut_angle": lambda rng, n: rng.vonmises(0, 20, n),
}


def drawn(rng, recoveries=1, n=1000, change=lambda name, values: values):
    """A summary of independent samples from awkward posteriors."""
    periods = {name: 2 * np.pi for name in SHAPES if name.endswith("angle")}

    def marginal(name):
        values = change(name, SHAPES[name](rng, n))
        return estimate(values, np.full(n, 1 / n), ess=n, truth=None, rng=rng, period=periods.get(name)).model_dump()

    entries = [
        {"arm": "control", "injection": index, "repeat": 0, "status": "ok", "ess": n}
        | {"estimates": {name: marginal(name) for name in SHAPES}}
        for index in range(recoveries)
    ]
    return Summary.model_validate({"fingerprint": {"format": 1, "periods": periods, "recoveries": entries}})


def test_independent_draws_are_rarely_different():
    rng = np.random.default_rng(0)
    outcomes = [compare_summaries(drawn(rng, 3), drawn(rng, 3)).outcome for _ in range(100)]
    assert outcomes.count("consistent") >= 95


@pytest.mark.parametrize("shape", [name for name in SHAPES if name != "flat_angle"])
def test_half_a_standard_deviation_is_found_in_any_shape(shape):
    rng = np.random.default_rng(1)
    shifted = drawn(rng, change=lambda name, values: values + (name == shape) * values.std() / 2)
    assert [score.parameter for score in compare_summaries(drawn(rng), shifted).consistency.beyond] == [shape]


def test_a_narrower_posterior_and_a_small_shift_shared_by_many_are_found():
    rng = np.random.default_rng(2)
    narrow = drawn(rng, change=lambda name, values: values * (0.7 if name == "gaussian" else 1))
    assert [score.kind for score in compare_summaries(drawn(rng), narrow).consistency.beyond] == ["width"]
    shifted = drawn(rng, 50, change=lambda name, values: values + 0.08 * (name == "gaussian"))
    largest = compare_summaries(drawn(rng, 50), shifted).consistency.beyond[0]
    assert (largest.recovery, largest.parameter) == ("control", "gaussian")


@given(st.integers(0, 2**32), st.floats(0, 1))
def test_the_order_of_the_two_runs_does_not_matter(seed, shift):
    rng = np.random.default_rng(seed)
    a, b = drawn(rng, n=100), drawn(rng, n=100, change=lambda _, values: values + shift)
    forward, backward = compare_summaries(a, b), compare_summaries(b, a)
    assert forward.outcome == backward.outcome
    assert abs(forward.consistency.largest.z) == pytest.approx(abs(backward.consistency.largest.z))
    assert compare_summaries(a, a).outcome == "identical"
