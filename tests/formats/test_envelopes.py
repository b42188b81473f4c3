import numpy as np
import pytest
from bilby.gw.detector.calibration import CubicSpline
from bilby.gw.prior import CalibrationPriorDict

from chirpcheck.campaign.settings import Detector
from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.envelopes import read_envelope, spline_prior


@pytest.mark.parametrize(
    ("pattern", "rows", "magnitude"),
    [
        ("*LHO*", 128, (0.9943, 1.0018, 1.0095)),
        ("*LLO*", 128, (0.9919, 1.0018, 1.0113)),
        ("GW150914_H1*", 8033, (0.9808, 1.0020, 1.0231)),
        ("GW150914_L1*", 8033, (0.9456, 0.9973, 1.0489)),
        ("V_O3a*", 101, (0.95, 1, 1.05)),
    ],
)
@pytest.mark.parametrize("corrects", ["data", "template"])
def test_public_envelopes_give_their_checked_value_and_bilbys_prior(shared, pattern, rows, magnitude, corrects):
    (path,) = (shared / "data/calibration").glob(pattern)
    envelope = read_envelope(path)
    assert len(envelope.frequencies) == rows
    assert [np.interp(100, envelope.frequencies, row) for row in envelope.magnitude] == pytest.approx(
        magnitude, abs=6e-5
    )
    ours = envelope.spline_prior(corrects, 20, 512, 5)
    theirs = CalibrationPriorDict.from_envelope_file(str(path), 20, 512, 5, "H1", correction_type=corrects)
    for part in ("amplitude", "phase"):
        nodes = [theirs[f"recalib_H1_{part}_{node}"] for node in range(5)]
        np.testing.assert_allclose(getattr(ours, f"{part}_sd"), [node.sigma for node in nodes])
        np.testing.assert_allclose(getattr(ours, f"{part}_mean"), [node.mu for node in nodes], atol=1e-12)


@pytest.mark.parametrize(
    ("name", "corrects", "factor"),
    [
        ("H1", None, np.exp(-0.1j) / 1.1),
        ("V1", "data", np.exp(-0.1j) / 1.1),
        ("V1", None, np.exp(0.1j) * 1.1),
        ("L1", "template", np.exp(0.1j) * 1.1),
    ],
)
def test_a_correction_to_the_data_divides_the_template(tmp_path, name, corrects, factor):
    (tmp_path / "envelope").write_text("\n".join(f"{f} 1.1 0.1 1.09 0.09 1.11 0.11" for f in (10, 100, 1000)))
    detector = Detector(psd="unused", envelope="envelope", envelope_corrects=corrects)
    prior = spline_prior(name, detector, tmp_path, None, 20, 512, 4)
    nodes = {f"n_{part}_{i}": getattr(prior, f"{part}_mean")[i] for part in ("amplitude", "phase") for i in range(4)}
    on_template = CubicSpline("n_", 20, 512, 4).get_calibration_factor(np.array([20.0, 77, 512]), **nodes)
    np.testing.assert_allclose(on_template, factor, atol=1e-4)


def test_an_envelope_is_not_extrapolated(shared):
    with pytest.raises(InputError, match="covers 20 to 1024 Hz"):
        read_envelope(shared / "data/calibration/GW150914_H1_CalEnv.txt").spline_prior("data", 20, 2048, 5)


def test_pycbcs_spline_priors_are_refused(shared):
    with pytest.raises(InputError, match=r"not an envelope\. Give the calibration release"):
        read_envelope(shared / "data/calibration/calibration-GW150914.ini")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.0 0.0 0.9", "has 4 columns"),
        ("0.01 0 -0.04 -0.1 0.06 0.1", "not a factor near 1"),
        ("1 0 0.95 -3 1.05 3", "radians"),
        ("0.95 -0.1 1 0 1.05 0.1", "median is not between"),
        ("1 nan 0.95 -0.1 1.05 0.1", "not finite"),
    ],
)
def test_other_layouts_are_refused(tmp_path, row, message):
    (tmp_path / "envelope").write_text(f"10 {row}\n1000 {row}")
    with pytest.raises(InputError, match=message):
        read_envelope(tmp_path / "envelope")
