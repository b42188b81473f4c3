import numpy as np
import pytest

from chirpcheck.campaign.settings import Detector
from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.curves import detector_psd, read_psd
from chirpcheck.physics.shipped_curves import shipped_curve, shipped_curves

CHECKED = [
    ("AdV_psd.txt", "psd", None, None, 3000, 2.2832e-47),
    ("BW_1126259462.dat", "psd", None, 2, 2016, 8.2663e-47),
    ("GWTC1_GW150914_PSDs.dat", "psd", "H1", None, 8032, 7.3874e-47),
    ("GWTC1_GW150914_PSDs.dat", "psd", "L1", None, 8032, 1.1378e-46),
    ("aLIGO_O4_high_asd.txt", "asd", None, None, 2736, 3.9262e-24),
    ("aLIGO_ZERO_DET_high_P_psd.txt", "psd", None, None, 3000, 1.5909e-47),
    ("aligo_O4high.csv", "asd", None, None, 3578, 3.9262e-24),
    ("avirgo_O3actual.txt", "asd", None, None, 19981, 6.6620e-23),
    ("h1_psd.txt", "psd", None, None, 8192, 7.3874e-47),
    ("l1_psd.txt", "psd", None, None, 8192, 1.1378e-46),
    ("psd.xml.gz", "psd", "H1", None, 8193, 3.3630e-47),
    ("psd.xml.gz", "psd", "V1", None, 8193, 2.1602e-46),
]


@pytest.mark.parametrize(("name", "kind", "detector", "column", "rows", "value"), CHECKED)
def test_public_curves_give_their_checked_value_and_refuse_the_other_kind(
    shared, name, kind, detector, column, rows, value
):
    path = shared / "data/psd" / name
    curve = read_psd(path, kind, detector, column)
    assert len(curve.frequencies) == rows
    np.testing.assert_allclose(curve.on(np.array([100.0])) ** (0.5 if kind == "asd" else 1), value, rtol=5e-5)
    other = "psd" if kind == "asd" else "asd"
    with pytest.raises(InputError, match=f"Give it as `{kind}` in place of `{other}`"):
        read_psd(path, other, detector, column)


@pytest.mark.parametrize(
    ("name", "detector", "message"),
    [
        ("BW_1126259462.dat", "H1", "6 columns.*Give `column`"),
        ("GWTC1_GW150914_PSDs.dat", "V1", "curves for H1, L1"),
        ("psd.xml.gz", "K1", "H1, L1, V1, and none for K1"),
    ],
)
def test_no_column_is_guessed(shared, name, detector, message):
    with pytest.raises(InputError, match=message):
        read_psd(shared / "data/psd" / name, "psd", detector)


def test_a_band_may_end_in_the_last_bin_but_not_beyond(shared):
    curve = read_psd(shared / "data/psd/GWTC1_GW150914_PSDs.dat", "psd", "H1")
    assert curve.on(np.array([20, 1024.0]))[1] == curve.psd[-1]
    for band in ([20, 1025.0], [19.5, 512]):
        with pytest.raises(InputError, match=r"covers 20 to 1023\.88 Hz"):
            curve.on(np.array(band))


def test_filler_is_never_used_as_noise(shared):
    curve = read_psd(shared / "data/psd/h1_psd.txt", "psd")
    assert curve.on(np.array([16.0]))[0] == 5.167375e-43
    with pytest.raises(InputError, match=r"filler.* at 15\.95 Hz.*usable from 16 "):
        curve.on(np.array([15.95, 100]))


def test_a_lost_column_does_not_give_one_detector_the_others_curve(tmp_path):
    path = tmp_path / "psd.dat"
    path.write_text("# f H1 L1\n20 1e-46\n30 1e-46")
    with pytest.raises(InputError, match="a column is missing"):
        read_psd(path, "psd", "L1")


def test_rescaled_values_are_refused(tmp_path):
    path = tmp_path / "psd.dat"
    path.write_text("20 3.1\n30 0.2")
    with pytest.raises(InputError, match="not a strain noise curve"):
        read_psd(path, "psd")


def test_a_shipped_curve_equals_bilbys():
    from bilby.gw.detector import PowerSpectralDensity

    name, frequencies = "aLIGO_O4_high_asd.txt", np.arange(20, 1024, 0.25)
    ours = detector_psd("H1", Detector(asd=name), shipped_curve(name).parent, frequencies)
    np.testing.assert_allclose(ours, PowerSpectralDensity(asd_file=name).get_power_spectral_density_array(frequencies))
    assert shipped_curve("../README.md") is None
    assert "LIGO-P1200087-v18-AdV_DESIGN.txt" in shipped_curves()
