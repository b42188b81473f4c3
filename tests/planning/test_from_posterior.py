import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chirpcheck.errors import InputError
from chirpcheck.physics.sites import sidereal_angle

PRECESSING = {"inject": {"waveform": "IMRPhenomPv2"}}


def truths(made):
    return pd.DataFrame(unit.truth for unit in made.units())


def test_draws_follow_pycbcs_posterior_of_gw150914(planned, shared):
    (path,) = (shared / "data/posteriors").glob("H1L1V1*")
    made = planned(injections={"from_posterior": path, "draws": 200}, **PRECESSING)
    drawn = truths(made)
    assert drawn.chirp_mass.median() == pytest.approx(30.87, abs=0.3)
    assert drawn.luminosity_distance.median() == pytest.approx(474, abs=30)
    assert drawn.geocent_time.between(1126259462.39, 1126259462.44).all()
    assert any("lacks phase, which" in note for note in made.plan.declared["notes"])
    assert truths(planned(injections={"from_posterior": path, "draws": 5}, **PRECESSING)).equals(drawn[:5])


def test_angles_that_a_gwtc1_file_lacks_are_drawn(planned, shared):
    injections = {
        "from_posterior": shared / "data/posteriors/GW170608_GWTC-1.hdf5",
        "label": "Overall_posterior",
        "draws": 200,
    }
    drawn = truths(planned(injections=injections, segment={"duration": 16}, **PRECESSING))
    assert drawn.chirp_mass.median() == pytest.approx(8.487, abs=0.01)
    for name, period in {"psi": np.pi, "phase": 2 * np.pi, "phi_12": 2 * np.pi, "phi_jl": 2 * np.pi}.items():
        assert stats.kstest(drawn[name] / period, "uniform").pvalue > 1e-3
    with pytest.raises(InputError, match=r"Set segment\.f_ref to 20"):
        planned(injections=injections, segment={"duration": 16, "f_ref": 50}, **PRECESSING)


def test_weights_count_and_another_day_keeps_the_sky_over_the_detectors(planned, tmp_path):
    fixed = {"mass_ratio": 0.5, "luminosity_distance": 900, "theta_jn": 1, "psi": 1, "phase": 1, "ra": 1, "dec": 1}
    table = pd.DataFrame(fixed | {"chirp_mass": [25.0, 30.0, 35.0], "weight": [0, 3, 1], "geocent_time": 1.2e9})
    table.to_parquet(tmp_path / "ours.parquet")
    drawn = truths(planned(injections={"from_posterior": "ours.parquet", "draws": 200}))
    assert set(drawn.chirp_mass.round(6)) == {30, 35}
    assert stats.binomtest(int((drawn.chirp_mass > 31).sum()), 200, 0.25).pvalue > 1e-3
    assert np.cos(drawn.ra[0] - sidereal_angle(drawn.geocent_time[0])) == pytest.approx(
        np.cos(1 - sidereal_angle(1.2e9))
    )
