"""A blind trial of diagnosis: random campaigns with one planted cause or none, through the real stages.

Each has two arms beside its control, with names that tell nothing. At most one is faulty, and the other changes
something that does not matter. A diagnosis is right if it names the faulty arm and its cause, and nothing else.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from chirpcheck.artifacts.summary import read_summary
from chirpcheck.stages import inject, plan, recover, residual, summarise

EXAMPLES = Path(__file__).parents[1] / "examples/diagnosis"
CAUSES = ("waveform", "calibration", "narrow", "sampler", "edge", "physics", "clean", "clean")
REPEATS = {"narrow": 10, "sampler": 3, "clean": 3}
HASTY = {"name": "dynesty", "nlive": 50, "walks": 2}
HARMLESS = (
    {"inject": {"calibration": {"amplitude": 1.002}}},
    {"recover": {"sampler": {"seed": 1}}},
    {"recover": {"prior": {"chirp_mass": "Uniform(18, 45)"}}},
    {"inject": {"waveform": {"approximant": "IMRPhenomXHM", "modes": [[2, 2]]}}},
)


def binary(rng: np.random.Generator, cause: str) -> dict[str, float]:
    ranges = {"chirp_mass": (24, 34), "mass_ratio": (0.25, 0.5), "chi_1": (-0.5, 0.5), "theta_jn": (0.5, 1.2)}
    ranges |= {"psi": (0, np.pi), "phase": (0, 2 * np.pi), "ra": (0, 2 * np.pi), "dec": (-1.2, 1.2)}
    ranges["network_snr"] = (25, 40) if cause == "narrow" else (80, 130)
    return {name: round(rng.uniform(*ends), 3) for name, ends in ranges.items()} | {"chi_2": 0}


def fault(rng: np.random.Generator, cause: str, point: dict[str, float]) -> dict:
    mass, ratio = point["chirp_mass"], point["mass_ratio"]
    choices = {
        "waveform": [{"inject": {"waveform": name}} for name in ("IMRPhenomD", "SEOBNRv4", "IMRPhenomXHM")],
        "calibration": [{"inject": {"calibration": error}} for error in ("drawn", {"amplitude": 1.3})],
        "narrow": [{"recover": {"psd": {"estimate": "mean", "segments": count}}} for count in (3, 4)],
        "sampler": [{"recover": {"sampler": HASTY, "method": "general", "refine": False}}],
        "edge": [
            {"recover": {"prior": prior}}
            for prior in ({"mass_ratio": f"Uniform({ratio}, 1)"}, {"chirp_mass": f"Uniform(20, {mass})"})
        ],
        "physics": [{"inject": {"waveform": {"approximant": "IMRPhenomXHM", "modes": [[2, 2], [4, 4]]}}}],
    }[cause]
    return choices[rng.integers(len(choices))]


def campaign(rng: np.random.Generator) -> tuple[dict, str, str]:
    """The campaign, its cause, and the arm that has it."""
    cause = CAUSES[rng.integers(len(CAUSES))]
    point, names = binary(rng, cause), rng.permutation(["a", "b"]).tolist()
    harmless, second = (HARMLESS[index] for index in rng.permutation(len(HARMLESS))[:2])
    levels = dict(zip(names, [second if cause == "clean" else fault(rng, cause, point), harmless], strict=True))
    is_noisy = cause in REPEATS and (cause != "clean" or rng.random() < 0.5)
    settings = YAML(typ="safe").load(EXAMPLES / "calibration.yaml")
    settings |= {"seed": int(rng.integers(2**31)), "injections": {"points": [point]}}
    settings |= {"repeats": REPEATS[cause] if is_noisy else 1, "factors": {"change": dict(sorted(levels.items()))}}
    settings["control"] = {
        "inject": {"waveform": "IMRPhenomXAS", "noise": "gaussian" if is_noisy else "zero"},
        "recover": {"waveform": "IMRPhenomXAS", "prior": "aligned.prior", "sampler": {"ess": 300} if is_noisy else {}},
    }
    return settings | {"tolerance": {"bias_sigma": 0.5 if cause == "physics" else 0.25}}, cause, f"change={names[0]}"


def run(settings: dict, folder: Path) -> dict:
    """A campaign that is finished in `folder` is not run again."""
    root = folder / "results"
    if not (root / "summary.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("aligned.prior", "wide_envelope.txt"):
            shutil.copy(EXAMPLES / name, folder)
        (folder / "campaign.yaml").write_text(json.dumps(settings, indent=1))
        plan.run(folder / "campaign.yaml", None, set(), "", root)
        for batch in sorted((root / "batches").iterdir()):
            for name, stage in (("inject", inject), ("recover", recover), ("residual", residual)):
                stage.run(batch / f"{name}.json", root)
        summarise.run(root)
    return read_summary(root)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--campaigns", type=int, default=24)
    parser.add_argument("--seed", type=int, default=1)
    given, rows = parser.parse_args(), []
    for index in range(given.campaigns):
        settings, cause, arm = campaign(np.random.default_rng([given.seed, index]))
        diagnoses = run(settings, given.folder / f"{given.seed}-{index}")["diagnoses"]
        named = [row["code"] if row["arm"] == arm else f"{row['code']} in the harmless arm" for row in diagnoses]
        rows.append((cause, " + ".join(named) or "clean"))
        print(index, *rows[-1], flush=True)
    table = pd.DataFrame(rows, columns=["planted", "diagnosed"])
    print(pd.crosstab(table.planted, table.diagnosed).to_string())
    print(f"{(table.planted == table.diagnosed).sum()} of {len(table)} are right.")
