"""A results folder of format 1 must work in every later release."""

import shutil
from pathlib import Path

import pytest

from chirpcheck.formats.export_bilby import export_bilby
from chirpcheck.formats.export_crate import write_crate
from chirpcheck.hashing import file_sha256
from chirpcheck.store.compare import compare
from chirpcheck.store.database import MIGRATIONS
from chirpcheck.store.lineage import lineage
from chirpcheck.store.verify import verify_folder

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


def test_a_folder_of_format_1_takes_a_new_run(format_1, pipeline, ask, tmp_path):
    pipeline.run(pipeline.write(tmp_path), format_1)
    assert ask(format_1, "SELECT run FROM history.recoveries ORDER BY run") == [{"run": 1}, {"run": 2}]
    assert verify_folder(format_1).findings == ()
