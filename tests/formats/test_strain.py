import gzip
import shutil

import h5py
import numpy as np
import pytest

from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.strain import Flag, read_strain

EVENT = "data/strain/H-H1_LOSC_4_V2-1126259446-32.hdf5"
SAMPLES = np.sin(np.arange(1, 513)) * 1e-21


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("H-H1_GWOSC_4KHZ_R1-1126259447-32.gwf", 9.067309e-21),
        ("H-H1_GWOSC_4KHZ_R1-1187008867-32.hdf5", 5.798414e-19),
        ("H-H1_LOSC_4_V2-1126259446-32.hdf5", 2.177040e-19),
        ("H-H1_LOSC_4_V2-1128678884-32.hdf5", -1.589629e-19),
        ("H-H1_LOSC_4_V2-1135136334-32.hdf5", -1.269047e-20),
        ("L-L1_GWOSC_4KHZ_R1-1126259447-32.gwf", -1.004326e-18),
        ("L-L1_GWOSC_4KHZ_R1-1187008867-32.hdf5", 2.314569e-20),
        ("L-L1_LOSC_4_V2-1126259446-32.hdf5", -1.042900e-18),
        ("L-L1_LOSC_4_V2-1128678884-32.hdf5", -1.380795e-18),
        ("L-L1_LOSC_4_V2-1135136334-32.hdf5", 1.343296e-19),
    ],
)
def test_public_strain_gives_its_checked_value(shared, name, first):
    strain = read_strain(shared / "data/strain" / name)
    assert (strain.detector, strain.start_time) == (name[2:4], int(name.split("-")[2]))
    assert (len(strain.samples), strain.sample_rate) == (131072, 4096)
    np.testing.assert_allclose(strain.samples[0], first, rtol=1e-6)
    glitched = {(1187008880, 1187008884)} if name.startswith("L-L1_GWOSC_4KHZ_R1-1187") else set()
    assert {(flag.start, flag.end) for flag in strain.flags} == glitched


def test_gaps_and_hardware_injections_are_flagged(shared, tmp_path):
    path = shutil.copyfile(shared / EVENT, tmp_path / "strain.hdf5")
    with h5py.File(path, "r+") as file:
        file["strain/Strain"][4096:6144] = np.nan
        file["quality/injections/Injmask"][10] = 30
    assert read_strain(path).flags == (
        Flag(1126259456, 1126259457, "CBC_HW_INJ"),
        Flag(1126259447, 1126259447.5, "no data"),
    )


def test_the_other_detectors_file_is_refused(shared):
    with pytest.raises(InputError, match="holds H1's strain, but is given for L1"):
        read_strain(shared / EVENT, "L1")


def test_a_wrong_channel_lists_the_right_one(shared):
    with pytest.raises(InputError, match="H1:GWOSC-4KHZ_R1_STRAIN"):
        read_strain(shared / "data/strain/H-H1_GWOSC_4KHZ_R1-1126259447-32.gwf", "H1", "H1:GDS-CALIB_STRAIN")


def assert_is_the_series(path):
    strain = read_strain(path, "H1")
    assert (strain.start_time, strain.sample_rate) == (1e9, 256)
    np.testing.assert_allclose(strain.samples, SAMPLES)


@pytest.mark.parametrize("ending", ["hdf5", "gwf", "txt", "csv"])
def test_what_gwpy_writes(tmp_path, ending):
    from gwpy.timeseries import TimeSeries

    TimeSeries(SAMPLES, t0=1e9, sample_rate=256, name="H1:TEST", channel="H1:TEST").write(tmp_path / f"a.{ending}")
    assert_is_the_series(tmp_path / f"a.{ending}")


@pytest.mark.parametrize("ending", ["hdf", "txt"])
def test_what_pycbc_writes(tmp_path, ending):
    from pycbc.types import TimeSeries

    TimeSeries(SAMPLES, delta_t=1 / 256, epoch=10**9).save(str(tmp_path / f"a.{ending}"))
    assert_is_the_series(tmp_path / f"a.{ending}")


def test_gwoscs_text(tmp_path):
    header = "# Strain for H1\n# This file has 256 samples per second\n# starting GPS 1000000000 duration 2\n"
    lines = [f"{sample}\n" for sample in SAMPLES]
    path = tmp_path / "a.txt.gz"
    path.write_bytes(gzip.compress((header + "".join(lines)).encode()))
    assert_is_the_series(path)
    path.write_bytes(gzip.compress((header + "".join(lines[:-5])).encode()))
    with pytest.raises(InputError, match="507 samples"):
        read_strain(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1e-21\n2e-21", "does not say when"),
        ("0 1e-21\n1 1e-21\n2 1e-21\n4 1e-21\n5 1e-21\n6 1e-21", "line 4: the times are not evenly spaced"),
        ("0 1.5\n1 -0.3", "whitened"),
        ("0 nan\n1 nan", "no recorded strain"),
    ],
)
def test_text_that_is_not_strain_is_refused(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_strain(tmp_path / "a.txt")


@pytest.mark.parametrize("name", ["H-H1_GWOSC_4KHZ_R1-1126259447-32.gwf", "H-H1_LOSC_4_V2-1126259446-32.hdf5"])
def test_a_cut_download_is_refused(shared, tmp_path, name):
    (tmp_path / name).write_bytes((shared / "data/strain" / name).read_bytes()[:500_000])
    with pytest.raises(InputError, match="whole"):
        read_strain(tmp_path / name)


def test_a_huge_series_is_refused_before_it_is_read(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("strain", shape=(10**11,), dtype=float, chunks=(1024,)).attrs.update(x0=0, dx=1)
    with pytest.raises(InputError, match="the limit"):
        read_strain(tmp_path / "a.h5")
