import bilby
import numpy as np
import pandas as pd
import pytest

from chirpcheck import api
from chirpcheck.errors import InputError
from chirpcheck.formats.injections.reader import read_injection_table

POINT = {"chirp_mass": 30.0, "mass_ratio": 0.8, "luminosity_distance": 900.0, "theta_jn": 1.0, "phase": 0.5}
POINT |= {"ra": 1.0, "dec": 0.3, "psi": 0.2, "geocent_time": 0.0}
PRECESSING = {"a_1": 0.3, "a_2": 0.6, "tilt_1": 1.0, "tilt_2": 2.0, "phi_12": 1.0, "phi_jl": 2.0}


def saved(folder, ending, truth, **changes):
    """As bilby leaves a result: the truth and the samples with all that it derives from them."""
    bilby.core.utils.random.seed(1)
    priors = bilby.gw.prior.BBHPriorDict(aligned_spin="chi_1" in truth)
    priors.update(changes | {"geocent_time": 0.0})
    priors.convert_floats_to_delta_functions()
    derive = bilby.gw.conversion.generate_all_bbh_parameters
    truth = derive(truth) | ({"tilt_1": np.nan, "spin_1z": np.nan, "chi_eff": np.nan} if "chi_1" in truth else {})
    bilby.core.result.Result(
        label="a",
        outdir=str(folder),
        priors=priors,
        posterior=derive(pd.DataFrame(priors.sample(100))),
        injection_parameters=truth,
        search_parameter_keys=priors.non_fixed_keys,
        meta_data={"likelihood": {"waveform_arguments": {"reference_frequency": 25.0}}},
    ).save_to_file(extension=ending)
    return folder / f"a_result.{ending}"


@pytest.mark.parametrize("ending", ["json", "hdf5"])
def test_a_constraint_beside_a_fixed_spin_bounds_the_prior(tmp_path, ending):
    recovery = api.Recovery.from_bilby(saved(tmp_path, ending, POINT | PRECESSING, a_1=0.3))
    assert 95 < recovery.prior["mass_1"].max() <= 100  # bilby's default Constraint
    assert recovery.truth["chi_1"] == pytest.approx(0.3 * np.cos(1))


def test_what_bilby_derives_from_a_spin_of_zero_is_judged(tmp_path):
    recovery = api.Recovery.from_bilby(saved(tmp_path, "hdf5", POINT | {"chi_1": 0.0, "chi_2": 0.45}))
    assert recovery.truth["chi_eff"] == pytest.approx(0.2)
    assert np.isfinite(list(recovery.truth.values())).all()
    assert {"chi_1", "chi_2"} <= set(recovery.sampled)


@pytest.mark.parametrize("ending", ["json", "hdf5"])
def test_a_results_injection_is_a_table_at_the_analysis_own_frequency(tmp_path, ending):
    path = saved(tmp_path, ending, POINT | PRECESSING)
    (row,) = read_injection_table(path, f_ref=25).rows
    assert {name: row[name] for name in POINT | PRECESSING} == pytest.approx(POINT | PRECESSING)
    with pytest.raises(InputError, match=r"Set segment\.f_ref to 25"):
        read_injection_table(path, f_ref=50)
    (row,) = read_injection_table(saved(tmp_path / "b", ending, POINT | {"chi_1": 0.0, "chi_2": 0.45})).rows
    assert (row["a_1"], row["a_2"], row["tilt_2"]) == (0, 0.45, 0)
