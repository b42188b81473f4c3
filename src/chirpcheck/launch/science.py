"""Runs a module of chirpcheck in the locked environment, for commands that need the science libraries."""

import subprocess
import sys


def run_module(module: str, args: list[str]) -> int:
    """Run `python -m module args` with this process's streams and folder, and return its exit status."""
    return subprocess.run([sys.executable, "-m", module, *args], check=False).returncode
