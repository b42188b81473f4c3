import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chirpcheck.errors import InputError
from chirpcheck.hashing import file_sha256
from chirpcheck.store.lineage.trace import lineage


def text_of(node):
    return "\n".join([node.label, *map(text_of, node.children)])


def test_a_recovery_leads_to_its_files_seeds_inputs_and_versions(results, ask):
    import nessai

    [unit] = ask(results, "FROM units WHERE arm = 'sampler=reseeded' AND repeat = 1")
    text = text_of(lineage(results, "sampler=reseeded/0/1"))
    files = [results / unit[name] for name in ("posterior_path", "data_path", "psd_path", "measurement_path")]
    for file in [*files, *results.glob("inputs/files/*/*")]:
        assert f"{file.relative_to(results)}  sha256 {file_sha256(file)[:12]}" in text
    for row in ask(results, "FROM seeds WHERE arm = 'sampler=reseeded' AND repeat = 1"):
        assert str(row["seed"]) in text
    assert f"nessai {nessai.__version__}" in text
    assert "recover.sampler.seed = 1" in text


def test_reused_work_names_the_run_that_made_it(two_runs):
    assert "made by RECOVER in run 1" in text_of(lineage(two_runs, "control/0"))
    assert "made by RECOVER in run 2" in text_of(lineage(two_runs, "control/0/1"))


def test_a_file_is_found_by_path_name_or_digest(results, monkeypatch):
    file = min(results.glob("posteriors/*"))
    monkeypatch.chdir(results.parent)
    names = [file, file.relative_to(results), file.relative_to(results.parent), file.name, file.stem, file_sha256(file)]
    trees = [lineage(results, str(name)) for name in names]
    assert trees[0].label.startswith(f"posteriors/{file.name}")
    assert all(tree == trees[0] for tree in trees)


def test_every_artifact_can_be_traced(two_runs, ask):
    for row in ask(two_runs, "SELECT DISTINCT ON (stage, split_part(path, '/', 1)) path FROM artifacts"):
        assert lineage(two_runs, row["path"]).label.startswith(row["path"])


def test_a_contrast_leads_to_both_arms(two_runs, ask):
    text = text_of(lineage(two_runs, "contrasts/sampler=reseeded/chirp_mass"))
    for row in ask(two_runs, "FROM recoveries"):
        assert row["posterior_sha256"][:12] in text
    assert "where they differ from sampler=reseeded's\nrecover.sampler.seed = 0" in text


def test_a_number_as_printed_leads_to_its_row(two_runs, ask, chirpcheck):
    [row] = ask(two_runs, "FROM estimates WHERE arm = 'control' AND repeat = 1 AND parameter = 'dec'")
    assert row["lower90"] < 0
    done = chirpcheck("why", two_runs, f"{row['lower90']:.9f}", "--json")
    assert json.loads(done.stdout)["label"] == "estimates/control/0/1/dec"


def test_each_address_offered_for_an_ambiguous_question_can_be_asked_for(two_runs):
    for thing in ("verdicts/sampler=reseeded", "coverage/control/chirp_mass", "residuals/control/0/0", "0.5"):
        with pytest.raises(InputError, match="fits several rows") as error:
            lineage(two_runs, thing)
        for address in str(error.value).split("\n  ")[1:4]:
            assert lineage(two_runs, address).label == address


def test_a_failed_recovery_shows_its_error(one_recovery, pipeline, tmp_path, monkeypatch):
    root = shutil.copytree(one_recovery, tmp_path / "results")
    for path in [*root.glob("posteriors/*"), *root.glob("measurements/*")]:
        path.unlink()
    min(root.glob("data/*")).write_text("not Parquet")
    pipeline.run(pipeline.write(tmp_path), root)
    text = text_of(lineage(root, "control/0/0"))
    assert "status = failed" in text
    assert "was not made\nRECOVER failed: " in text


@pytest.mark.parametrize(
    ("thing", "message"),
    [
        ("contol/0/0", "Did you mean control/"),
        ("control/5/0", "last injection is 0"),
        ("bias/control/chirpmass", "named bias/ARM/PARAMETER/STRATUM"),
        ("123456.789", "No figure"),
    ],
)
def test_what_is_unknown_gets_advice(two_runs, thing, message):
    with pytest.raises(InputError, match=message):
        lineage(two_runs, thing)


@settings(max_examples=40, suppress_health_check=[HealthCheck.too_slow])
@given(st.sampled_from(["", "bias/", "estimates/control/", "control/"]), st.text("'\"/%*[.-e19;\\ é", max_size=8))
def test_any_question_gets_a_tree_or_advice(two_runs, start, rest):
    try:
        assert lineage(two_runs, start + rest).children
    except InputError as error:
        assert str(error)
