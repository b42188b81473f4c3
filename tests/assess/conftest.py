import importlib.util
import json
import shutil
import sys

import pytest
from ruamel.yaml import YAML

from chirpcheck.assess.assessment import assess
from chirpcheck.assess.design import Design
from chirpcheck.campaign.model import Tolerance
from chirpcheck.stages import inject, plan, recover, residual, summarise

POINT = {"chirp_mass": 25, "mass_ratio": 0.4, "chi_1": -0.4, "chi_2": 0, "theta_jn": 0.6, "psi": 1.1, "phase": 1.3}
POINT |= {"ra": 1.375, "dec": -1.2108, "network_snr": 100}


def benchmark(repository, name):
    spec = importlib.util.spec_from_file_location(name, repository / f"benchmarks/{name}.py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def analytic(repository):
    """The benchmarks' campaigns with closed-form posteriors."""
    return benchmark(repository, "analytic")


@pytest.fixture(scope="session")
def planted(repository):
    """Those with whole distributions, and an error in them."""
    return benchmark(repository, "planted")


@pytest.fixture(scope="session")
def assessed():
    def run(*frames, claim=None, **tolerance):
        design = Design("test", tuple(frame.design for frame in frames), Tolerance(**tolerance), claim or {})
        return assess(design, frames)

    return run


@pytest.fixture(scope="session")
def planned(repository, tmp_path_factory):
    """Plans a zero-noise campaign of one loud binary, with the given keys in place of its own."""
    examples = repository / "examples/diagnosis"

    def run(point=None, **keys):
        folder = tmp_path_factory.mktemp("campaign [1]")
        for name in ("aligned.prior", "wide_envelope.txt"):
            shutil.copy(examples / name, folder)
        campaign = YAML(typ="safe").load(examples / "waveform.yaml")
        for detector in campaign["detectors"].values():
            detector["envelope"] = "wide_envelope.txt"
        campaign |= {"injections": {"points": [POINT | (point or {})]}, "factors": {}} | keys
        (folder / "campaign.yaml").write_text(json.dumps(campaign))
        return plan.run(folder / "campaign.yaml", None, set(), "lock", folder / "results"), folder / "results"

    return run


@pytest.fixture(scope="session")
def run_stages():
    def run(root):
        for batch in sorted((root / "batches").iterdir()):
            for name, stage in (("inject", inject), ("recover", recover), ("residual", residual)):
                stage.run(batch / f"{name}.json", root)
        summarise.run(root)
        return root

    return run


@pytest.fixture(scope="session")
def zero_noise_results(planned, run_stages):
    """Three real recoveries: closure, a 5% gain and another family."""
    factors = {
        "calibration": {"gain": {"inject": {"calibration": {"amplitude": 1.05}}}},
        "waveform": {"[red]other": {"inject": {"waveform": "IMRPhenomD"}}},
    }
    control = {
        "inject": {"waveform": "IMRPhenomXAS", "noise": "zero"},
        "recover": {"waveform": "IMRPhenomXAS", "prior": "aligned.prior", "sampler": {"ess": 2000}},
    }
    return run_stages(planned(name="<b>[bold]$(id)\x1b[2J", control=control, factors=factors)[1])
