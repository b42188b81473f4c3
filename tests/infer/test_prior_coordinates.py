"""Recoveries under priors that were recast, against the same priors stated directly."""

import numpy as np
import pytest

from chirpcheck.physics.sites import SITES

MASSES = {"chirp_mass": "Constraint(1, 100)", "mass_1": "Uniform(20, 55)", "mass_2": "Uniform(20, 55)"}


def assert_factor(first, second, expected):
    errors = [each.diagnostics.log_bayes_factor_error for each in (first, second)]
    assert [(each.diagnostics.status, each.diagnostics.method) for each in (first, second)] == 2 * [("ok", "fast")]
    difference = first.diagnostics.log_bayes_factor - second.diagnostics.log_bayes_factor
    assert difference == pytest.approx(expected, abs=4 * np.hypot(*errors))


def test_unordered_masses_have_the_evidence_of_ordered_ones(event):
    unordered, ordered = (event(prior=MASSES | {"mass_ratio": "Constraint(0, 1)"}) for _ in range(2))
    del unordered.analysis.recover.prior.changes["mass_ratio"]
    folded = unordered.recover()
    assert (folded.samples["mass_1"] >= folded.samples["mass_2"]).all()
    assert_factor(folded, ordered.recover(), 0.0)


def test_a_window_at_a_detector_raises_the_evidence_by_its_narrowness(event):
    wide = event()
    ra, dec, time = (wide.truth[name] for name in ("ra", "dec", "geocent_time"))
    delay = SITES["L1"].bilby.time_delay_from_geocenter(ra, dec, time)
    narrow = event(prior={"L1_time": f"Uniform({delay - 0.02}, {delay + 0.02})"})
    assert_factor(narrow.recover(), wide.recover(), np.log(0.2 / 0.04))
