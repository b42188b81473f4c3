"""What every command and the Python API cost on a results folder, which is left as it is.

    python benchmarks/commands.py RESULTS [--pipeline] [--api PYTHON] [--only PATTERN]
    python benchmarks/commands.py --first-result

Run it with the Python in which chirpcheck is installed. `--api` names one that has the `api` extra.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
CHIRPCHECK = [sys.executable, "-m", "chirpcheck"]
QUICK_SECONDS = 1.0  # a step that takes less is run three times
INI = """\
detectors = [H1, L1]
duration = 4
prior-file = {prior}
waveform-approximant = IMRPhenomXAS
injection = True
gaussian-noise = True
n-simulation = {count}
"""
JUDGE = """
truths = results.table("estimates").query("arm == 'control'").dropna(subset="truth").groupby(["injection", "repeat"])
recoveries = [
    api.Recovery(dict(zip(rows.parameter, rows.truth)), results.posterior("control", *unit)) for unit, rows in truths
]
api.judge(api.ExternalArm(recoveries, "fixed truth"), "judged")
"""
Step = tuple[str, Sequence[object]]


def timed(command: Sequence[object], folder: Path, **environment: str) -> tuple[float, float, float]:
    """Seconds on the clock, CPU seconds, and the megabytes of the largest process."""
    start = time.monotonic()
    process = subprocess.Popen(
        list(map(str, command)), cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} ended with status {process.returncode}")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def show(name: str, clock: float, cpu: float, megabytes: float) -> None:
    print(f"| {name} | {clock:.2f} | {cpu:.2f} | {megabytes:.0f} | {os.getloadavg()[0]:.1f} |", flush=True)


def ask(results: Path, query: str) -> dict:
    return json.loads(subprocess.check_output([*CHIRPCHECK, "sql", results, query, "--format", "json"]))[0]


def command_steps(results: Path, scratch: Path) -> Iterator[Step]:
    campaign, prior = results / "inputs/campaign.yaml", REPOSITORY / "examples/diagnosis/aligned.prior"
    count = ask(results, "SELECT count(*) AS n FROM recoveries")["n"]
    (scratch / "a.ini").write_text(INI.format(prior=prior, count=count))
    steps: dict[str, list[object]] = {
        "--help": [],
        "run --help": [],
        "setup": [],
        "import": ["a.ini"],
        "inspect asd": ["aLIGO_O4_high_asd.txt"],
        "inspect prior": [prior],
        "plan": [campaign],
        "plan --forecast": [campaign],
        "status": [results],
        "sql, recoveries": [results, "SELECT arm, avg(cpu_seconds) FROM recoveries GROUP BY arm"],
        "sql, samples": [results, "SELECT weighted_avg(luminosity_distance, weight) FROM samples"],
        "why, a recovery": [results, "control/0/0"],
        "why, a bias": [results, "bias/control/chirp_mass"],
        "verify": [results],
        "diff": [results, results],
        "follow-up": [results],
        "export --to ro-crate": [results, "--outdir", "out"],
        "export --to bilby": [results, "--outdir", "out"],
    }
    for name, arguments in steps.items():
        yield name, [*CHIRPCHECK, *name.partition(",")[0].split(), *arguments]


def pipeline_steps(results: Path, scratch: Path) -> Iterator[Step]:
    """`run` has nothing left to do only if this code made the folder."""
    yield "rerun --sample 1", [*CHIRPCHECK, "rerun", results, "--outdir", "out", "--sample", 1]
    shutil.copytree(results, scratch / "copy")
    yield "run, with nothing left to do", [*CHIRPCHECK, "run", results / "inputs/campaign.yaml", "--outdir", "copy"]


def api_steps(results: Path, python: Path) -> Iterator[Step]:
    load = f"from chirpcheck import api; results = api.load({str(results)!r})"
    yield "api.load", [python, "-c", load]
    yield "api: a table and a posterior", [python, "-c", f"{load}; results.table('estimates'); results.posterior()"]
    yield "api.judge, the control's posteriors", [python, "-c", load + JUDGE]


def measure(steps: Iterator[Step], scratch: Path, only: str) -> None:
    for name, command in steps:
        if re.search(only, name):
            runs = [timed(command, scratch)]
            while len(runs) < 3 and runs[0][1] < QUICK_SECONDS and "--outdir" not in command:
                runs.append(timed(command, scratch))
            show(name, *map(statistics.median, zip(*runs, strict=True)))
            shutil.rmtree(scratch / "out", ignore_errors=True)


def compare_estimate(results: Path) -> None:
    printed = subprocess.check_output([*CHIRPCHECK, "plan", results / "inputs/campaign.yaml"], text=True)
    spent = ask(results, "SELECT sum(cpu_seconds) AS seconds FROM tasks")["seconds"]
    print(next(line for line in printed.splitlines() if "Estimated" in line), f"The tasks took {spent:.0f} s.")


def first_result(scratch: Path) -> None:
    """The README's commands in a fresh clone with nothing installed, and then once more."""
    subprocess.run(["git", "clone", "--quiet", REPOSITORY, scratch / "clone"], check=True)
    run = ".venv/bin/chirpcheck run examples/quickstart.yaml --outdir"
    bare = f"python3 -m venv .venv && .venv/bin/pip install . && {run} results"
    for name, line in {"bare machine": bare, "prepared machine": f"{run} again"}.items():
        settings = {"CHIRPCHECK_HOME": str(scratch / "home"), "PIP_NO_CACHE_DIR": "1"}
        show(name, *timed(["bash", "-c", line], scratch / "clone", **settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("results", nargs="?", type=lambda text: Path(text).resolve())
    subject.add_argument("--first-result", action="store_true")
    parser.add_argument("--pipeline", action="store_true", help="also time the commands that start Nextflow")
    parser.add_argument("--api", metavar="PYTHON", type=lambda text: Path(text).absolute())
    parser.add_argument("--only", default="", metavar="PATTERN", help="only the steps whose name matches")
    options = parser.parse_args()
    print("| Step | Clock, s | CPU, s | MB | Load |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.first_result:
            return first_result(scratch)
        measure(command_steps(options.results, scratch), scratch, options.only)
        if options.api:
            measure(api_steps(options.results, options.api), scratch, options.only)
        if options.pipeline:
            measure(pipeline_steps(options.results, scratch), scratch, options.only)
    if re.search(options.only, "estimate"):
        compare_estimate(options.results)


if __name__ == "__main__":
    main()
