"""A report that cannot be drawn would cost a campaign its last stage, so no posterior may break a figure."""

import io

import numpy as np
import pytest

from chirpcheck import api
from chirpcheck.errors import InputError
from chirpcheck.report.figures.kinds import KINDS
from chirpcheck.report.latex.tables import TABLES

NAMES = ["chirp_mass", "ra", "dec", "phase", "geocent_time", "theta_jn", "x$y", "_a very long name " * 4]
SHAPES = (
    lambda rng, size: rng.normal(size=size),
    lambda rng, size: rng.standard_cauchy(size),
    lambda rng, size: rng.integers(2, size=size).astype(float),
    lambda rng, size: np.linspace(0, 1, size),
    lambda rng, size: (np.arange(size) == 0).astype(float),
    lambda rng, size: np.zeros(size),
)


def odd_recovery(rng, names):
    size, truth = rng.choice([3, 25, 300]), {name: 1126259462.4 if name == "geocent_time" else 1.0 for name in NAMES}
    columns = {name: truth[name] + 10 ** rng.uniform(-6, 1) * rng.choice(SHAPES)(rng, size) for name in names}
    columns |= {"dec": np.arcsin(np.sin(columns["dec"]))} if "dec" in columns else {}
    columns[names[0]] = columns[names[0]] + 1e-3 * rng.normal(size=size)
    return api.Recovery(truth, columns | {"weight": rng.uniform(size=size) ** rng.choice([0, 1, 300])})


def check(seed, folder, figures):
    rng = np.random.default_rng(seed)
    names, count = list(rng.choice(NAMES, rng.integers(1, 7), replace=False)), rng.integers(1, 4)
    ensemble = rng.choice(["fixed truth", "zero noise"])
    arms = {
        "control": api.ExternalArm([odd_recovery(rng, names) for _ in range(count)], ensemble),
        "other": api.ExternalArm([odd_recovery(rng, names[-3:]) for _ in range(count)], ensemble, "control"),
    }
    results = api.judge(arms, folder, report=False)
    results.show()
    for name in figures:
        try:
            results.plot(name).savefig(io.BytesIO(), format="svg")
        except InputError as error:
            assert "has no figure" in error.reason
    for name in TABLES:
        try:
            assert "nan" not in results.latex(name)
        except InputError as error:
            assert "has no table" in error.reason


@pytest.mark.parametrize("seed", range(4))
def test_odd_posteriors_are_drawn(seed, tmp_path):
    check(seed, tmp_path, ("corner", "violins", "sky"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4, 40))
def test_odd_posteriors_break_no_figure(seed, tmp_path):
    check(seed, tmp_path, KINDS)
