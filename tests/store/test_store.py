import json
import signal
import subprocess
import sys

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chirpcheck.artifacts.redact import redact_command
from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.hashing import file_sha256
from chirpcheck.store.database import connection as database
from chirpcheck.store.database.connection import STORE, open_store
from chirpcheck.store.database.quoting import identifier, literal
from chirpcheck.store.database.seal import is_sealed

PROMISED = {
    "recoveries": "arm injection repeat status method ess exact_efficiency likelihood_calls cpu_seconds "
    "log_bayes_factor optimal_snr data_sha256 posterior_sha256",
    "estimates": "arm injection repeat parameter truth median mean sd lower90 upper90 rank",
    "bias": "arm parameter stratum n mean se",
    "contrasts": "arm parameter stratum n mean se",
    "coverage": "arm parameter stratum level n covered failed lower upper",
    "residuals": "arm injection repeat detector band statistic value",
    "verdicts": "arm test parameter stratum verdict reason",
    "artifacts": "path sha256 bytes stage",
    "seeds": "purpose arm injection repeat detector seed",
    "versions": "name version",
}


@pytest.mark.parametrize("view", PROMISED)
def test_each_promised_column_holds_values(two_runs, ask, view):
    [counts] = ask(two_runs, f"SELECT count(COLUMNS(*)) FROM {view}")
    assert [name for name in PROMISED[view].split() if not counts[name]] == []


def test_recoveries_carry_the_digests_of_their_files(two_runs, ask):
    found = ask(two_runs, "FROM recoveries JOIN units USING (arm, injection, repeat)")
    assert len(found) == 4
    for row in found:
        assert row["posterior_sha256"] == file_sha256(two_runs / row["posterior_path"])
        assert row["data_sha256"] == file_sha256(two_runs / row["data_path"])
        assert row["cpu_seconds"] > 0


def test_seeds_keep_all_their_bits(two_runs, ask):
    units = json.loads((two_runs / "inputs/plan.json").read_text())["units"]
    planned = sorted(seed["seed"] for unit in units for seed in unit["seeds"])
    assert [row["seed"] for row in ask(two_runs, "FROM seeds ORDER BY seed")] == planned


def test_defaults_and_waveform_libraries_are_written_out(two_runs, ask):
    import lalsimulation

    settings = {row["key"]: row["value"] for row in ask(two_runs, "FROM settings WHERE arm = 'control'")}
    assert (settings["cosmology"], settings["segment.post_trigger"]) == ("Planck15", "1.0")
    assert "minimum=1126259462.3" in settings["prior.geocent_time"]
    versions = ask(two_runs, "FROM versions WHERE name LIKE '%lalsimulation'")
    assert lalsimulation.__version__ in {row["version"] for row in versions}


def test_views_show_the_newest_run_and_tables_every_run(two_runs, ask):
    counts = ask(two_runs, "SELECT run, count(*) AS n FROM history.recoveries GROUP BY run ORDER BY run")
    assert counts == [{"run": 1, "n": 1}, {"run": 2, "n": 4}]
    makers = ask(two_runs, "SELECT run FROM artifacts JOIN tasks USING (task_id, stage) WHERE stage = 'recover'")
    assert sorted(row["run"] for row in makers) == [1, 2, 2, 2]


def test_plain_duckdb_reads_the_store_and_its_samples(results, monkeypatch):
    monkeypatch.chdir(results)
    with duckdb.connect(STORE) as plain:
        totals = plain.sql("SELECT sum(weight) FROM samples_in('.') GROUP BY arm, injection, repeat").fetchall()
    assert [total for (total,) in totals] == pytest.approx([1] * 4)
    assert is_sealed(results / STORE)


KILLED = """
import os, pathlib, signal, sys
from chirpcheck.store.database import writing
def die(*_): os.kill(os.getpid(), signal.SIGKILL)
def half_copy(source, target): pathlib.Path(target).write_bytes(pathlib.Path(source).read_bytes()[:9999]); die()
{sabotage}
folder = pathlib.Path(sys.argv[1])
with writing.draft_store(folder / "provenance.duckdb", folder) as draft:
    draft.connection.execute("DELETE FROM history.recoveries")
"""


