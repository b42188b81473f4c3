"""Seeds, keys and batches, and the data that they lead to."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from chirpcheck.artifacts.paths import data_path, measurement_path, posterior_path, psd_path
from chirpcheck.errors import InputError
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.physics.shipped_curves import shipped_curve
from chirpcheck.planning.batches import LONGEST_SECONDS, Work, batched
from chirpcheck.simulate import unit as simulated
from chirpcheck.simulate.signals import optimal_snr

KEYS = ("data_key", "psd_key", "posterior_key", "measurement_key")
GLITCH = {"kind": "blip", "detector": "L1", "snr": 10, "offset": -0.05}
CURVE = {"asd": "aLIGO_O4_high_asd.txt"}


def changed(first, second):
    return "".join(key[0] if getattr(first, key) != getattr(second, key) else "-" for key in KEYS)


def artifacts(units):
    makers = (data_path, psd_path, posterior_path, measurement_path)
    return {str(make(getattr(unit, key))) for unit in units for make, key in zip(makers, KEYS, strict=True)}


def noise_of(made, arm, index, name):
    return simulated.stationary_noise(made.arm(arm), made.units(arm)[index], name, made.inputs)


def write_envelope(path, amplitude=1.0, phase=0.0, spread=0.05):
    row = [amplitude, phase, amplitude - spread, phase - spread, amplitude + spread, phase + spread]
    np.savetxt(path, [[frequency, *row] for frequency in np.geomspace(5, 5000, 30)])


def test_noise_is_distinct_shared_by_arms_and_kept_when_a_campaign_grows(planned):
    levels = {"modes": {"inject": {"waveform": "IMRPhenomXHM"}}}
    made = planned(repeats=3, levels=levels)
    series = {
        arm: [noise_of(made, arm, repeat, name).tobytes() for repeat in range(3) for name in ("H1", "L1")]
        for arm in ("control", "modes")
    }
    assert len(set(series["control"])) == 6
    assert series["control"] == series["modes"]
    grown = planned(repeats=4, levels={"first": {"inject": {"noise": "zero"}}} | levels)
    assert all(unit in grown.plan.units for unit in made.plan.units)


def test_the_gaussian_part_is_byte_identical_under_every_disturbance(planned):
    noises = {"drift": {"drift": 0.3}, "glitch": {"glitch": GLITCH}, "line": {"lines": [{"frequency": 60, "snr": 8}]}}
    levels = {name: {"inject": {"noise": noise}} for name, noise in (noises | {"zero": "zero"}).items()}
    made = planned(levels=levels).inject()
    control, signal = made.observation(), made.observation("zero").strain
    gaussian = np.array([noise_of(made, "control", 0, name) for name in control.detectors])
    for name in noises:
        assert np.array([noise_of(made, name, 0, each) for each in control.detectors]).tobytes() == gaussian.tobytes()
    assert control.strain.tobytes() == (gaussian + signal).tobytes()
    assert made.observation("drift").strain.tobytes() == (gaussian * np.sqrt(1.3) + signal).tobytes()
    assert made.observation("glitch").strain[0].tobytes() == control.strain[0].tobytes()
    assert optimal_snr(made.observation("glitch").strain - control.strain, control.psd, 4) == pytest.approx(10)
    assert optimal_snr(made.observation("line").strain - control.strain, control.psd, 4) == pytest.approx(8 * 2**0.5)


def test_a_level_changes_only_the_keys_that_it_affects(planned):
    levels = {
        "seed": ({"recover": {"sampler": {"seed": 1}}}, "--pm"),
        "prior": ({"recover": {"prior": {"chi_1": 0}}}, "--pm"),
        "estimate": ({"recover": {"psd": "mean"}}, "-ppm"),
        "gain": ({"inject": {"calibration": {"amplitude": 1.05}}}, "d-pm"),
        "band": ({"segment": {"f_low": 25}}, "dppm"),
        "cut": ({"inject": {"min_optimal_snr": 5}}, "----"),
        "long": ({"segment": {"duration": 8}}, "dppm"),
    }
    made = planned(levels={name: level for name, (level, _) in levels.items()})
    for name, (_, expected) in levels.items():
        assert changed(made.units()[0], made.units(name)[0]) == expected, name
    assert [arm.name for arm in made.plan.arms if not arm.paired] == ["f=long"]
    assert made.units("seed")[0].seed("sampler") != made.units()[0].seed("sampler")


def test_an_edit_changes_only_the_keys_that_it_affects(planned, tmp_path):
    (before,) = planned().units()
    assert changed(before, planned(name="other", tolerance={"coverage": 0.3}).units()[0]) == "----"
    assert changed(before, planned(lock="other").units()[0]) == "dppm"
    assert changed(before, planned(seed=2).units()[0]) == "d-pm"
    write_envelope(tmp_path / "e.txt")
    unused = planned(detectors={name: CURVE | {"envelope": "e.txt"} for name in ("L1", "H1")})
    assert changed(before, unused.units()[0]) == "----"
    with (tmp_path / "a.prior").open("a") as prior:
        prior.write("mass_1 = Constraint(5, 90)\n")
    assert changed(before, planned().units()[0]) == "--pm"


def test_a_curve_edited_in_place_is_not_reused(planned, tmp_path):
    units = []
    for scale in (1.0, 1.01):
        np.savetxt(tmp_path / "curve.txt", np.loadtxt(shipped_curve(CURVE["asd"])) * [1, scale])
        units += planned(detectors={"H1": {"asd": "curve.txt"}}).units()
    assert changed(*units) == "dppm"


def test_zero_noise_data_hold_no_seed(planned):
    first, second = (planned(seed=seed, inject={"noise": "zero"}).units()[0] for seed in (1, 2))
    assert changed(first, second) == "--pm"


def test_only_missing_work_is_batched(planned):
    done = artifacts(planned(repeats=2).plan.units)
    assert planned(repeats=2, existing=done).batches() == []
    (batch,) = planned(repeats=3, existing=done, levels={"seed": {"recover": {"sampler": {"seed": 1}}}}).batches()
    assert (batch["inject"], batch["recover"], batch["residual"]) == (1, 4, 4)
    assert set(batch["reused"]) == {path for path in done if path.startswith(("data", "psds"))}
    (batch,) = planned(repeats=2, existing={path for path in done if not path.startswith("measurements")}).batches()
    assert (batch["inject"], batch["recover"], batch["residual"], len(batch["reused"])) == (0, 0, 2, 5)


def test_bytes_do_not_depend_on_the_batches_and_recovery_gets_no_truth(planned):
    changes = {"injections": {"from_prior": 4}, "recover": {"psd": {"estimate": "median", "segments": 3}}}
    runs = [planned(batch_size=size, **changes).inject() for size in (1, 4)]
    files = [{path.name: path.read_bytes() for path in run.root.glob("*/*.parquet")} for run in runs]
    assert [len(run.batches()) for run in runs] == [4, 1]
    assert len(files[0]) == 8
    assert files[0] == files[1]
    assert (runs[0].inputs / "plan.json").read_bytes() == (runs[1].inputs / "plan.json").read_bytes()
    assert "mass" not in (runs[1].root / "batches/00000/recover.json").read_text()


def test_a_sample_keeps_some_units_as_they_are(planned):
    whole, part = planned(repeats=10), planned(repeats=10, sample=3)
    assert (len(part.plan.units), part.plan.sample, part.batches()[0]["recover"]) == (3, 3, 3)
    assert all(unit in whole.plan.units for unit in part.plan.units)


@given(costs=st.lists(st.floats(0.1, 300), max_size=200), workers=st.integers(1, 16), sharing=st.integers(1, 50))
def test_batches_are_whole_short_and_balanced(costs, workers, sharing):
    work = [Work([SimpleNamespace(data_key=index // sharing)], cost) for index, cost in enumerate(costs)]
    batches = batched(work, workers)
    assert sorted(id(each) for batch in batches for each in batch) == sorted(map(id, work))
    if loads := [sum(each.cpu_seconds for each in batch) for batch in batches]:
        slack = max(max(costs), np.mean(loads) / 4) + 1e-6
        assert max(loads) - min(loads) <= slack
        assert max(loads) <= LONGEST_SECONDS + slack
        assert len(batches) < sum(costs) / LONGEST_SECONDS + workers + 1


def test_one_waveform_that_is_not_finite_fails_alone(planned, monkeypatch):
    made = planned(injections={"from_prior": 20})
    bad, real = made.units()[7], simulated.detector_signals

    def signals(truth, *rest):
        return real(truth | {"luminosity_distance": np.nan} if truth == bad.truth else truth, *rest)

    monkeypatch.setattr(simulated, "detector_signals", signals)
    made.inject()
    assert [unit for unit in made.units() if not (made.root / data_path(unit.data_key)).exists()] == [bad]
    assert '"failed"' in next(made.root.glob("records/*.json")).read_text()


@pytest.mark.parametrize("count", [1, 4, 32])
def test_the_mean_estimate_is_chi_squared_and_independent_of_the_data(planned, count):
    levels = {"estimate": {"recover": {"psd": {"estimate": "mean", "segments": count}}}}
    made = planned(inject={"noise": {"drift": 0.5}}, levels=levels).inject()
    known = made.observation()
    ratio = (made.observation("estimate").psd / known.psd).ravel()
    assert stats.kstest(2 * count * ratio, stats.chi2(2 * count).cdf).pvalue > 0.001
    assert stats.spearmanr(ratio, (np.abs(known.strain) ** 2 / known.psd).ravel()).pvalue > 0.001


def test_lines_are_in_the_estimate_and_a_placed_glitch_is_not(planned):
    noises = {"glitch": {"glitch": GLITCH}, "line": {"lines": [{"frequency": 60, "snr": 30, "detector": "H1"}]}}
    made = planned(recover={"psd": "mean"}, levels={key: {"inject": {"noise": noises[key]}} for key in noises}).inject()
    control = made.observation()
    assert made.units("glitch")[0].psd_key == made.units()[0].psd_key
    ratio = (made.observation("line").psd / control.psd)[:, control.frequencies == 60].ravel()
    assert ratio[0] > 100
    assert ratio[1] == 1


@pytest.mark.parametrize(("detector", "factor"), [("H1", np.exp(-0.1j) / 1.1), ("V1", 1.1 * np.exp(0.1j))])
def test_an_envelope_is_applied_in_its_detectors_convention(planned, tmp_path, detector, factor):
    write_envelope(tmp_path / "e.txt", 1.1, 0.1, 1e-9)
    errors = {"drawn": "drawn", "fixed": {"amplitude": 1.1, "phase": 0.1}}
    made = planned(
        detectors={detector: CURVE | {"envelope": "e.txt"}},
        inject={"noise": "zero"},
        levels={name: {"inject": {"calibration": error}} for name, error in errors.items()},
    ).inject()
    true = made.observation().strain
    np.testing.assert_allclose(made.observation("drawn").strain, factor * true, rtol=1e-4)
    np.testing.assert_allclose(made.observation("fixed").strain, 1.1 * np.exp(0.1j) * true, rtol=1e-12)
    assert made.plan.declared["calibration"]["envelope_corrects"] == {
        detector: "data" if factor.imag < 0 else "template"
    }


def test_drawn_nodes_are_the_truth_of_a_marginalised_recovery(planned, tmp_path):
    write_envelope(tmp_path / "e.txt")
    made = planned(
        detectors={name: CURVE | {"envelope": "e.txt"} for name in ("H1", "L1")},
        inject={"noise": "zero", "calibration": "drawn"},
        recover={"calibration": "marginalised"},
    ).inject()
    observation = made.observation()
    residual = ExactLikelihood(observation, made.arm().analysis, made.inputs).residual(made.truth())
    assert len({value for name, value in made.truth().items() if name.startswith("recalib_")}) == 20
    assert optimal_snr(residual, observation.psd, 4) < 1e-4


def test_every_mode_against_the_dominant_one_leaves_a_residual(planned):
    dominant = {"approximant": "IMRPhenomXHM", "modes": [[2, 2]]}
    made = planned(inject={"waveform": "IMRPhenomXHM", "noise": "zero"}, recover={"waveform": dominant}).inject()
    observation, arm = made.observation(), made.arm()
    residual = ExactLikelihood(observation, arm.analysis, made.inputs).residual(made.truth())
    assert optimal_snr(residual, observation.psd, 4) > 2
    assert (arm.inject.waveform.modes, arm.analysis.recover.waveform[0].modes) == (None, ((2, 2),))


def test_real_noise_avoids_events_is_not_reused_and_has_the_measured_psd(planned, shared, o1_strain):
    detectors = {name: {"psd": shared / "data" / "psd" / f"{name.lower()}_psd.txt"} for name in o1_strain}
    levels = {"estimate": {"recover": {"psd": {"estimate": "mean", "segments": 4}}}}
    made = planned(detectors=detectors, inject={"noise": {"strain": o1_strain}}, repeats=15, levels=levels).inject()
    starts = np.array([unit.stretches["H1"].start for unit in made.units()])
    assert np.diff(np.sort(starts)).min() >= 4
    for merger in (1126259462.4, 1128678900.4, 1135136350.6):
        assert not ((starts < merger + 1) & (starts + 4 > merger - 5)).any()
    for control, estimate in zip(made.units(), made.units("estimate"), strict=True):
        assert control.data_key == estimate.data_key
        assert len(set(estimate.stretches["H1"].off_source) - {estimate.stretches["H1"].start}) == 4
    ratio = made.observation("estimate").psd / made.observation().psd
    assert np.median(ratio) == pytest.approx(stats.chi2(8).median() / 8, rel=0.1)
    with pytest.raises(InputError, match=r"16 units each need their own 4 s of clean H1 strain.*there are 15"):
        planned(inject={"noise": {"strain": {name: 2 * files for name, files in o1_strain.items()}}}, repeats=16)


def test_flagged_and_excluded_seconds_are_kept_out(planned, o1_strain, tmp_path):
    import h5py

    (tmp_path / "H.hdf5").write_bytes(o1_strain["H1"][0].read_bytes())
    with h5py.File(tmp_path / "H.hdf5", "r+") as file:
        file["quality/simple/DQmask"][21] = 1
    noise = {"strain": {"H1": "H.hdf5"}, "exclude": [[1126259440, 1126259450]]}
    made = planned(detectors={"H1": CURVE}, inject={"noise": noise}, repeats=3)
    assert [unit.stretches["H1"].start - 1126259446 for unit in made.units()] == [4, 23, 27]


def test_gw150914_is_in_its_data(planned, shared):
    made = planned(shared / "campaigns" / "gw150914.yaml").inject()
    data, analysis = made.observation(), made.arm().analysis
    binary = {"mass_1": 38, "mass_2": 33, "luminosity_distance": 400, "geocent_time": analysis.segment.trigger_time}
    binary |= dict.fromkeys(("theta_jn", "psi", "phase", "ra", "dec"), 1.0)
    templates = ExactLikelihood(data, analysis, made.inputs).templates(binary)
    norms = np.sqrt(np.sum(np.abs(templates) ** 2 / data.psd, axis=1))
    series = np.abs(np.fft.ifft(data.strain * templates.conj() / data.psd, 16384)) * 16384 / norms[:, None]
    assert made.truth() is None
    assert np.linalg.norm(series.max(axis=1)) == pytest.approx(25.2, abs=1.2)  # GWTC-1
    assert (series.argmax(axis=1) / 4096 < 0.06).all()


def test_an_event_outside_its_file_is_refused(planned, o1_strain):
    event = {name: files[1] for name, files in o1_strain.items()}
    with pytest.raises(InputError, match=r"covers GPS 1128678884 to 1128678916.*correct segment\.trigger_time"):
        planned(injections=None, event=event, inject={"waveform": None})


@pytest.mark.parametrize("psd", ["known", "mean"])
def test_an_arm_with_another_sample_rate_gets_a_psd_of_its_own_length(planned, psd):
    """At 1,024 Hz the bin at f_high is the Nyquist bin, which is left out. At 2,048 Hz it is kept."""
    made = planned(recover={"psd": psd}, levels={"faster": {"segment": {"sample_rate": 2048}}}).inject()
    control, faster = made.observation(), made.observation("faster")
    assert (
        (control.psd.shape, faster.psd.shape) == (control.strain.shape, faster.strain.shape) == ((2, 1968), (2, 1969))
    )
