import csv
import json

import numpy as np
import pytest

from chirpcheck.artifacts.posterior import Posterior
from chirpcheck.errors import InputError
from chirpcheck.hashing import file_sha256
from chirpcheck.store.database.connection import STORE, rows
from chirpcheck.store.query.sql import prepared, saved_queries

# The number of rows that each saved query gives on the two runs, where that does not depend on the samples.
ROWS = {
    "cost_by_stage": 6,
    "injection_table": 4,
    "machines": 1,
    "posterior_means": 4,
    "run_history": 2,
    "shared_data": 2,
    "trouble": 0,
    "failed_verdicts": 0,
    "worst_estimates": 20,
}


def fetch(folders, query):
    with prepared(folders, query) as (connection, text):
        return rows(connection, text)


@pytest.mark.parametrize("name", saved_queries())
def test_every_saved_query_runs(two_runs, name):
    found = fetch([two_runs], name)
    assert len(found) == ROWS[name] if name in ROWS else found


def test_saved_queries_tell_what_the_second_run_did(two_runs):
    assert [(row["made"], row["reused"]) for row in fetch([two_runs], "run_history")] == [(1, 0), (3, 1)]
    changed = {row["name"]: (row["before"], row["after"]) for row in fetch([two_runs], "changes_between_runs")}
    assert changed["campaign.repeats"] == ("1", "2")
    departures = {row["key"]: (row["control"], row["value"]) for row in fetch([two_runs], "what_arms_change")}
    assert departures["recover.sampler.seed"] == ("0", "1")


def test_samples_are_those_of_the_files_in_a_moved_folder(results, chirpcheck, tmp_path, ask):
    done = chirpcheck("sql", results.name, "posterior_means", "--format", "JSON", cwd=tmp_path)
    units = ask(results, "FROM units ORDER BY arm, injection, repeat")
    for row, unit in zip(json.loads(done.stdout), units, strict=True):
        samples = Posterior.read(results / unit["posterior_path"]).samples
        assert row["chirp_mass"] == pytest.approx(np.average(samples["chirp_mass"], weights=samples["weight"]))


@pytest.mark.parametrize(
    ("source", "counts"), [("recoveries", [1, 4]), ("history.recoveries", [1, 5]), ("samples", [1, 4])]
)
def test_several_folders_in_one_query(one_recovery, two_runs, source, counts):
    count = "round(sum(weight))" if source == "samples" else "count(*)"
    found = fetch([one_recovery, two_runs], f"SELECT folder, {count} AS n FROM {source} GROUP BY folder ORDER BY n")
    assert found == [{"folder": str(one_recovery), "n": counts[0]}, {"folder": str(two_runs), "n": counts[1]}]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM history.runs",
        "CREATE TABLE t AS SELECT 1; SELECT 1",
        "SELECT 1; COPY runs TO 'provenance.duckdb' (FORMAT csv)",
        "EXPLAIN ANALYZE COPY runs TO 'provenance.duckdb' (FORMAT csv)",
        "COPY (PIVOT seeds ON purpose USING count(*)) TO 'provenance.duckdb' (FORMAT csv)",
        "SELEC 1",
        "FROM recoverys",
        "SELECT arm::INT FROM recoveries",
        "",
    ],
)
def test_writing_and_bad_sql_are_refused(results, query, monkeypatch):
    monkeypatch.chdir(results)
    before = file_sha256(results / STORE)
    with pytest.raises(InputError):
        fetch([results], query)
    assert file_sha256(results / STORE) == before


def test_output_formats_keep_values(two_runs, chirpcheck):
    query = (
        "SELECT '=1+1' AS a, -2.5 AS b, 'nan'::DOUBLE AS c, NULL AS d, '[red]x' AS a, 9007199254740993 AS e, now() t"
    )
    header, row = csv.reader(chirpcheck("sql", two_runs, query, "--format", "csv").stdout.splitlines())
    assert row[:-1] == ["'=1+1", "-2.5", "nan", "", "[red]x", "9007199254740993"]
    assert header[:4] == ["a", "b", "c", "d"]
    [entry] = json.loads(chirpcheck("sql", two_runs, query, "--format", "json").stdout)
    assert list(entry.values())[:-1] == ["=1+1", -2.5, None, None, "[red]x", 9007199254740993]
    assert "[red]x" in chirpcheck("sql", two_runs, query).stdout


def test_sql_loads_no_heavy_library(two_runs, chirpcheck):
    imports = chirpcheck("sql", two_runs, "FROM recoveries", "--format", "csv", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in imports.stderr.splitlines()}
    assert "duckdb" in loaded
    assert not loaded & {"numpy", "pandas", "pyarrow", "pydantic"}


def test_a_folder_without_a_store_is_named(tmp_path, chirpcheck):
    done = chirpcheck("sql", tmp_path, "FROM runs")
    assert done.returncode == 2
    assert f"{tmp_path} holds no provenance.duckdb" in done.stderr
