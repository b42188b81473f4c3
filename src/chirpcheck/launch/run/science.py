"""Runs a module of chirpcheck in the locked environment, for commands that need the science libraries."""

import os
import subprocess
import tempfile
from pathlib import Path

from chirpcheck.launch.install.home import home
from chirpcheck.launch.install.installation import require_supported_machine
from chirpcheck.launch.install.libraries import native_environment
from chirpcheck.layout import PIPELINE
from chirpcheck.runtime.task_environment import inherited, task_environment


def run_module(module: str, args: list[str]) -> int:
    """Run `python -m module args` with this process's streams and folder, and return its exit status."""
    require_supported_machine()
    prefix = native_environment(PIPELINE, home())
    with tempfile.TemporaryDirectory() as scratch:
        cache = home() / "cache" if os.access(home(), os.W_OK) else Path(scratch)
        _, environment = task_environment(PIPELINE, prefix, cache)
        environment |= inherited("HOME")  # the user's paths may start with ~
        status = subprocess.run([prefix / "bin/python", "-m", module, *args], env=environment, check=False).returncode
    return status if status >= 0 else 128 - status
