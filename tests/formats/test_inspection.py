import json

import pytest

from chirpcheck.formats.inspection import main


@pytest.mark.parametrize(
    ("kind", "name", "keys", "value"),
    [
        ("injections", "injections/injection.hdf", (0, "chirp_mass"), 29.93927),
        ("injections", "injections/injection_hlv_10_bbh.ini", (9, "mass_1"), 39),
        ("asd", "psd/aligo_O4high.csv", ("asd_at_100_hz",), 3.9262e-24),
        ("psd", "psd/GWTC1_GW150914_PSDs.dat", ("L1", "psd_at_100_hz"), 1.1378e-46),
        ("psd", "psd/psd.xml.gz", ("V1", "psd_at_100_hz"), 2.1602e-46),
        ("prior", "priors/GW150914-injection.prior", ("mass_1", "value"), 36),
        ("envelope", "calibration/GW150914_L1_CalEnv.txt", ("magnitude_at_100_hz", "upper"), 1.0489),
        ("strain", "strain/L-L1_GWOSC_4KHZ_R1-1187008867-32.hdf5", ("first_sample",), 2.314569e-20),
        ("nr", "nr/q1.2_base_96_format2_DERIVED.h5", ("symmetric_mass_ratio",), 0.247934),
    ],
)
def test_every_kind_is_shown_as_json_and_as_text(shared, capsys, kind, name, keys, value):
    request = {"kind": kind, "path": shared / "data" / name}
    main(request | {"as_json": True})
    found = json.loads(capsys.readouterr().out)
    for key in keys:
        found = found[key]
    assert found == pytest.approx(value, rel=5e-5, abs=0)
    main(request | {"as_json": False})
    assert f"{found:.7g}" in capsys.readouterr().out
