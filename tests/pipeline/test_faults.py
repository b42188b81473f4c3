"""Each fault ends in the same bytes as an undisturbed run, or in a failure that is clearly reported."""

import contextlib
import os
import random
import shutil
import signal
import sys
import time

import psutil
import pytest

from chirpcheck.launch.home import home
from chirpcheck.launch.progress import read_progress

FAULTY_RECOVERY = """
import os, signal, time
_sound = _recover
def _recover(job, root):
    if {condition}:
        {fault}
    _sound(job, root)
"""


def recovered(results):
    progress = read_progress(results)
    return progress.count("done") if progress else 0


def descendants(process, word):
    """The processes under one that the test started, whose command line holds `word`."""
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if word in " ".join(child.cmdline()):
                found.append(child)
    return found


def test_a_killed_run_reports_itself_and_goes_on_from_its_finished_recoveries(
    campaign, tmp_path, start, wait_until, chirpcheck, succeeds, assert_identical, query
):
    results = tmp_path / "results"
    command = ("run", campaign, "--outdir", results, "--batch-size", 4)
    process = start(*command)
    wait_until(process, lambda: recovered(results) >= 1)
    tasks = descendants(process, "recover.py")
    for task in tasks:
        task.suspend()
    assert succeeds(chirpcheck("status", results)).startswith("Running")
    second = chirpcheck(*command)
    assert (second.returncode, "another run" in second.stderr) == (2, True)

    descendants(process, "nextflow.cli.Launcher")[0].kill()
    assert (process.wait(), "Nextflow was killed" in process.stderr.read()) == (1, True)
    assert all(task.status() == psutil.STATUS_ZOMBIE for task in psutil.wait_procs(tasks, timeout=10)[1])
    status = succeeds(chirpcheck("status", results))
    assert status.startswith("Stopped")
    assert "Partial" in status

    kept = len(list(results.glob(".work/tasks/kept-*/*.zip")))
    assert kept >= 1
    succeeds(chirpcheck(*command))
    assert_identical(results)
    skipped = "SELECT count(*) FROM history.jobs WHERE stage = 'recover' AND status = 'skipped'"
    assert query(results, skipped) == [(kept,)]


def test_every_recovery_crashing_is_reported(installed, campaign, tmp_path, chirpcheck, edited_source, query):
    crash = FAULTY_RECOVERY.format(condition=True, fault="os.kill(os.getpid(), signal.SIGSEGV)")
    done = chirpcheck("run", campaign, "--outdir", tmp_path / "results", env=edited_source("stages/recover.py", crash))
    assert (done.returncode, "4 of 4 recoveries failed" in done.stderr) == (1, True), done.stderr
    assert query(tmp_path / "results", "SELECT DISTINCT status FROM recoveries") == [("failed",)]
    assert "Segmentation fault" in (tmp_path / "results/report.html").read_text()


@pytest.mark.slow
def test_a_recovery_that_kills_its_whole_task_costs_only_itself(
    baseline, campaign, tmp_path, chirpcheck, edited_source, query
):
    (victim,) = query(baseline.results, "SELECT min(path) FROM artifacts WHERE path LIKE 'data/%'")[0]
    fault = FAULTY_RECOVERY.format(
        condition=f"job.data_key in {victim!r}", fault="os.kill(os.getppid(), 9); os._exit(1)"
    )
    environment = edited_source("stages/recover.py", fault)
    done = chirpcheck("run", campaign, "--outdir", tmp_path / "results", "--batch-size", 4, env=environment)
    assert (done.returncode, "1 of 4 recoveries failed" in done.stderr) == (1, True), done.stderr


@pytest.mark.slow
def test_ctrl_c_stops_every_task_and_the_run_goes_on(
    campaign, tmp_path, start, wait_until, chirpcheck, succeeds, assert_identical
):
    command = ("run", campaign, "--outdir", tmp_path / "results")
    process = start(*command)
    wait_until(process, lambda: descendants(process, "recover.py"))
    tasks = descendants(process, "")
    process.send_signal(signal.SIGINT)
    assert (process.wait(), "interrupted" in process.stderr.read()) == (130, True)
    assert all(task.status() == psutil.STATUS_ZOMBIE for task in psutil.wait_procs(tasks, timeout=10)[1])
    succeeds(chirpcheck(*command))
    assert_identical(tmp_path / "results")


@pytest.mark.slow
def test_twenty_kills_at_random_moments_change_no_byte(
    campaign, tmp_path, start, chirpcheck, succeeds, assert_identical
):
    """Tasks and Nextflow are killed in turn. A run that gets to its end is checked, and the next starts afresh."""
    chance, results, kills = random.Random(1), tmp_path / "results", 0
    command = ("run", campaign, "--outdir", results)
    process = start(*command)
    while kills < 20:
        time.sleep(chance.uniform(2, 25))
        if process.poll() == 0:
            assert_identical(results)
            shutil.rmtree(results)
        if process.poll() is not None:
            process = start(*command)
            continue
        for victim in descendants(process, "nextflow.cli.Launcher" if kills % 2 else "/bin/python /")[:1]:
            with contextlib.suppress(psutil.NoSuchProcess):
                victim.kill()
                kills += 1
    process.wait()
    succeeds(chirpcheck(*command))
    assert_identical(results)


@pytest.mark.slow
@pytest.mark.parametrize("megabytes", [1, 4, 8])
def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(
    megabytes, campaign, tmp_path, shell, succeeds, repository, assert_identical
):
    run = f"{sys.executable} -m chirpcheck run {campaign} --outdir disk/results"
    script = (
        f"mkdir disk; mount -t tmpfs -o size={megabytes}m none disk; if {run} 2> complaint; then exit 9; fi; "
        f"mount -o remount,size=500m disk; {run}; cp -r disk/results ."
    )
    succeeds(
        shell(
            "unshare", "--map-root-user", "--mount", "bash", "-ec", script, env={"PYTHONPATH": str(repository / "src")}
        )
    )
    assert "No space left" in (tmp_path / "complaint").read_text()
    assert_identical(tmp_path / "results")


@pytest.mark.slow
def test_a_damaged_image_is_built_again(installed, campaign, tmp_path, chirpcheck, succeeds, shell, assert_identical):
    (tmp_path / "home").mkdir()
    succeeds(shell("cp", "-a", *home().glob("image-*"), "home"))
    for library in tmp_path.glob("home/image-*/root/opt/env/lib/liblal.so.*.*"):
        os.truncate(library, 1000)
    done = chirpcheck(
        "run", campaign, "--outdir", tmp_path / "results", env={"CHIRPCHECK_HOME": str(tmp_path / "home")}
    )
    succeeds(done)
    assert "is damaged" in done.stderr
    assert_identical(tmp_path / "results")
    shutil.rmtree(tmp_path / "home")
