"""A results folder of format 1 must work in every later release."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from chirpcheck import api
from chirpcheck.artifacts.measurement import Measurement
from chirpcheck.artifacts.observation import Observation
from chirpcheck.artifacts.paths import CAMPAIGN, PLAN, data_path, measurement_path, psd_path
from chirpcheck.artifacts.plan import Plan
from chirpcheck.assess.tables import SCHEMAS
from chirpcheck.campaign.load import load_campaign
from chirpcheck.export.bilby_results import export_bilby
from chirpcheck.export.crate import write_crate
from chirpcheck.hashing import file_sha256
from chirpcheck.store.compare.runs import compare
from chirpcheck.store.database.connection import MIGRATIONS
from chirpcheck.store.lineage.trace import lineage
from chirpcheck.store.query.sql import prepared, saved_queries
from chirpcheck.store.verify.folder import verify_folder

RELEASED_MIGRATIONS = {"001_tables.sql": "7a24835d435d1caee4509291e949442ec63b85ed06d15080dc48236347fcbd04"}


def test_released_migrations_are_never_edited():
    assert {path.name: file_sha256(path) for path in MIGRATIONS}.items() >= RELEASED_MIGRATIONS.items()
    assert [int(path.name[:3]) for path in MIGRATIONS] == list(range(1, len(MIGRATIONS) + 1))


@pytest.fixture
def format_1(tmp_path):
    """The `one_recovery` folder as the first release wrote it. This archive is never made again."""
    shutil.unpack_archive(Path(__file__).with_name("format_1.tar.xz"), tmp_path / "old", filter="data")
    return tmp_path / "old"


def test_a_folder_of_format_1_can_be_read_and_exported(format_1, ask, tmp_path):
    assert ask(format_1, "SELECT truth FROM estimates WHERE parameter = 'chirp_mass'") == [{"truth": 30}]
    assert verify_folder(format_1).findings == ()
    assert lineage(format_1, "bias/control/chirp_mass").label == "bias/control/chirp_mass/all"
    assert compare(format_1, format_1 / "summary.json").outcome == "identical"
    assert len(export_bilby(format_1, tmp_path)) == 1
    write_crate(format_1, tmp_path / "crate", "CC0-1.0")
    assert verify_folder(tmp_path / "crate").findings == ()


def test_a_folder_of_format_1_has_all_of_todays_tables_and_columns(format_1, ask):
    for name in ("recoveries", "verdicts", "divergences", "unjudged", "model_comparisons", "stacks"):
        assert {row["column_name"] for row in ask(format_1, f"DESCRIBE {name}")} >= set(SCHEMAS[name].names), name


def test_a_folder_of_format_1_takes_a_new_run(format_1, pipeline, ask, tmp_path):
    pipeline.run(pipeline.write(tmp_path), format_1)
    assert ask(format_1, "SELECT run FROM history.recoveries ORDER BY run") == [{"run": 1}, {"run": 2}]
    assert verify_folder(format_1).findings == verify_folder(format_1 / "history/run-1").findings == ()
    assert api.load(format_1, run=1).posterior().weight.sum() == pytest.approx(1)


def test_the_commands_work_on_a_folder_of_format_1(format_1, chirpcheck, tmp_path):
    for *arguments, expected in [
        ("sql", format_1, "SELECT count(*) > 100 AS many FROM samples", "--format", "csv", "many\nTrue"),
        ("why", format_1, "control/0/0", "made by RECOVER in run 1"),
        ("verify", format_1, "Intact"),
        ("diff", format_1, format_1, "identical"),
        ("status", format_1, "1 of 1 recoveries finished"),
        ("follow-up", format_1, "nothing to follow up"),
        ("export", format_1, "--to", "ro-crate", "Wrote the RO-Crate"),
    ]:
        done = chirpcheck(*arguments, cwd=tmp_path)
        assert (done.returncode, expected in done.stdout) == (0, True), f"{arguments}: {done.stdout}{done.stderr}"


def test_every_saved_query_works_on_a_folder_of_format_1(format_1):
    for name in saved_queries():
        with prepared([format_1], name) as (connection, query):
            assert connection.execute(query).description, name


def test_the_api_opens_a_folder_of_format_1(format_1, capsys):
    results = api.load(format_1)
    assert results.verdict == "inconclusive"
    assert all(len(results.table(path.stem).columns) for path in format_1.glob("tables/*.parquet"))
    samples = results.posterior()
    assert np.average(samples.chirp_mass, weights=samples.weight) == pytest.approx(
        results.table("estimates").set_index("parameter")["mean"]["chirp_mass"]
    )
    results.show()
    assert "control" in capsys.readouterr().out


def test_the_inputs_and_artifacts_of_format_1_can_be_read(format_1):
    """`follow-up` reads the plan, and `rerun --current` the campaign."""
    plan = Plan.model_validate_json((format_1 / PLAN).read_bytes())
    assert load_campaign(format_1 / CAMPAIGN).campaign == plan.campaign
    [unit] = plan.units
    assert Measurement.read(format_1 / measurement_path(unit.measurement_key)).estimates["chirp_mass"].truth == 30
    observation = Observation.read(format_1 / data_path(unit.data_key), format_1 / psd_path(unit.psd_key))
    assert observation.detectors == ("H1", "L1")