@pytest.mark.parametrize(
    "sabotage", ["writing.create_views = die", "writing.seal = die", "import shutil; shutil.copyfile = half_copy"]
)
def test_a_kill_while_writing_leaves_the_earlier_store_whole(results, pipeline, ask, repository, tmp_path, sabotage):
    before = file_sha256(results / STORE)
    command = [sys.executable, "-c", KILLED.format(sabotage=sabotage), results]
    killed = subprocess.run(command, env={"PYTHONPATH": str(repository / "src"), "TMPDIR": str(tmp_path)}, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert file_sha256(results / STORE) == before
    pipeline.record(results)
    assert len(ask(results, "FROM runs")) == 3


def test_an_open_reader_neither_blocks_a_run_nor_is_disturbed(results, pipeline, ask):
    script = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); input()\n"
    script += "print(c.sql('SELECT count(*) FROM runs').fetchall()[0][0])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, results / STORE], **pipes) as reader:
        reader.stdout.readline()
        pipeline.record(results)
        assert reader.communicate("\n")[0] == "2\n"
    assert len(ask(results, "FROM runs")) == 3


def test_a_newer_format_is_refused_and_left_alone(results, pipeline, chirpcheck):
    with duckdb.connect(results / STORE) as plain:
        plain.execute("UPDATE history.format SET version = 999")
    before = file_sha256(results / STORE)
    for command in (["sql", results, "FROM runs"], ["verify", results], ["why", results, "control/0/0"]):
        done = chirpcheck(*command)
        assert (done.returncode, "format 999" in done.stderr, "upgrade" in done.stderr) == (2, True, True)
    with pytest.raises(InputError, match="format 999"):
        pipeline.record(results)
    assert file_sha256(results / STORE) == before


def test_a_later_release_migrates_in_memory_to_read_and_on_disk_to_write(results, pipeline, ask, tmp_path, monkeypatch):
    migration = tmp_path / "next.sql"
    migration.write_text("ALTER TABLE history.seeds ADD COLUMN generator VARCHAR DEFAULT 'PCG64'")
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, migration])
    before = file_sha256(results / STORE)
    assert ask(results, "SELECT DISTINCT generator FROM seeds") == [{"generator": "PCG64"}]
    assert file_sha256(results / STORE) == before
    pipeline.record(results)
    with duckdb.connect(results / STORE, read_only=True) as plain:
        assert plain.sql("FROM history.format").fetchall() == [(len(database.MIGRATIONS),)]
        assert plain.sql("SELECT count(DISTINCT run) FROM history.seeds").fetchall() == [(3,)]


def test_a_store_that_was_edited_is_noted_and_one_that_is_unreadable_is_kept(results, pipeline, ask):
    with duckdb.connect(results / STORE) as plain:
        plain.execute("CREATE TABLE notes AS SELECT 'mine' AS note")
    pipeline.record(results)
    assert [row["earlier_store_edited"] for row in ask(results, "FROM runs ORDER BY run")] == [False, False, True]
    assert ask(results, "FROM notes") == [{"note": "mine"}]
    (results / STORE).write_text("not a database")
    with pytest.raises(ChirpcheckError, match="damaged"):
        pipeline.record(results)
    assert (results / STORE).read_text() == "not a database"


def test_a_lost_store_is_rebuilt_from_the_records(results, pipeline, ask):
    query = "FROM recoveries ORDER BY arm, repeat"
    before = ask(results, query)
    (results / STORE).unlink()
    pipeline.record(results)
    assert ask(results, query) == before


def test_no_secret_reaches_the_store(results, pipeline, monkeypatch):
    secret = "s3cr3tT0ken"
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", secret)
    command = f"nextflow run https://me:{secret}@example.org/p --campaign c.yaml -e.TOKEN={secret} --api_key {secret}"
    pipeline.summarise(results)
    pipeline.record(results, command=command, image=f"oras://me:{secret}@example.org/image")
    with open_store(results) as store:
        tables = store.sql("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'history'").fetchall()
        text = "".join(str(store.sql(f"FROM history.{table}").fetchall()) for (table,) in tables)
    assert "--campaign c.yaml -e.TOKEN=<hidden> --api_key <hidden>" in text
    assert secret not in text


@given(
    st.sampled_from(["--token {}", "--token={}", "-e.KEY={}", "'-e.KEY=a {}'", "-with-weblog 'a {}'", "--x -{}"]),
    st.text("abcXYZ019-_=/+", max_size=12),
)
def test_only_harmless_options_keep_their_values(option, tail):
    kept = redact_command(f"nextflow run . {option.format('S3CRET' + tail)} --outdir 'my results' -resume")
    assert "S3CRET" not in kept
    assert kept.startswith("nextflow run . ")
    assert kept.endswith(" --outdir 'my results' -resume")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_quoted_text_stays_text(text):
    result = duckdb.sql(f"SELECT {literal(text)} AS {identifier(text)}")
    assert (result.columns, result.fetchall()) == ([text], [(text,)])
