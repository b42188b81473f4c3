import pickle
from pathlib import Path

import bilby
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chirpcheck.campaign.settings import Prior
from chirpcheck.errors import InputError
from chirpcheck.formats.priors.reader import load_prior, read_prior

TRIGGER = 1126259462.4


def prior_of(cosmology="Planck15", **changes):
    return load_prior(Prior(changes=changes), Path(), TRIGGER, cosmology)


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@pytest.mark.parametrize(
    ("name", "keys", "constraints", "fixed"),
    [
        ("4s", 16, 2, 0),
        ("GW150914-injection", 14, 0, 14),
        ("GW150914", 16, 2, 0),
        ("aligned_spins_bns_tides_on", 14, 2, 0),
        ("bbh_injection", 15, 0, 13),
        ("comoving_bbh", 15, 0, 5),
        ("precessing_spins", 14, 0, 0),
        ("precessing_spins_bbh", 16, 2, 0),
        ("prior_with_cosmo_params", 1, 0, 0),
        ("prior_with_function", 2, 0, 0),
    ],
)
def test_public_priors_are_read_as_bilby_reads_them(shared, name, keys, constraints, fixed):
    path = shared / "data/priors" / f"{name}.prior"
    ours, theirs = read_prior(path), bilby.core.prior.ConditionalPriorDict(filename=str(path))
    assert (len(ours), len(ours.constraint_keys), len(ours.fixed_keys)) == (keys, constraints, fixed)
    assert all(ours[name].peak == theirs[name].peak for name in ours.fixed_keys)
    names = ours.non_fixed_keys
    for quantile in (0.1, 0.5, 0.8):
        np.testing.assert_allclose(*(each.rescale(names, [quantile] * len(names)) for each in (ours, theirs)))


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('pathlib').Path('ran').touch()",
        "Uniform(minimum=0, maximum=[open('ran', 'w'), 1][1])",
        "Uniform(0, np.save('ran', 1))",
        'Uniform(0, 1, name=f\'{open("ran", "w")}\')',
        "Uniform(0, 1).__class__",
        "Uniform(0, (lambda: 1)())",
        "Uniform(0, [x for x in (1,)])",
        "ConditionalUniform(minimum=0, maximum=1, condition_func='os.system')",
        "my.module.Uniform(0, 1)",
        "FromFile('other.txt')",
        "0.5; import os",
        "0.5\nchi_2 = 0.1",
    ],
)
def test_a_prior_runs_no_code(tmp_path, monkeypatch, expression):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="chi_1"):
        prior_of(chi_1=expression)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("chirp_mas = Uniform(20, 40)", "line 2: unknown parameter 'chirp_mas'. Did you mean chirp_mass?"),
        ("chi_1 = uniform(-1, 1)", "Did you mean Uniform?"),
        ("chi_1 = Uniform(minimum=-1, maximun=1)", "maximun"),
        ("chi_1 = Uniform(0.5, -0.5)", "bilby cannot make this prior"),
        ("chi_1 = Uniform(-1, 1", "line 2: '\\(' was never closed"),
        ("chi_1 = 0,5", "decimal point"),
        ("chi_1: Uniform(-1, 1)", "line 2: this is not a prior"),
        ("mass_ratio = Uniform(1, 8)", "lighter mass over the heavier"),
        ("ra = Uniform(0, 360)", "radians"),
        ("dec = Sine()", "line 2: dec already has another prior"),
        ("mass_1 = 9 ** 9 ** 9 ** 9", "finite"),
        ("mass_1 = 'a' * 10 ** 10", "not a number"),
        ("chi_1 = AlignedSpin(num_interp=10 ** 10)", "at most"),
        ("chi_1 = " + "-" * 50 + "1", "nested"),
        ("chi_1 = " + "-" * 50_000 + "1", "nested"),
        ("chi_eff = Uniform(-1, 1)", "Constraint"),
        ("snr = Constraint(8, 20)", "Constraint on an unknown parameter"),
        ("recalib_H1_amplitude_0 = Gaussian(0, 0.1)", "marginalised"),
        ("mass_1 = 30\nmass_2 = 20\nchirp_mass = Uniform(10, 40)", "only 2 of them"),
        ("chi_1 = 0.1\ntilt_1 = Sine()", "only 1 of them"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_prior_is_refused_with_the_cause(tmp_path, line, message):
    (tmp_path / "a.prior").write_text(f"dec = Cosine()\n{line}")
    with pytest.raises(InputError, match=message):
        read_prior(tmp_path / "a.prior")


def test_a_prior_as_people_type_it(tmp_path):
    text = (
        "\ufeff  # masses\r\n  chirp_mass=Uniform(20,\r\n   40, unit='$M_{\\odot}$', latex_label='$\\xi$'),  # why\r\n"
    )
    (tmp_path / "a.prior").write_bytes(text.encode())
    assert read_prior(tmp_path / "a.prior")["chirp_mass"].rescale(0.25) == 25


def test_changes_replace_the_files_priors_and_leave_no_file(tmp_path):
    (tmp_path / "a.prior").write_text("chi_1 = Uniform(-0.8, 0.8)\nchi_2 = Uniform(-0.8, 0.8)")
    priors = load_prior(Prior(file="a.prior", changes={"chi_1": 0.25}), tmp_path, TRIGGER, "Planck15")
    assert (priors["chi_1"].peak, priors["chi_2"].maximum) == (0.25, 0.8)
    assert pickle.loads(pickle.dumps(priors)) == priors
    assert [path.name for path in tmp_path.iterdir()] == ["a.prior"]


@pytest.mark.parametrize(
    ("changes", "offset"),
    [
        ({}, 0.05),
        ({"geocent_time": 0.03}, 0.03),
        ({"geocent_time": "Uniform(-0.02, 0.06)"}, 0.04),
        ({"geocent_time": "Gaussian(0.01, 0.01)"}, 0.016745),
        ({"geocent_time": f"Uniform({TRIGGER} - 1, {TRIGGER} + 1)"}, 0.5),
    ],
)
def test_times_become_gps_times(changes, offset):
    assert prior_of(**changes)["geocent_time"].rescale(0.75) - TRIGGER == pytest.approx(offset, abs=1e-6)


def test_the_campaigns_cosmology_reaches_distance_priors_and_constraints():
    from astropy.cosmology import WMAP9

    distance = prior_of("WMAP9", luminosity_distance="UniformSourceFrame(100, 5000)")["luminosity_distance"]
    assert distance.cosmology == WMAP9
    priors = prior_of("WMAP9", mass_1="Uniform(20, 80)", mass_2=10, mass_1_source="Constraint(0, 30)")
    sample = {"mass_1": np.array([59.9, 60.1]), "luminosity_distance": np.full(2, WMAP9.luminosity_distance(1).value)}
    assert priors.evaluate_constraints(sample).tolist() == [1, 0]


def test_constraints_hold_on_masses_and_on_the_effective_spin():
    free = {"chirp_mass": "Uniform(20, 40)", "mass_ratio": "Uniform(0.2, 1)", "chi_1": "Uniform(-1, 1)", "chi_2": 0.2}
    priors = prior_of(**free, mass_1="Constraint(1, 50)", chi_eff="Constraint(-0.1, 0.3)")
    rng = np.random.default_rng(1)
    mc, q, chi = (rng.uniform(low, high, 500) for low, high in ((20, 40), (0.2, 1), (-1, 1)))
    chi_eff = (chi + 0.2 * q) / (1 + q)
    expected = (mc * (1 + q) ** 0.2 / q**0.6 < 50) & (chi_eff > -0.1) & (chi_eff < 0.3)
    found = priors.evaluate_constraints({"chirp_mass": mc, "mass_ratio": q, "chi_1": chi})
    assert 0 < expected.sum() < 500
    np.testing.assert_array_equal(found, expected)


def test_a_joint_prior(tmp_path):
    (tmp_path / "a.prior").write_text(
        "both = MultivariateGaussianDist(names=['chi_1', 'chi_2'], mus=[[0.1, -0.2]], sigmas=[[0.1, 0.1]])\n"
        "chi_1 = MultivariateGaussian(dist=both)\nchi_2 = MultivariateGaussian(dist=both)"
    )
    np.testing.assert_allclose(read_prior(tmp_path / "a.prior").rescale(["chi_1", "chi_2"], [0.5, 0.5]), [0.1, -0.2])


@given(low=st.floats(1, 100), factor=st.floats(1.1, 10), power=st.integers(1, 3))
def test_arithmetic_is_pythons(low, factor, power):
    prior = prior_of(mass_1=f"Uniform(-(-{low}), np.sqrt(4) * {low} * {factor} ** {power} + np.pi / 2)")["mass_1"]
    assert (prior.minimum, prior.maximum) == pytest.approx((low, 2 * low * factor**power + np.pi / 2))
