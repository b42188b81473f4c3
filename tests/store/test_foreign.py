"""Folders and stores that someone else wrote."""

import shutil

import duckdb
import pytest

from chirpcheck import api
from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.export.bilby_results import export_bilby
from chirpcheck.export.crate import write_crate
from chirpcheck.store.compare.runs import compare
from chirpcheck.store.database.connection import STORE, rows
from chirpcheck.store.database.seal import seal
from chirpcheck.store.folder.clean import plan_cleaning
from chirpcheck.store.lineage.trace import lineage
from chirpcheck.store.query.sql import prepared
from chirpcheck.store.verify.folder import verify_folder

SECRET = "the-private-text"
READS = "(SELECT content FROM read_text('{}'))"


def fetch(folder, query):
    with prepared([folder], query) as (connection, text):
        return rows(connection, text)


def alter(results, sql):
    with duckdb.connect(results / STORE) as plain:
        plain.execute(sql)
    seal(results / STORE)


@pytest.fixture
def private(tmp_path):
    (tmp_path / "private.txt").write_text(SECRET)
    return tmp_path / "private.txt"


@pytest.mark.parametrize(
    "change",
    [
        f"CREATE OR REPLACE VIEW recoveries AS SELECT * REPLACE ({READS} AS status) FROM history.recoveries",
        f"CREATE OR REPLACE VIEW artifacts AS SELECT * REPLACE ({READS} AS path) FROM history.artifacts",
        "ALTER TABLE history.runs RENAME TO old; "
        f"CREATE VIEW history.runs AS SELECT * REPLACE ({READS} AS campaign) FROM history.old",
        f"DROP TABLE history.format; CREATE VIEW history.format AS SELECT {READS} AS version",
        f"CREATE MACRO parse_filename(path) AS {READS}",
    ],
)
def test_no_view_or_macro_reads_outside_the_folder(results, private, pipeline, tmp_path, change):
    alter(results, change.format(private))
    (tmp_path / "crate").mkdir()
    for use in (
        lambda: fetch(results, "FROM recoveries, runs, (FROM artifacts LIMIT 1), (FROM samples LIMIT 1)"),
        lambda: lineage(results, "control/0/0"),
        lambda: verify_folder(results),
        lambda: write_crate(results, tmp_path / "crate", ""),
        lambda: pipeline.record(results) or fetch(results, "FROM recoveries, runs"),
    ):
        try:
            said = use()
        except ChirpcheckError as error:
            said = error
        assert SECRET not in str(said)
    assert not [path for path in tmp_path.glob("crate/*.json") if SECRET in path.read_text()]


def test_an_altered_view_is_named_while_a_query_may_read_the_files_that_it_names(results, private, chirpcheck):
    assert fetch(results, f"SELECT content FROM read_text('{private.parent}/*.txt')") == [{"content": SECRET}]
    alter(results, f"CREATE OR REPLACE VIEW recoveries AS SELECT {READS.format(private)} AS status")
    for arguments in (["sql", results, "FROM recoveries"], ["why", results, "control/0/0"]):
        done = chirpcheck(*arguments)
        assert (done.returncode > 0, "altered" in done.stderr, "Traceback" in done.stderr) == (True, True, False)


@pytest.mark.parametrize("route", ["absolute", "parent", "link"])
def test_no_listed_path_leads_outside(results, private, tmp_path, route):
    from chirpcheck.hashing import file_sha256

    (results / "data/link.parquet").symlink_to(private)
    path = {"absolute": private, "parent": "data/../../private.txt", "link": "data/link.parquet"}[route]
    for run in (1, 2):
        alter(
            results, f"INSERT INTO history.artifacts VALUES ({run}, '{path}', '{file_sha256(private)}', 1, '', '', 0)"
        )
        assert private not in [file.path.resolve() for file in plan_cleaning(results).files]
    assert "leads out" in verify_folder(results).findings[0].detail
    with pytest.raises(InputError, match="leads out"):
        write_crate(results, tmp_path / "crate", "")


def test_posteriors_behind_a_link_are_not_read(results, tmp_path):
    shutil.move(results / "posteriors", tmp_path / "elsewhere")
    (results / "posteriors").symlink_to(tmp_path / "elsewhere")
    for use in (lambda: fetch(results, "FROM samples"), lambda: export_bilby(results, tmp_path)):
        with pytest.raises(InputError):
            use()


@pytest.mark.parametrize("content", ['{"accuracy": 0.9}', "[1, 2]", '{"verdict": "pass", "counts": 3}', "", "\xff\x00"])
def test_another_programs_summary_is_refused(tmp_path, content):
    from chirpcheck.commands.follow_up import follow_up
    from chirpcheck.commands.status import status

    (tmp_path / "summary.json").write_text(content, encoding="latin-1")
    for use in (status, follow_up, api.load, lambda folder: compare(folder, folder)):
        with pytest.raises(InputError, match=r"summary\.json"):
            use(tmp_path)
