"""Priors that tie parameters to each other."""

import bilby
import numpy as np
import pytest
from scipy import stats

from chirpcheck.physics.priors import at_quantiles

REST = {
    "luminosity_distance": "PowerLaw(2, 100, 4000)",
    "theta_jn": "Sine()",
    "ra": 1,
    "dec": 0.5,
    "psi": 1,
    "phase": 1,
}
LIGHTER = "ConditionalUniform(minimum=20, maximum=60, condition_func=secondary_mass_condition_function)"


def drawn(planned, prior):
    units = planned(recover={"prior": prior}, injections={"from_prior": 200}).units()
    return {name: np.array([unit.truth[name] for unit in units]) for name in units[0].truth}


@pytest.mark.parametrize("heavier", ["Uniform(30, 60)", 45])
def test_a_conditional_prior_is_drawn_from(planned, heavier):
    truths = drawn(planned, REST | {"mass_1": heavier, "mass_2": LIGHTER})
    assert stats.kstest((truths["mass_2"] - 20) / (truths["mass_1"] - 20), "uniform").pvalue > 0.001
    assert stats.kstest((1 - np.cos(truths["theta_jn"])) / 2, "uniform").pvalue > 0.001


def test_a_joint_prior_is_drawn_from(planned, tmp_path):
    lines = [f"{name} = {value}" for name, value in (REST | {"mass_1": 40, "mass_2": 30}).items()]
    lines += [
        "both = MultivariateGaussianDist(names=['chi_1', 'chi_2'], mus=[[0.2, -0.2]],"
        " covs=[[[0.01, 0.008], [0.008, 0.01]]])",
        "chi_1 = MultivariateGaussian(dist=both)\nchi_2 = MultivariateGaussian(dist=both)",
    ]
    (tmp_path / "joint.prior").write_text("\n".join(lines))
    truths = drawn(planned, "joint.prior")
    assert (truths["chi_1"].mean(), truths["chi_2"].mean()) == pytest.approx((0.2, -0.2), abs=0.025)
    assert np.corrcoef(truths["chi_1"], truths["chi_2"])[0, 1] == pytest.approx(0.8, abs=0.09)


def test_each_parameter_of_bilbys_own_dictionary_gets_its_own_values():
    priors = bilby.gw.prior.BBHPriorDict({"chirp_mass": bilby.prior.Uniform(20, 40), "psi": bilby.prior.Uniform(0, 2)})
    values = at_quantiles(priors, ["psi", "chirp_mass"], np.array([[0.5, 0.25], [1, 0]]))
    assert {name: list(column) for name, column in values.items()} == {"chirp_mass": [25, 20], "psi": [1, 2]}
