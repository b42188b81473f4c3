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

from chirpcheck.launch.install.home import home
from chirpcheck.launch.run.progress import read_progress

NEXTFLOW = "nextflow.cli.Launcher"
STAGES = ("plan", "inject", "recover", "residual", "summarise", "report", "record")
FAULTY_RECOVERY = """
import ctypes, os, signal, time, lalsimulation
def _recover(job, root, sound=_recover):
    if {condition}:
        {fault}
    sound(job, root)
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

    descendants(process, NEXTFLOW)[0].kill()
    assert (process.wait(), "Nextflow was killed" in process.stderr.read()) == (1, True)
    assert all(task.status() == psutil.STATUS_ZOMBIE for task in psutil.wait_procs(tasks, timeout=10)[1])
    status = succeeds(chirpcheck("status", results))
    assert status.startswith("Stopped")
    assert "Partial" in status

    kept = len(list(results.glob(".chirpcheck-work/tasks/kept-*/*.zip")))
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
def test_a_crash_in_a_waveform_or_of_a_whole_task_costs_only_its_recovery_and_fails_plain_nextflow(
    baseline, campaign, tmp_path, nextflow, shell, edited_source
):
    faults = [
        "os.kill(os.getppid(), signal.SIGKILL); time.sleep(60)",
        "lalsimulation.SimInspiralChooseFDWaveformSequence = lambda *_: ctypes.string_at(0)",
    ]
    for data, fault in zip(sorted((baseline.results / "data").iterdir()), faults, strict=False):
        edited_source(
            "stages/recover.py", FAULTY_RECOVERY.format(condition=f"job.data_key == {data.stem!r}", fault=fault)
        )
    arguments = ["--campaign", campaign, "--outdir", "results", "--batch_size", 4]
    done = shell(*nextflow("old"), "run", "pipeline/main.nf", *arguments)
    assert (done.returncode, "2 of 4 recoveries failed" in done.stdout) == (1, True), done.stdout
    report = (tmp_path / "results/report.html").read_text()
    assert ("its task was killed 3 times" in report, "Segmentation fault" in report) == (True, True)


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


def kill_one(process, word):
    """Whether there was such a process to kill."""
    with contextlib.suppress(IndexError, psutil.NoSuchProcess):
        descendants(process, word)[0].kill()
        return True
    return False


@pytest.mark.slow
def test_twenty_kills_at_random_moments_change_no_byte(campaign, tmp_path, start, assert_identical):
    """A task and Nextflow are killed in turn, soon after each stage in turn has begun, so the damage adds up."""
    chance, results, kills = random.Random(1), tmp_path / "results", 0
    command = ("run", campaign, "--outdir", results)
    process = start(*command)
    while kills < 20:
        due = STAGES[kills * len(STAGES) // 20 :]
        while process.poll() is None and not any(descendants(process, f"/bin/{stage}.py") for stage in due):
            time.sleep(0.1)
        time.sleep(chance.uniform(0, 2))
        if process.poll() is not None:  # the run got to its end first
            assert process.returncode == 0, process.stderr.read()
            assert_identical(results)
            process = start(*command)
        elif kills % 2 == 0:
            kills += kill_one(process, "/bin/python /")
        elif kill_one(process, NEXTFLOW):
            kills += 1
            assert (process.wait(), "Nextflow was killed" in process.stderr.read()) == (1, True)
            process = start(*command)
    assert process.wait() == 0, process.stderr.read()
    assert_identical(results)


@pytest.mark.slow
def test_a_kill_while_the_results_are_published_changes_no_byte(
    campaign, tmp_path, start, wait_until, chirpcheck, succeeds, assert_identical
):
    results = tmp_path / "results"
    process = start("run", campaign, "--outdir", results)
    wait_until(process, (results / "data").exists)
    (nextflow,) = descendants(process, NEXTFLOW)
    wait_until(process, (results / "inputs").exists)
    nextflow.kill()
    assert (process.wait(), (results / "provenance.duckdb").exists()) == (1, False)
    succeeds(chirpcheck("run", campaign, "--outdir", results))
    assert_identical(results)


EAGER_CHECKPOINTS = """
QUIET_SECONDS, _recall = 0, Checkpoint.recall
def recall(self, name, question, work):
    worked = []
    answer = _recall(self, name, question, lambda: worked.append(True) or work())
    if not worked:
        Path({replayed!r}).touch()
    return answer
