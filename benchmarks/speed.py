"""CPU time of a recovery, beside the fastest peer's.

    python benchmarks/speed.py A --peer PYTHON     # or B; PYTHON has cogwheel-pe 1.6.0
    python benchmarks/speed.py variants             # or network

Ours is the CPU time of a whole `chirpcheck run`, with Nextflow, imports and the exact check, over its repeats. The
peer's is its set-up and sampling for one event, without imports. The problems and the peer's script are in ../shared.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import duckdb
from ruamel.yaml import YAML

SHARED = Path(__file__).resolve().parents[2] / "shared"
REPEATS = {"A": 40, "B": 6}
PEER_SETTINGS = {"A": ("--live", "200"), "B": ("--live", "300")}
VARIANT_REPEATS = 8


def chirp_mass(value: float, low: float, high: float) -> dict[str, Any]:
    scale = value / 28.1
    return {
        "inject": {"parameters": {"mass_1": 36 * scale, "mass_2": 29 * scale}},
        "recover": {"prior": {"chirp_mass": f"bilby.gw.prior.UniformInComponentsChirpMass({low}, {high})"}},
    }


LEVELS = {
    "snr_8": {"inject": {"parameters": {"network_snr": 8}}},
    "snr_100": {"inject": {"parameters": {"network_snr": 100}}},
    "chirp_mass_10": chirp_mass(10, 8.6, 14) | {"segment": {"duration": 8}},
    "chirp_mass_80": chirp_mass(80, 50, 120),
    "calibration": {"inject": {"calibration": "drawn"}, "recover": {"calibration": "marginalised"}},
    "student_t": {"recover": {"psd": {"estimate": "mean", "segments": 4, "marginalise": True}}},
    "higher_modes": {"inject": {"waveform": "IMRPhenomXHM"}, "recover": {"waveform": "IMRPhenomXHM"}},
}
NEUTRON_STARS = {
    "segment": {"duration": 128, "sample_rate": 2048, "f_low": 24, "f_high": 1024},
    "inject": {
        "waveform": "IMRPhenomXAS_NRTidalv3",
        "parameters": {"mass_1": 1.5, "mass_2": 1.27, "chi_1": 0.02, "chi_2": -0.01, "network_snr": 30}
        | {"lambda_1": 300, "lambda_2": 700},
    },
    "recover": {
        "waveform": "IMRPhenomXAS_NRTidalv3",
        "prior": {"chirp_mass": "Uniform(1.18, 1.22)", "mass_ratio": "Uniform(0.5, 1)"}
        | dict.fromkeys(("chi_1", "chi_2"), "Uniform(-0.05, 0.05)")
        | dict.fromkeys(("lambda_1", "lambda_2"), "Uniform(0, 5000)")
        | {"luminosity_distance": "PowerLaw(2, 10, 500)"},
    },
}


def problem(name: str) -> dict[str, Any]:
    return YAML(typ="safe").load(SHARED / "campaigns" / f"problem_{name.lower()}.yaml")


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(campaign: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(SHARED / "campaigns", folder / "campaigns", copy_function=shutil.copyfile)
        (folder / "campaigns").chmod(0o700)
        (folder / "data").symlink_to(SHARED / "data")
        path = folder / "campaigns" / "timed.yaml"
        path.write_text(json.dumps(campaign, indent=1))
        cpu, clock = children_cpu_seconds(), time.monotonic()
        command = [sys.executable, "-m", "chirpcheck", "run", str(path), "--outdir", str(folder / "results")]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        figures = {"cpu_seconds": children_cpu_seconds() - cpu, "wall_seconds": time.monotonic() - clock}
        tasks = [json.loads(record.read_text()) for record in (folder / "results" / "records").glob("*.json")]
        with duckdb.connect(folder / "results" / "provenance.duckdb", read_only=True) as store:
            arms = store.sql(
                "SELECT arm, median(cpu_seconds), max(cpu_seconds), min(ess), min(exact_efficiency),"
                " count(*) FILTER (status = 'ok') FROM recoveries GROUP BY arm ORDER BY arm"
            ).fetchall()
    for arm in arms:
        print("{:28} median {:5.2f} s, most {:5.2f} s; least ess {:.0f}, efficiency {:.2f}; {} ok".format(*arm))
    for stage in sorted({task["stage"] for task in tasks}):
        figures[stage] = sum(task["cpu_seconds"] for task in tasks if task["stage"] == stage)
    figures["peak_task_mb"] = max(task["peak_memory_bytes"] for task in tasks) / 1e6
    print({name: round(value, 1) for name, value in figures.items()}, flush=True)
    return figures


def peer_seconds(name: str, python: str, seed: int) -> float:
    command = [python, str(SHARED / "peers" / "cogwheel_cost.py"), name, "--seed", str(seed), *PEER_SETTINGS[name]]
    # Our tasks choose their own BLAS kernels, so the peer must be as free.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    line = subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stdout
    print(line.strip(), flush=True)
    return json.loads(line)["cpu_seconds"]


def variants() -> None:
    base = problem("A") | {"repeats": VARIANT_REPEATS}
    for name, detector in base["detectors"].items():
        detector["envelope"] = f"../data/calibration/GW150914_{name}_CalEnv.txt"
    run(base | {"factors": {"case": LEVELS}})


def network() -> None:
    """Problem A, then a pair of neutron stars, in three detectors."""
    base = problem("A")
    base["detectors"]["V1"] = {"psd": "../data/psd/AdV_psd.txt"}
    run(base | {"repeats": VARIANT_REPEATS})
    control = {part: base["control"][part] | NEUTRON_STARS[part] for part in ("inject", "recover")}
    control["recover"]["prior"] = {"file": "aligned.prior"} | control["recover"]["prior"]
    point = base["injections"]["points"][0] | control["inject"].pop("parameters")
    segment = base["segment"] | NEUTRON_STARS["segment"]
    run(base | {"repeats": 2, "segment": segment, "control": control, "injections": {"points": [point]}})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=[*REPEATS, "variants", "network"])
    parser.add_argument("--peer", help="a Python that has cogwheel")
    parser.add_argument("--peer-seeds", type=int, default=3)
    options = parser.parse_args()
    print("Warming the caches:")
    run(problem("A"))
    if options.what not in REPEATS:
        {"variants": variants, "network": network}[options.what]()
        return
    ours = run(problem(options.what) | {"repeats": REPEATS[options.what]})["cpu_seconds"] / REPEATS[options.what]
    print(f"chirpcheck: {ours:.2f} CPU s a recovery")
    if options.peer:
        seeds = range(1, options.peer_seeds + 1)
        peer = statistics.median(peer_seconds(options.what, options.peer, seed) for seed in seeds)
        print(f"cogwheel: {peer:.1f} CPU s; ratio {ours / peer:.3f}")


if __name__ == "__main__":
    main()
