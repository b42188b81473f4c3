import itertools
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from chirpcheck.artifacts.observation import Observation
from chirpcheck.artifacts.paths import data_path, psd_path
from chirpcheck.artifacts.plan import Plan
from chirpcheck.stages import inject, plan

PRIOR = """\
chirp_mass = Uniform(20, 40)
mass_ratio = Uniform(0.125, 1)
chi_1 = Uniform(-0.8, 0.8)
chi_2 = Uniform(-0.8, 0.8)
luminosity_distance = PowerLaw(2, 100, 4000)
theta_jn = Sine()
ra = Uniform(0, 2 * np.pi, boundary='periodic')
dec = Cosine()
psi = Uniform(0, np.pi, boundary='periodic')
phase = Uniform(0, 2 * np.pi, boundary='periodic')
"""
POINT = {
    **{"mass_1": 45, "mass_2": 20, "chi_1": 0.3, "chi_2": -0.1, "network_snr": 20},
    **{"theta_jn": 1.0, "psi": 1.1, "phase": 1.3, "ra": 1.375, "dec": -1.2},
}
SEGMENT = {"duration": 4, "sample_rate": 1024, "f_low": 20, "f_high": 512, "f_ref": 20, "trigger_time": 1126259462.4}


@dataclass
class Planned:
    plan: Plan
    root: Path

    @property
    def inputs(self):
        return self.root / "inputs"

    def arm(self, name="control"):
        return next(arm for arm in self.plan.arms if arm.name in (name, f"f={name}"))

    def units(self, name="control"):
        return [unit for unit in self.plan.units if unit.arm == self.arm(name).name]

    def truth(self, name="control"):
        return self.units(name)[0].truth

    def batches(self):
        return [json.loads(path.read_text()) for path in sorted(self.root.glob("batches/*/batch.json"))]

    def inject(self):
        for batch in sorted(self.root.glob("batches/*/inject.json")):
            inject.run(batch, self.root)
        return self

    def observation(self, name="control", index=0):
        unit = self.units(name)[index]
        return Observation.read(self.root / data_path(unit.data_key), self.root / psd_path(unit.psd_key))


@pytest.fixture
def write_campaign(tmp_path):
    """A small campaign with these changes. `levels` make up the factor f; None in `point` removes a parameter."""
    (tmp_path / "a.prior").write_text(PRIOR)

    def write(point=(), inject=(), recover=(), segment=(), levels=(), **top):
        point = {name: value for name, value in (POINT | dict(point)).items() if value is not None}
        campaign = {
            "name": "test",
            "seed": 1,
            "detectors": {name: {"asd": "aLIGO_O4_high_asd.txt"} for name in ("H1", "L1")},
            "segment": SEGMENT | dict(segment),
            "injections": {"points": [point]},
            "control": {
                "inject": {"waveform": "IMRPhenomXAS"} | dict(inject),
                "recover": {"waveform": "IMRPhenomXAS", "prior": "a.prior"} | dict(recover),
            },
            "factors": {"f": dict(levels)},
        }
        lines = [f"{key}: {json.dumps(value, default=str)}\n" for key, value in (campaign | top).items()]
        (tmp_path / "campaign.yaml").write_text("".join(lines))
        return tmp_path / "campaign.yaml"

    return write


@pytest.fixture
def planned(write_campaign, tmp_path):
    numbers = itertools.count()

    def make(path=None, existing=(), lock="lock", batch_size=None, workers=1, sample=None, **changes):
        root = tmp_path / f"root{next(numbers)}"
        path = path or write_campaign(**changes)
        return Planned(plan.run(path, None, set(existing), lock, root, batch_size, workers, sample), root)

    return make


@pytest.fixture
def o1_strain(shared):
    starts = (1126259446, 1128678884, 1135136334)
    folder = shared / "data" / "strain"
    return {name: [folder / f"{name[0]}-{name}_LOSC_4_V2-{start}-32.hdf5" for start in starts] for name in ("H1", "L1")}


@pytest.fixture
def nr_waveform(shared):
    return {"approximant": "NR_hdf5", "file": shared / "data" / "nr" / "q1.2_base_96_format2_DERIVED.h5"}


@pytest.fixture
def nr_point():
    return dict.fromkeys(("mass_1", "mass_2", "chi_1", "chi_2")) | {"total_mass": 100}
