"""chirpcheck installed outside the checkout."""

import json
import os
import pwd
import shutil
import sys
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def pip_install(shell, succeeds, tmp_path):
    def install(requirement):
        succeeds(shell(sys.executable, "-m", "venv", "--without-pip", "venv"))
        succeeds(
            shell(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "--no-compile", requirement)
        )
        return tmp_path / "venv/bin/chirpcheck"

    return install


def test_a_wheel_runs_the_example_as_the_reference_did(installed, repository, shell, succeeds, pip_install, tmp_path):
    succeeds(shell(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", repository))
    command = pip_install(next(tmp_path.glob("chirpcheck-*.whl")))
    assert succeeds(shell(command, "--version")).startswith("chirpcheck ")
    assert "follow-up" in succeeds(shell(command, "--help"))
    example = next(tmp_path.glob("venv/**/_pipeline/examples/quickstart.yaml"))
    succeeds(shell(command, "run", example, "--outdir", "results"))
    succeeds(shell(command, "verify", "results"))
    assert "posteriors/" in succeeds(shell(command, "why", "results", "control/0/0"))
    assert "chirp_mass" in succeeds(shell(command, "sql", "results", "injection_table", "--format", "csv"))
    comparison = json.loads(
        succeeds(shell(command, "diff", repository / "provenance/reference/quickstart.json", "results", "--json"))
    )
    assert comparison["outcome"] in ("identical", "consistent")


@pytest.mark.slow
def test_a_git_url_runs_the_example_and_records_its_commit(
    installed, repository, shell, succeeds, pip_install, tmp_path, query
):
    command = pip_install(f"git+file://{repository}")
    succeeds(shell(command, "run", repository / "examples/quickstart.yaml", "--outdir", "results"))
    commit = succeeds(shell("git", "-C", repository, "rev-parse", "HEAD")).strip()
    assert query(tmp_path / "results", "SELECT commit FROM runs") == [(commit,)]


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests are running as an ordinary user already")
def test_an_ordinary_user_sets_up_twice_at_once_then_runs_offline_from_a_read_only_home_with_spaces(
    repository, shell, succeeds, make_campaign, assert_identical
):
    user = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        home = Path(scratch, "Jane Doe")
        campaign = make_campaign(home / "my campaign")
        shutil.copytree(repository, home / "clone", ignore=shutil.ignore_patterns(".*", "results", "work"))
        succeeds(shell("chown", "-R", user.pw_uid, home))
        as_user = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups", "env", "-C", home]
        as_user += ["-u", "CHIRPCHECK_HOME", f"HOME={home}", "PATH=/usr/bin:/bin"]
        succeeds(shell(*as_user, "python3", "-m", "venv", "--without-pip", "venv"))
        succeeds(shell(sys.executable, "-m", "pip", "--python", home / "venv/bin/python", "install", home / "clone"))
        succeeds(shell(*as_user, "bash", "-ec", "venv/bin/chirpcheck setup & venv/bin/chirpcheck setup; wait $!"))
        succeeds(shell("chmod", "-R", "a-w", home / ".cache", home / "venv"))
        succeeds(shell("unshare", "--net", *as_user, "venv/bin/chirpcheck", "run", campaign, "--outdir", "my results"))
        assert_identical(home / "my results")
        assert "apptainer" in succeeds(
            shell(*as_user, "venv/bin/chirpcheck", "sql", "my results", "SELECT container_engine FROM runs")
        )
