import json
from dataclasses import replace

import duckdb
import pytest

from chirpcheck.artifacts.posterior import Posterior
from chirpcheck.errors import ChirpcheckError
from chirpcheck.store.database.connection import STORE
from chirpcheck.store.verify.folder import require_intact_inputs, verify_folder

KINDS = [
    *("data/*", "psds/*", "posteriors/*", "measurements/*", "records/*", "tables/bias.parquet", "summary.json"),
    *("inputs/campaign.yaml", "inputs/plan.json", "inputs/files/*/psd.txt", "inputs/source/main.nf", STORE),
]


def problems(folder):
    return [(finding.problem, finding.path) for finding in verify_folder(folder).findings]


def test_a_moved_folder_is_intact(results, chirpcheck):
    (results / "pipeline_info").mkdir()
    (results / "pipeline_info/trace.txt").touch()
    done = chirpcheck("verify", results)
    assert (done.returncode, done.stdout.split(":")[0]) == (0, "Intact")


@pytest.mark.parametrize("kind", KINDS)
def test_one_flipped_byte_is_found_and_named(results, flip_byte, kind):
    path = min(results.glob(kind))
    flip_byte(path)
    summarised = [("stale", "summary.json")] if kind in ("posteriors/*", "measurements/*") else []
    assert problems(results) == [("changed", path.relative_to(results).as_posix()), *summarised]


@pytest.mark.parametrize("fraction", [0, 0.001, 0.003, 0.1, 0.3, 0.7, 0.9, 0.9999, 1])
def test_a_flipped_byte_anywhere_in_the_store_is_found(results, flip_byte, fraction):
    flip_byte(results / STORE, fraction)
    assert problems(results) == [("changed", STORE)]


def test_missing_and_extra_files(results, chirpcheck):
    gone = min(results.glob("posteriors/*"))
    gone.rename(results / "posteriors/[bold]new.parquet")
    done = chirpcheck("verify", results)
    assert done.returncode == 1
    assert f"missing  posteriors/{gone.name}" in done.stdout
    assert "extra    posteriors/[bold]new.parquet" in done.stdout


def test_what_an_earlier_run_left_is_checked_too(results, pipeline, tmp_path, ask, flip_byte):
    [unit] = ask(results, "FROM units WHERE arm <> 'control' AND repeat = 1")
    pipeline.run(pipeline.write(tmp_path / "smaller"), results)
    assert problems(results) == []
    flip_byte(results / unit["posterior_path"])
    assert problems(results) == [("changed", unit["posterior_path"])]


def test_a_later_run_does_not_hide_damage(results, pipeline, flip_byte):
    path = min(results.glob("data/*"))
    flip_byte(path)
    pipeline.summarise(results)
    assert problems(results) == [("changed", f"data/{path.name}")]


def test_a_posterior_that_was_made_again_leaves_its_measurement_stale(results, pipeline, ask):
    from chirpcheck.runtime.task import Job, run_units

    [unit] = ask(results, "FROM units WHERE arm = 'control' AND repeat = 0")
    path = results / unit["posterior_path"]
    posterior = Posterior.read(path)
    other = replace(posterior, samples=posterior.samples | {"chirp_mass": posterior.samples["chirp_mass"] + 0.01})
    path.unlink()
    run_units("recover", results, [Job(path.stem, lambda: other.write(path), [], [path.relative_to(results)])])
    pipeline.summarise(results)
    assert problems(results) == [("stale", unit["measurement_path"]), ("stale", "estimates/control/0/0/chirp_mass")]


@pytest.mark.parametrize(
    ("table", "change", "where", "address"),
    [
        ("estimates", "sd * 1.001 AS sd", "repeat = 0", "estimates/control/0/0/chirp_mass"),
        ("estimates", "median + sd / 5 AS median", "repeat = 0", "estimates/control/0/0/chirp_mass"),
        ("estimates", "rank + 1e-4 AS rank", "repeat = 0", "estimates/control/0/0/chirp_mass"),
        ("bias", "mean + 1e-4 AS mean", "true", "bias/control/chirp_mass"),
        ("contrasts", "-mean AS mean", "true", "contrasts/sampler=reseeded/chirp_mass"),
        ("coverage", "covered + 1 AS covered", "level = 0.9", "coverage/control/chirp_mass/0.9"),
    ],
)
def test_a_wrong_figure_is_found_even_with_every_digest_in_order(
    results, pipeline, tmp_path, table, change, where, address
):
    path = (results / f"tables/{table}.parquet").rename(tmp_path / "table.parquet")
    chosen = f"parameter = 'chirp_mass' AND arm = '{address.split('/')[1]}' AND {where}"
    wrong = f"SELECT * REPLACE ({change}) FROM '{path}' WHERE {chosen} UNION ALL FROM '{path}' WHERE NOT ({chosen})"
    duckdb.sql(wrong).write_parquet(str(tmp_path / "wrong.parquet"))
    (tmp_path / "wrong.parquet").rename(results / f"tables/{table}.parquet")
    pipeline.record(results)
    assert problems(results)[0] == ("changed", f"history/run-2/tables/{table}.parquet")
    in_widths = ["bias/control", "closure_contrasts/sampler=reseeded", "contrasts/sampler=reseeded"]
    following = [f"{cell}/chirp_mass" for cell in in_widths if change.endswith("AS sd")]
    assert problems(results)[1:] == [("stale", each) for each in (address, *following)]


def test_json_output_and_the_guard_of_rerun(results, chirpcheck, flip_byte):
    require_intact_inputs(results)
    flip_byte(results / "inputs/source/main.nf")
    [finding] = json.loads(chirpcheck("verify", results, "--json").stdout)["findings"]
    assert (finding["path"], finding["stage"]) == ("inputs/source/main.nf", "plan")
    with pytest.raises(ChirpcheckError, match=r"main\.nf is changed"):
        require_intact_inputs(results)
