import json
import shutil
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chirpcheck.artifacts.summary import read_summary, write_summary
from chirpcheck.errors import ChirpcheckError
from chirpcheck.launch.install.home import built
from chirpcheck.launch.install.image import checked_image
from chirpcheck.launch.run.display import describe, time_left
from chirpcheck.launch.run.pipeline import from_anywhere
from chirpcheck.launch.run.progress import Planned, Progress
from chirpcheck.launch.run.work import clear, is_plain, work_folder
from chirpcheck.runtime.source_copy import cached_source, copy_source
from chirpcheck.runtime.task_environment import LOCK_COPY, task_environment


@pytest.fixture
def pipeline(repository, tmp_path):
    copy_source(repository, tmp_path / "pipeline")
    return tmp_path / "pipeline"


def test_the_cached_source_depends_on_content_alone(repository, pipeline, tmp_path):
    first = cached_source(repository, tmp_path / "cache")
    assert cached_source(pipeline, tmp_path / "cache") == first
    (pipeline / "src/chirpcheck/errors.py").write_text("")
    assert cached_source(pipeline, tmp_path / "cache") != first


def test_tasks_inherit_no_stray_setting_and_refuse_another_lock(pipeline, tmp_path, monkeypatch):
    monkeypatch.setenv("BILBY_INCORRECT_PSD_NORMALIZATION", "true")
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    shutil.copy(pipeline / "containers" / LOCK_COPY, tmp_path)
    _, environment = task_environment(pipeline, tmp_path, tmp_path / "cache")
    assert "BILBY_INCORRECT_PSD_NORMALIZATION" not in environment
    assert environment["OMP_NUM_THREADS"] == "1"
    (tmp_path / LOCK_COPY).write_text("{}")
    with pytest.raises(ChirpcheckError, match="lock"):
        task_environment(pipeline, tmp_path, tmp_path / "cache")


def test_set_ups_at_once_build_once(tmp_path):
    builds = []
    threads = [threading.Thread(target=built, args=(tmp_path / "thing", "a thing", builds.append)) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert builds == [tmp_path / "thing"]


def test_a_broken_set_up_starts_afresh(tmp_path):
    def fail(folder):
        (folder / "half").touch()
        raise OSError(28, "No space left on device")

    with pytest.raises(ChirpcheckError, match="No space left"):
        built(tmp_path / "thing", "a thing", fail)
    assert not (built(tmp_path / "thing", "a thing", lambda folder: None) / "half").exists()


def test_a_cut_image_is_built_again(tmp_path):
    path = tmp_path / "image/file"
    first = checked_image(path, "an image", lambda: path.write_text("whole"))
    path.write_text("wh")
    assert checked_image(path, "an image", lambda: path.write_text("whole")) == first
    assert path.read_text() == "whole"


@given(st.text(st.characters(exclude_characters="\0/", exclude_categories=["Cs"]), min_size=1))
def test_the_work_folder_is_safe_for_a_shell_whatever_the_results_are_called(name):
    work = work_folder(Path("/results", name), None)
    assert is_plain(work)
    assert not set(str(work)) & set(" \n'\"$`;:,*?()[]{}|&<>\\")


def test_files_named_for_nextflow_are_found_from_the_work_folder():
    assert from_anywhere(["-c", "site.config", "-profile", "slurm"]) == [
        "-c",
        f"{Path.cwd()}/site.config",
        "-profile",
        "slurm",
    ]


def test_time_left_follows_the_recent_pace():
    planned = Planned(started="2027-01-01T00:00:00Z", recoveries=10, plan=Path(), journals=Path())
    progress = Progress(planned, {"a": "done", "b": "done", "c": "failed", "d": "done", "e": "started"})
    assert time_left(progress, 30, finished_before=1) == "0:01:00 left"
    assert time_left(progress, 30, finished_before=4) == ""
    assert describe(progress) == "Recovered 3 of 10, 1 failed"


def test_the_conclusions_are_the_summary_without_its_fingerprint(repository, tmp_path):
    summary = Path(shutil.copy(repository / "provenance/reference/quickstart.json", tmp_path / "summary.json"))
    assert json.loads(summary.read_bytes()).keys() - read_summary(tmp_path).keys() == {"fingerprint"}
    conclusions = read_summary(tmp_path)
    write_summary(tmp_path, read_summary(tmp_path, whole=True))
    summary.write_bytes(summary.read_bytes()[:500] + b"\0")
    assert read_summary(tmp_path) == conclusions
    with pytest.raises(ChirpcheckError, match="damaged"):
        read_summary(tmp_path, whole=True)


def test_the_work_folder_keeps_only_what_failed_recoveries_left(tmp_path):
    for folder in ("tasks/kept-1", "tasks/ab/cd"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "tasks/kept-1/a.checkpoint").touch()
    clear(tmp_path)
    assert [path.name for path in tmp_path.glob("tasks/*/*")] == ["a.checkpoint"]
    (tmp_path / "tasks/kept-1/a.checkpoint").unlink()
    clear(tmp_path)
    assert not tmp_path.exists()