Checkpoint.recall = recall
"""


@pytest.mark.slow
def test_a_long_recovery_goes_on_from_a_cut_checkpoint_to_the_same_bytes(
    campaign, tmp_path, start, wait_until, chirpcheck, succeeds, edited_source
):
    """Its task is killed and tried again; then Nextflow is killed, and the checkpoint is cut inside a record."""
    text = campaign.read_text().partition("factors:")[0].replace("repeats: 2", "repeats: 1")
    campaign.write_text(text.replace("sampler: {ess: 100}", "method: general, sampler: {ess: 100}"))
    known = "mass_ratio = 0.8\nchi_1 = 0\nchi_2 = 0\ntheta_jn = 1\nra = 1.375\ndec = -1.2108\npsi = 1.1\nphase = 1.3\n"
    unknown = "chirp_mass = Uniform(25, 35)\nluminosity_distance = PowerLaw(2, 100, 9000)\n"
    campaign.with_name("tiny.prior").write_text(known + unknown)
    results, replayed = tmp_path / "results", tmp_path / "replayed"
    environment = edited_source("runtime/checkpoint.py", EAGER_CHECKPOINTS.format(replayed=str(replayed)))

    def checkpoints():
        found = results.glob(".chirpcheck-work/tasks/kept-*/*.checkpoint")
        return [path for path in found if path.stat().st_size > 10_000]

    process = start("run", campaign, "--outdir", results, env=environment)
    wait_until(process, checkpoints)
    assert kill_one(process, "/bin/recover.py")
    wait_until(process, replayed.exists)
    assert kill_one(process, NEXTFLOW)
    process.wait()
    (checkpoint,) = checkpoints()
    os.truncate(checkpoint, checkpoint.stat().st_size // 2 + 1)
    replayed.unlink()
    succeeds(chirpcheck("run", campaign, "--outdir", results, env=environment))
    assert (replayed.exists(), checkpoint.exists()) == (True, False)

    succeeds(chirpcheck("run", campaign, "--outdir", tmp_path / "undisturbed", env=environment))
    assert succeeds(chirpcheck("diff", tmp_path / "undisturbed", results)).startswith("identical")


FILL_THE_DISK = """
mkdir disk && mount -t tmpfs -o size=200m none disk
for moment in 'kept-*/*.zip' '*/*/shown.txt' '*/*/out/report.html'; do
    (until compgen -G "disk/results/.chirpcheck-work/tasks/$moment"; do sleep 0.1; done; cat /dev/zero > disk/filler) &
    if "$@" 2>> complaints; then exit 9; fi
    wait
    rm disk/filler
done
"$@"
cp -r disk/results .
"""


@pytest.mark.slow
def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(
    campaign, tmp_path, shell, succeeds, repository, assert_identical
):
    """The disk fills during RECOVER, then during REPORT, then during RECORD."""
    run = [sys.executable, "-m", "chirpcheck", "run", campaign, "--outdir", "disk/results", "--batch-size", 4]
    private = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
    succeeds(shell(*private, "bash", "-ec", FILL_THE_DISK, "-", *run, env={"PYTHONPATH": str(repository / "src")}))
    complaints = (tmp_path / "complaints").read_text()
    assert (complaints.count("Error: No space left"), "Traceback" in complaints) == (3, False), complaints
    assert_identical(tmp_path / "results")


@pytest.mark.slow
def test_a_damaged_image_is_built_again(installed, campaign, tmp_path, chirpcheck, succeeds, shell, assert_identical):
    (tmp_path / "home").mkdir()
    succeeds(shell("cp", "-a", *home().glob("image-*"), "home"))
    for tool in [*home().glob("tools-*"), *home().glob("nextflow-*")]:
        (tmp_path / "home" / tool.name).symlink_to(tool)
    for library in tmp_path.glob("home/image-*/root/opt/env/lib/liblal.so.*.*"):
        os.truncate(library, 1000)
    done = chirpcheck(
        "run", campaign, "--outdir", tmp_path / "results", env={"CHIRPCHECK_HOME": str(tmp_path / "home")}
    )
    succeeds(done)
    assert "is damaged" in done.stderr
    assert_identical(tmp_path / "results")
    shutil.rmtree(tmp_path / "home")
