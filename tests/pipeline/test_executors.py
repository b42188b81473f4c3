import os
import shutil
from pathlib import Path

import pytest

from chirpcheck.hashing import file_sha256
from chirpcheck.launch.home import built, downloads, home
from chirpcheck.launch.installation import saved_installation
from chirpcheck.launch.locks import lock_path, read_lock
from chirpcheck.launch.packages import install_environment
from chirpcheck.layout import PIPELINE

HERE = Path(__file__).parent
QUICK_POLLS = "executor { pollInterval = '1 sec'; queueStatInterval = '2 sec'; exitReadTimeout = '10 sec' }"


@pytest.fixture
def slurm(tmp_path_factory):
    if os.geteuid() != 0 or not shutil.which("slurmctld", path="/usr/sbin"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs root and Debian's Slurm")
    return tmp_path_factory.mktemp("slurm")


@pytest.fixture
def plain_run(nextflow, repository, campaign, tmp_path):
    def command(profile, *more, config=QUICK_POLLS):
        (tmp_path / "site.config").write_text(config)
        arguments = ["-profile", profile, "-c", "site.config", "--campaign", campaign, "--outdir", "results", *more]
        return [*nextflow("old"), "run", repository, *arguments]

    return command


def test_slurm_job_arrays_give_the_same_bytes(slurm, plain_run, shell, succeeds, tmp_path, assert_identical):
    succeeds(shell("bash", HERE / "slurm.sh", slurm, *plain_run("apptainer,slurm", "--batch_size", 2)))
    assert_identical(tmp_path / "results")
    jobs = (slurm / "jobs.txt").read_text().splitlines()
    assert (len(jobs), sum("ArrayTaskId" in job and "RECOVER" in job for job in jobs)) == (10, 2)


@pytest.mark.slow
def test_a_cancelled_slurm_job_is_tried_again(slurm, plain_run, shell, succeeds, tmp_path, assert_identical, query):
    cancel = 'until ls work/kept-*/*.zip; do sleep 0.2; done &> /dev/null && scancel --user root & "$@"'
    succeeds(shell("bash", HERE / "slurm.sh", slurm, "bash", "-c", cancel, "-", *plain_run("slurm", "--batch_size", 4)))
    assert_identical(tmp_path / "results")
    assert "CANCELLED" in (slurm / "jobs.txt").read_text()
    assert query(tmp_path / "results", "SELECT max(attempt) FROM tasks WHERE stage = 'recover'") == [(2,)]


@pytest.mark.slow
def test_htcondor_accepts_the_submit_file(plain_run, shell, tmp_path):
    """conda-forge has HTCondor's commands but not its daemons, so the first job goes no further than a dry run."""
    folder = home() / f"htcondor-{file_sha256(lock_path('htcondor'))[:12]}"
    prefix = built(folder, "HTCondor", lambda path: install_environment(read_lock("htcondor"), path, downloads()))
    submit = tmp_path / "condor_submit"
    submit.write_text(f"#!/bin/sh\n{prefix}/bin/condor_submit -dry-run {tmp_path}/job.txt .command.condor\nexit 1\n")
    submit.chmod(0o755)
    config = "process { withName: PLAN { errorStrategy = 'terminate' } }"
    command = plain_run("htcondor", "--account", "ligo.dev.test", config=config)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CONDOR_CONFIG": "ONLY_ENV"}
    loopback_only = [
        "unshare",
        "--map-user=nobody",
        "--net",
        "--keep-caps",
        "sh",
        "-c",
        'ip link set lo up && "$@"',
        "-",
    ]
    done = shell(*loopback_only, *command, env=environment)
    assert (tmp_path / "job.txt").exists(), done.stdout
    job = dict(line.split("=", 1) for line in (tmp_path / "job.txt").read_text().splitlines() if "=" in line)
    assert (job["AcctGroup"], job["RequestMemory"]) == ('"ligo.dev.test"', "4096")
    assert "JobStatus == 5" in job["PeriodicRemove"]
    assert "7200" in job["PeriodicRemove"]


@pytest.mark.slow
def test_tasks_run_from_the_oci_image_with_only_copies_of_their_inputs(
    plain_run, chirpcheck, shell, succeeds, tmp_path, assert_identical
):
    succeeds(chirpcheck("setup", "--oci", tmp_path / "image.tar"))
    assert (tmp_path / "image.tar").stat().st_size < 700e6
    tools = saved_installation(PIPELINE, home()).tools
    succeeds(shell(tools / "bin/apptainer", "build", "--sandbox", "from-oci", "oci-archive:image.tar"))
    config = (
        "process.stageInMode = 'copy'\napptainer.autoMounts = false\n"
        """apptainer.runOptions = '--userns --containall --net --network none -B "$PWD" --pwd "$PWD"'"""
    )
    succeeds(shell(*plain_run("apptainer", "--image", tmp_path / "from-oci", "--shared_disk", "false", config=config)))
    assert_identical(tmp_path / "results")
    shutil.rmtree(tmp_path / "from-oci")


# Later releases need an executor's plugin even to print its settings, so the clouds resolve on the pinned one only.
@pytest.mark.parametrize(
    ("parser", "profile", "expected"),
    [
        ("old", "awsbatch", ["process.executor = 'awsbatch'", "apptainer.enabled = false"]),
        ("old", "googlebatch", ["process.executor = 'google-batch'", "apptainer.enabled = false"]),
        ("old", "kubernetes", ["process.executor = 'k8s'", "apptainer.enabled = false"]),
        ("strict", "slurm,docker", ["process.array = 100", "executor.queueSize = 100", "docker.enabled = true"]),
        ("strict", "htcondor,native,test", ["process.executor = 'condor'", "apptainer.enabled = false"]),
    ],
)
def test_profiles_resolve(parser, profile, expected, nextflow, shell, succeeds, repository):
    settings = succeeds(shell(*nextflow(parser), "config", "-flat", "-profile", profile, repository))
    assert set(expected) <= set(settings.splitlines())
