"""COMPILE: one small recovery, so that numba has the machine code that a campaign's will need."""

import json
import shutil
from pathlib import Path

from chirpcheck.artifacts.paths import BATCHES
from chirpcheck.stages import inject, plan, recover

BINARY = {"chirp_mass": 30, "mass_ratio": 0.5, "chi_1": 0, "chi_2": 0, "network_snr": 12, "geocent_time": 0}
ANGLES = {"ra": 1.9, "dec": -1.2, "theta_jn": 1.0, "psi": 1.0, "phase": 2.0}
PRIOR = {
    "chi_1": 0,
    "chi_2": 0,
    "chirp_mass": "Uniform(25, 35)",
    "mass_ratio": "Uniform(0.3, 1)",
    "luminosity_distance": "PowerLaw(2, 200, 9000)",
    "geocent_time": "Uniform(-0.1, 0.1)",
    "ra": "Uniform(0, 2 * np.pi, boundary='periodic')",
    "dec": "Cosine()",
    "theta_jn": "Sine()",
    "psi": "Uniform(0, np.pi, boundary='periodic')",
    "phase": "Uniform(0, 2 * np.pi, boundary='periodic')",
}
CAMPAIGN = {
    "name": "warm-up",
    "seed": 0,
    "detectors": {name: {"asd": "aLIGO_O4_high_asd.txt"} for name in ("H1", "L1")},
    "segment": {"duration": 4, "sample_rate": 512, "f_low": 20, "f_high": 250, "f_ref": 20, "trigger_time": 1126259462},
    "injections": {"points": [BINARY | ANGLES]},
    "control": {
        "inject": {"waveform": "IMRPhenomXHM"},
        "recover": {"waveform": "IMRPhenomXHM", "prior": PRIOR, "sampler": {"ess": 100}},
    },
}


def run(root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    (root / "campaign.yaml").write_text(json.dumps(CAMPAIGN))
    plan.run(root / "campaign.yaml", None, set(), "", root)
    for batch in (root / BATCHES).iterdir():
        inject.run(batch / "inject.json", root)
        recover.run(batch / "recover.json", root)
    shutil.rmtree(root)
