"""How time, memory and the number of files grow with the campaign: `python benchmarks/scale.py 1000 10000`.

The pipeline is the real one, except that a task samples once and writes that posterior for each of its units.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from chirpcheck.launch.source import copy_source
from chirpcheck.layout import PIPELINE
from chirpcheck.store.database import open_store

CHEAP_RECOVERY = """
_sample, _first = recover, []

def recover(*arguments):
    if not _first:
        _first.append(_sample(*arguments))
    return _first[0]
"""


def head_megabytes(launcher: psutil.Process) -> float:
    """The resident memory of Nextflow, which is the launcher's only child."""
    with suppress(psutil.Error):
        return max((child.memory_info().rss / 1e6 for child in launcher.children()), default=0.0)
    return 0.0


def file_count(folder: Path) -> int:
    return sum(len(names) + len(folders) for _, folders, names in os.walk(folder))


def measure(units: int, folder: Path) -> str:
    campaign = Path(shutil.copytree(PIPELINE / "tests/pipeline/campaign", folder / str(units))) / "tiny.yaml"
    campaign.write_text(campaign.read_text().replace("repeats: 2", f"repeats: {units // 2}"))
    results = campaign.with_name("results")
    command = [sys.executable, "-m", "chirpcheck", "run", campaign, "--outdir", results]
    before, head, peak_files, counted = os.times(), 0.0, 0, 0.0
    process = psutil.Popen(command, env=os.environ | {"PYTHONPATH": str(folder / "src")}, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        head = max(head, head_megabytes(process))
        if time.monotonic() - counted > 5:
            peak_files, counted = max(peak_files, file_count(results)), time.monotonic()
        time.sleep(1)
    if process.returncode:
        raise SystemExit(f"the run of {units} units failed")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    with open_store(results) as store:
        query = "SELECT count(*), sum(cpu_seconds), max(peak_memory_bytes) / 1e6 FROM tasks"
        tasks, in_tasks, largest = store.sql(query).fetchall()[0]
    figures = (units, tasks, cpu, cpu - in_tasks, head, largest, file_count(results), peak_files)
    return " | ".join(f"{figure:,.0f}" for figure in figures)


def main() -> None:
    print(
        "Units | Tasks | CPU s | Of that, outside tasks | Nextflow, MB | Largest task, MB | Files | Files at the peak"
    )
    with tempfile.TemporaryDirectory() as scratch:
        copy_source(PIPELINE, Path(scratch))
        with Path(scratch, "src/chirpcheck/stages/recover.py").open("a") as stream:
            stream.write(CHEAP_RECOVERY)
        for units in sys.argv[1:]:
            print(measure(int(units), Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
