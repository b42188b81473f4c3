"""The SQL of `verify` against SUMMARISE, on a campaign with strata, clusters, selection and failures."""

import importlib.util
import sys

import duckdb
import numpy as np
import pytest

from chirpcheck.assess.assessment import assess
from chirpcheck.assess.design import Design
from chirpcheck.store.database.connection import run_script


@pytest.fixture(scope="module")
def tables(repository, tmp_path_factory):
    spec = importlib.util.spec_from_file_location("analytic", repository / "benchmarks/analytic.py")
    analytic = sys.modules["analytic"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(analytic)
    frames = analytic.null_campaign(np.random.default_rng(1), 60, bias=1.0, failed=(3, 17))
    root = tmp_path_factory.mktemp("tables")
    assess(Design("test", tuple(frame.design for frame in frames)), frames).write_tables(root)
    return sorted((root / "tables").glob("*.parquet"))


def findings(tables, damage=None):
    with duckdb.connect() as store:
        for path in tables:
            store.execute(f"CREATE TABLE {path.stem} AS FROM '{path}'")
        store.execute("CREATE TABLE settings AS SELECT 'campaign.tolerance.false_alarm' AS key, '0.05' AS value")
        assert not damage or store.execute(f"UPDATE {damage}").fetchall() == [(1,)]
        found = []
        for script in ("checks/figures.sql", "checks/verdicts.sql"):
            run_script(store, script)
            found += [row[:2] for row in store.fetchall()]
        return found


def test_right_figures_raise_no_alarm(tables):
    assert findings(tables) == []


@pytest.mark.parametrize(
    ("table", "change", "arm", "stratum", "figure"),
    [
        ("bias", "se = se * 1.001", "repeated", "all", "se"),
        ("bias", "mean = mean + 1e-4", "selected", "snr=high", "mean"),
        ("bias", "z_se = z_se * 1.001", "fixed", "injection=2", "z_se"),
        ("contrasts", "z_mean = -z_mean", "other", "true_spin=low", "z_mean"),
        ("closure_contrasts", "se = NULL", "fixed other", "all", "se"),
    ],
)
def test_a_wrong_figure_is_named(tables, table, change, arm, stratum, figure):
    damage = f"{table} SET {change} WHERE parameter = 'chirp_mass' AND arm = '{arm}' AND stratum = '{stratum}'"
    assert findings(tables, damage) == [(f"{table}/{arm}/chirp_mass/{stratum}".removesuffix("/all"), figure)]


def test_a_wrong_count_in_a_stratum_is_named(tables):
    cell = "parameter = 'chi_eff' AND arm = 'other' AND stratum = 'mass=low' AND level = 0.5"
    found = findings(tables, f"coverage SET covered = covered + 1 WHERE {cell}")
    assert found == [("coverage/other/chi_eff/0.5/mass=low", "covered")]


@pytest.mark.parametrize(
    ("change", "figure"),
    [
        ("verdict = 'inconclusive'", "verdict"),
        ("verdict = 'pass', p_adjusted = 1", "verdict"),
        ("estimate = 0.1", "estimate"),
        ("p_adjusted = p_value / 2", "p_adjusted"),
    ],
)
def test_a_fail_cannot_be_hidden(tables, change, figure):
    cell = "arm = 'control' AND test = 'bias' AND parameter = 'chirp_mass' AND stratum = 'all' AND verdict = 'fail'"
    assert findings(tables, f"verdicts SET {change} WHERE {cell}") == [("verdicts/control/bias/chirp_mass", figure)]
