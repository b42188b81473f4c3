"""The store at scale: build time and memory, `sql` and `why`, on synthetic records.

    python benchmarks/store.py [--recoveries 100000]

The records, plan and tables have the shape of a real campaign's, with four arms on shared data. The artifacts that
they name are not written, since neither RECORD nor these commands open them.
"""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

ARMS = ("control", "waveform=other", "psd=estimated", "sampler=loose")
PARAMETERS = [f"parameter_{index}" for index in range(20)]
BATCH = 50
WHEN = "2026-01-01T00:00:00Z"
BUILD = (
    "import sys, pathlib, chirpcheck.stages.record as record; root = pathlib.Path(sys.argv[1]); "
    "record.run(root, root.with_name('earlier'), root)"
)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def file(folder: str, key: str) -> dict[str, object]:
    suffix = "json" if folder == "measurements" else "parquet"
    return {"path": f"{folder}/{key}.{suffix}", "sha256": digest(folder, key), "bytes": 100_000}


def unit(arm: str, injection: int) -> dict:
    purposes = [("parameters", None), ("noise", "H1"), ("noise", "L1"), ("sampler", None), ("rank", None)]
    return {
        "arm": arm,
        "injection": injection,
        "repeat": 0,
        "selected": True,
        "truth": {name: int(digest(name, injection)[:13], 16) / 7e13 for name in PARAMETERS[:15]},
        "seeds": [
            {"purpose": purpose, "detector": detector, "seed": int(digest(purpose, detector, injection)[:15], 16)}
            for purpose, detector in purposes
        ],
        "data_key": digest("data", injection)[:24],
        "psd_key": digest("psd")[:24],
        "posterior_key": digest("posterior", arm, injection)[:24],
        "measurement_key": digest("measurement", arm, injection)[:24],
    }


def job(key: str, inputs: list, outputs: list) -> dict[str, object]:
    return {
        "key": key,
        "status": "done",
        "cpu_seconds": 2.0,
        "seeds": {"seed": 1},
        "inputs": inputs,
        "outputs": outputs,
    }


def write_task(root: Path, stage: str, jobs: list) -> None:
    task_id = digest(stage, jobs[0]["key"])[:32]
    facts = {"task_id": task_id, "stage": stage, "command": f"{stage}.py", "host": "node", "cpu_model": "synthetic"}
    costs = {"started": WHEN, "finished": WHEN, "cpu_seconds": 100.0, "peak_memory_bytes": 500_000_000}
    (root / "records" / f"{task_id}.json").write_text(json.dumps(facts | costs | {"jobs": jobs}))


def write_batch(root: Path, units: list[dict]) -> None:
    inject, recover, residual = {}, [], []
    for entry in units:
        observed = [file("data", entry["data_key"]), file("psds", entry["psd_key"])]
        posterior = file("posteriors", entry["posterior_key"])
        inject[entry["data_key"]] = job(entry["data_key"], [], observed)
        recover.append(job(entry["posterior_key"], observed, [posterior]))
        measurement = file("measurements", entry["measurement_key"])
        residual.append(job(entry["measurement_key"], [*observed, posterior], [measurement]))
    for stage, jobs in (("inject", list(inject.values())), ("recover", recover), ("residual", residual)):
        write_task(root, stage, jobs)


def write_tables(root: Path, injections: int) -> list[dict[str, object]]:
    units = f"unnest({list(ARMS)}) AS a(arm), range({injections}) AS i(injection), range(1) AS r(repeat)"
    named = f"unnest({PARAMETERS}) AS p(parameter)"
    figures = ", ".join(
        f"random() AS {name}" for name in ("truth", "median", "mean", "sd", "lower90", "upper90", "rank")
    )
    tables = {
        "recoveries": f"SELECT *, 'ok' AS status, 'fast' AS method, 1000 + random() AS ess FROM {units}",
        "estimates": f"SELECT *, {figures} FROM {units}, {named}",
        "residuals": f"SELECT *, 'power' AS statistic, random() AS value FROM {units}, "
        "unnest(['H1', 'L1']) AS d(detector), unnest(['20-40', '40-80', '80-160', '160-512', 'all']) AS b(band)",
        "bias": f"SELECT *, 'all' AS stratum, random() AS mean FROM unnest({list(ARMS)}) AS a(arm), {named}",
    }
    files = []
    for name, query in tables.items():
        path = root / "tables" / f"{name}.parquet"
        duckdb.sql(f"{query} ORDER BY 1, 2").write_parquet(str(path))
        files.append(
            {"path": f"tables/{path.name}", "sha256": hashlib.sha256(path.read_bytes()).hexdigest(), "bytes": 1}
        )
    return files


def write_campaign(root: Path, recoveries: int) -> None:
    for folder in ("inputs", "records", "tables"):
        (root / folder).mkdir(parents=True)
    injections = recoveries // len(ARMS)
    units = [unit(arm, injection) for injection in range(injections) for arm in ARMS]
    for start in range(0, len(units), BATCH):
        write_batch(root, units[start : start + BATCH])
    measurements = [file("measurements", entry["measurement_key"]) for entry in units]
    write_task(root, "summarise", [job("summarise", measurements, write_tables(root, injections))])
    plan = {
        "campaign": {"name": "synthetic"},
        "arms": [{"name": arm, "analysis": {}, "method": "fast"} for arm in ARMS],
    }
    plan |= {"units": units, "declared": {}, "source_files": {}, "lock_digest": "synthetic", "sample": None}
    (root / "inputs/plan.json").write_text(json.dumps(plan))
    (root / "inputs/campaign.yaml").write_text("name: synthetic\n")
    run = dict.fromkeys(("name", "session_id", "command", "profile", "nextflow_version"), "synthetic")
    earlier = root.with_name("earlier")
    earlier.mkdir()
    (earlier / "run.json").write_text(json.dumps(run | {"started": WHEN}))
    (earlier / "found.json").write_text("{}")
    kinds = {"data": "data_key", "psds": "psd_key", "posteriors": "posterior_key", "measurements": "measurement_key"}
    present = {str(file(folder, entry[key])["path"]) for entry in units for folder, key in kinds.items()}
    (earlier / "present.txt").write_text("\n".join(present))


def measure(*arguments: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of a new Python process."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recoveries", type=int, default=100_000)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        write_campaign(options.write, options.recoveries)
        return
    with tempfile.TemporaryDirectory() as scratch:
        root = f"{scratch}/results"
        # In a process of its own, since a child's peak memory starts from its parent's.
        measure(__file__, "--recoveries", str(options.recoveries), "--write", root)
        print("build: {:.1f} s, {:.1f} CPU s, {:.0f} MB".format(*measure("-c", BUILD, root)))
        print(f"store: {Path(root, 'provenance.duckdb').stat().st_size / 1e6:.0f} MB")
        for command, argument in (
            ("sql", "SELECT arm, avg(ess) FROM recoveries GROUP BY arm"),
            ("why", "control/7/0"),
            ("why", str(file("posteriors", unit("control", 7)["posterior_key"])["path"])),
            ("why", "bias/control/parameter_0"),
        ):
            wall, cpu, _ = zip(*(measure("-m", "chirpcheck", command, root, argument) for _ in range(5)), strict=True)
            print(f"{command} {argument}: {statistics.median(wall):.2f} s, {statistics.median(cpu):.2f} CPU s")


if __name__ == "__main__":
    main()
