import json
import sys
from pathlib import Path
from urllib.parse import unquote

import bilby
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chirpcheck.export.bilby_results import equal_weight_rows, export_bilby, file_names
from chirpcheck.hashing import file_sha256
from chirpcheck.store.verify.folder import verify_folder


def test_bilby_opens_equally_weighted_results(results, tmp_path, ask):
    paths = export_bilby(results, tmp_path)
    assert len(paths) == 4
    result = bilby.read_in_result(str(tmp_path / "sampler=reseeded_0_1_result.json"))
    which = "WHERE arm = 'sampler=reseeded' AND repeat = 1"
    [recovery] = ask(results, f"FROM recoveries {which}")
    assert result.log_bayes_factor == recovery["log_bayes_factor"]
    assert len(result.posterior) == pytest.approx(recovery["ess"], rel=0.5)
    for row in ask(results, f"FROM estimates {which} AND parameter IN ('chirp_mass', 'geocent_time')"):
        samples = result.posterior[row["parameter"]]
        assert samples.mean() == pytest.approx(row["mean"], rel=0, abs=4 * row["sd"] / np.sqrt(len(samples)))
        assert result.injection_parameters[row["parameter"]] == row["truth"]
    assert (result.priors["chirp_mass"].minimum, result.priors["chirp_mass"].maximum) == (25, 35)
    assert np.isfinite(result.priors.ln_prob(dict(result.posterior[result.search_parameter_keys]), axis=0)).all()
    assert '"chirpcheck.' not in paths[0].read_text()
    described = bilby.gw.result.CBCResult.from_json(str(paths[0]))
    assert (described.waveform_approximant, described.interferometers) == ("IMRPhenomXAS", ["H1", "L1"])


@given(st.lists(st.sampled_from([0.0, 1e-6, 0.3, 1.0, 7.0]), min_size=1).filter(any), st.integers(0, 2**32))
def test_resampling_gives_each_sample_its_share(weights, seed):
    weights = np.array(weights)
    chosen = equal_weight_rows(weights, seed)
    counts = np.bincount(chosen, minlength=len(weights))
    assert np.all(np.abs(counts - len(chosen) * weights / weights.sum()) < 1 + 1e-9)
    assert not counts[weights == 0].any()


def test_arms_get_safe_and_distinct_file_names():
    assert list(file_names(["a=../b", "a=..*b", "a=X", "a=x"]).values()) == ["a=---b", "a=---b-", "a=X", "a=x-"]


def test_the_crate_describes_every_file_and_verifies(results, chirpcheck):
    assert chirpcheck("export", results, "--to", "ro-crate", "--license", "CC-BY-4.0").returncode == 0
    crate = results / "exports/run-2/ro-crate"
    graph = json.loads((crate / "ro-crate-metadata.json").read_text())["@graph"]
    entities = {entity["@id"]: entity for entity in graph}
    parts = {unquote(link["@id"]): entities[link["@id"]] for link in entities["./"]["hasPart"]}
    files = {path.relative_to(crate).as_posix() for path in crate.rglob("*") if path.is_file()}
    assert files == {*parts, "ro-crate-metadata.json"}
    assert all(file_sha256(crate / path) == entity["sha256"] for path, entity in parts.items())
    assert "ComputationalWorkflow" in entities[entities["#run"]["instrument"]["@id"]]["@type"]
    values = [item for entity in graph for value in entity.values() for item in np.ravel(value)]
    links = {item["@id"] for item in values if isinstance(item, dict)}
    assert {link for link in links if not link.startswith("http")} <= entities.keys()
    assert verify_folder(crate).findings == verify_folder(results).findings == ()


def test_export_overwrites_nothing_of_the_users_and_passes_on_no_damage(results, chirpcheck, flip_byte):
    assert chirpcheck("export", results, "--to", "ro-crate", "--outdir", results.parent).returncode == 2
    flip_byte(min(results.glob("posteriors/*")))
    done = chirpcheck("export", results, "--to", "bilby")
    assert (done.returncode, "is changed" in done.stderr) == (1, True)
    assert not (results / "exports").exists()


def test_bilby_plots_the_calibration(pipeline, repository, tmp_path, monkeypatch):
    envelope = str(repository / "examples/diagnosis/wide_envelope.txt")
    detectors = {name: {"psd": "psd.txt", "envelope": envelope} for name in ("H1", "L1")}
    recover = {"waveform": "IMRPhenomXAS", "prior": "small.prior", "sampler": {"ess": 100}}
    control = {"inject": {"waveform": "IMRPhenomXAS"}, "recover": recover | {"calibration": "marginalised"}}
    results = pipeline.run(pipeline.write(tmp_path, detectors=detectors, control=control), tmp_path / "results")
    [path] = export_bilby(results, tmp_path)
    result = bilby.gw.result.CBCResult.from_json(str(path))
    frequencies = result.posterior.filter(like="recalib_L1_frequency").iloc[0]
    assert frequencies.tolist() == pytest.approx(np.geomspace(20, 250, len(frequencies)))
    assert len(frequencies) == len(result.posterior.filter(like="recalib_L1_phase").columns) > 3
    assert [place for place in (tmp_path, Path.cwd(), sys.prefix) if str(place) in path.read_text()] == []
    drawn = []
    monkeypatch.setattr(bilby.gw.result, "safe_save_figure", lambda fig, **_: drawn.extend(fig.axes[0].lines))
    result.plot_calibration_posterior()
    assert max(line.get_xdata().max() for line in drawn) == pytest.approx(250)
