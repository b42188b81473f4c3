import h5py
import numpy as np
import pytest

from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.catalogue import catalogue
from chirpcheck.formats.detector_data.strain import read_strain
from chirpcheck.simulate.unit import unit_psd, unit_strain

START, RATE, TRIGGER = 1126259446, 4096, 1126259462.4


@pytest.fixture
def part(o1_strain, tmp_path):
    """Seconds of GW150914's strain, in a file of their own that may claim another time."""

    def write(first, stop, start=START):
        with h5py.File(path := tmp_path / f"{start}-{first}-{stop}.hdf5", "w") as file:
            samples = read_strain(o1_strain["H1"][0]).samples[round(first * RATE) : round(stop * RATE)]
            file["strain/Strain"] = samples
            file["strain/Strain"].attrs.update(Xstart=start + round(first * RATE) / RATE, Xspacing=1 / RATE)
        return path

    return write


@pytest.fixture
def in_hanford(planned):
    def make(files=None, noise=None, **segment):
        source = {"injections": None, "event": {"H1": files}} if files else {}
        control = {"recover": {"waveform": "IMRPhenomXAS", "prior": "a.prior"}}
        control |= {"inject": {"waveform": "IMRPhenomXAS", "noise": noise}} if noise else {}
        segment = {"duration": 4, "post_trigger": 1, "trigger_time": TRIGGER} | segment
        return planned(detectors={"H1": {"asd": "aLIGO_early_asd.txt"}}, segment=segment, control=control, **source)

    return make


def whitened(plan):
    arguments = plan.arm(), plan.units()[0], plan.inputs
    return unit_strain(*arguments)["H1"] / np.sqrt(unit_psd(*arguments)["H1"])  # its norm is an SNR, in 4 s


def test_an_event_across_files_or_with_no_margin_is_the_same_event(in_hanford, part):
    whole = whitened(in_hanford(part(0, 32)))
    np.testing.assert_array_equal(whitened(in_hanford([part(15, 32), part(0, 16)])), whole)
    assert np.linalg.norm(whitened(in_hanford(part(13.4, 17.4))) - whole) < 0.5 < 0.01 * np.linalg.norm(whole)
    with pytest.raises(InputError, match="does not continue"):
        in_hanford([part(0, 15), part(16, 32)])


def test_gwoscs_4_khz_files_end_at_1700_hz(in_hanford, part):
    in_hanford(part(0, 32), sample_rate=4096, f_high=1700)
    with pytest.raises(InputError, match="holds only to about 1700 Hz"):
        in_hanford(part(0, 32), sample_rate=4096, f_high=2048)


def test_noise_that_the_list_of_events_does_not_cover_needs_exclude(in_hanford, part):
    strain = {"H1": part(0, 12, start=1400000000)}
    with pytest.raises(InputError, match="after 16 January 2024"):
        in_hanford(noise={"strain": strain})
    assert in_hanford(noise={"strain": strain, "exclude": []}).units()[0].stretches["H1"].start == 1400000001


def test_a_candidate_with_no_published_masses_is_not_noise(in_hanford, part):
    with pytest.raises(InputError, match="there are 0 such segments"):
        in_hanford(noise={"strain": {"H1": part(0, 12, start=1384482081 - 10)}})  # GW231120_022103


def test_the_catalogue_holds_all_of_o4a_at_the_times_of_its_names():
    from astropy.time import Time

    assert sum("GW2305" < event.name < "GW2402" for event in catalogue()) == 129
    named = Time.strptime([event.name for event in catalogue()], "GW%y%m%d_%H%M%S").gps
    assert np.abs(named - [event.time for event in catalogue()]).max() < 2.5
