import runpy
from types import SimpleNamespace

import pytest

from chirpcheck.stages import report, summarise

NAME = """</title><script>document.title='ran'</script><img src=x> "q" 'q' $(touch ran) {{ 7 * 7 }} $\\frac$"""
LEVEL = """<b id"made">$\\x$ & "up\""""
FACTOR = "@SUM(A1)"


@pytest.fixture(scope="session")
def synthetic(repository):
    return SimpleNamespace(**runpy.run_path(str(repository / "benchmarks/report.py")))


@pytest.fixture(scope="session")
def reported(synthetic, tmp_path_factory):
    """Plans a campaign, gives it synthetic measurements, and runs the real SUMMARISE and REPORT."""

    def run(settings, failed=()):
        root = tmp_path_factory.mktemp("report")
        plan = synthetic.measured_folder(root, settings, failed)
        summarise.run(root)
        synthetic.write_shown_posteriors(root, plan)
        report.run(root)
        return root

    return run


@pytest.fixture(scope="session")
def hostile(synthetic, reported):
    """A campaign with every kind of figure, a planted bias, a failed recovery, and names that look like code."""
    gain, quiet = {"calibration": {"amplitude": 1.2}}, {"noise": "zero"}
    factors = {
        FACTOR: {LEVEL: {"inject": gain}},
        "noise": {"zero": {"inject": quiet}, "zero gain": {"inject": quiet | gain}},
        "sampler": {"reseeded " + "long " * 30 + "end": {"recover": {"sampler": {"seed": 1}}}},
    }
    root = reported(synthetic.campaign(NAME, 24, factors), failed=[3])
    return SimpleNamespace(root=root, name=NAME, arm=f"{FACTOR}={LEVEL}")
