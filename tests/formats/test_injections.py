import json
import math

import bilby
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chirpcheck.errors import InputError
from chirpcheck.formats.injections.reader import read_injection_table
from chirpcheck.physics.binary import Conventions, standard_binary

STANDARD = "injections/lalinference_test_injection_standard"


def read_injections(path, **options):
    return read_injection_table(path, **options).rows


def rows_of(folder, text, name="table.csv", **options):
    (folder / name).write_bytes(text.encode())
    return read_injections(folder / name, **options)


@pytest.mark.parametrize(
    ("name", "rows", "first"),
    [
        ("injections/fiducialBBH.xml", 1, {"chirp_mass": 15.53007, "luminosity_distance": 614.127}),
        ("injections/fref_test_injection.csv", 1, {"chirp_mass": 30, "tilt_1": math.pi / 3}),
        ("injections/injection.hdf", 1, {"chirp_mass": 29.93927, "geocent_time": 1126259462.42}),
        ("injections/injection.ini", 1, {"chirp_mass": 29.93927, "geocent_time": 1126259462.42}),
        ("injections/injection0.xml", 35, {"chirp_mass": 8.27924, "luminosity_distance": 1}),
        (f"{STANDARD}.dat", 1, {"chirp_mass": 26.11652, "geocent_time": 441417609}),
        (f"{STANDARD}.json", 1, {"chirp_mass": 26.11652}),
        (f"{STANDARD}.xml", 1, {"chirp_mass": 26.11652, "luminosity_distance": 1196.095}),
        ("injections/mdc.xml.gz", 1, {"chirp_mass": 3.48220, "geocent_time": 1000000014.236548}),
        ("injections/nmma_injections.dat", 1482, {"chirp_mass": 1.967309}),
        ("injections/pop_a_validsnr.dat", 100, {"chirp_mass": 20.422697}),
        ("injections/precessing_spins_injections.json", 100, {"chirp_mass": 27.978401}),
        ("priors/GW150914-injection.prior", 1, {"mass_1": 36, "mass_2": 29}),
        ("results/example_result.json", 1, {"mass_1": 36}),
    ],
)
def test_public_tables_give_their_checked_values(shared, name, rows, first):
    table = read_injections(shared / "data" / name)
    assert len(table) == rows
    assert all(row["mass_1"] >= row["mass_2"] for row in table)
    for parameter, value in first.items():
        assert table[0][parameter] == pytest.approx(value, abs=1e-3 if "distance" in parameter else 1e-5)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("posteriors/*.json", r"catalogue of measured events, not injections\. Give"),
        ("posteriors/*.hdf", r"posterior samples, not injections\. Write"),
        ("priors/4s.prior", "from_prior"),
        ("bilby_pipe_ini/bbh_injection.ini", "chirpcheck import"),
        ("calibration/*.ini", r"\[calibration\] does not describe injections"),
        ("psd/psd.xml.gz", "no sim_inspiral table"),
        ("injections/injection_hlv_10_bbh.ini", "Say how many to draw"),
    ],
)
def test_public_files_that_are_not_tables_are_refused(shared, pattern, message):
    with pytest.raises(InputError, match=message):
        read_injections(*(shared / "data").glob(pattern))


def test_one_binary_in_three_formats(shared):
    text, as_json, xml = (read_injections(shared / f"data/{STANDARD}.{end}")[0] for end in ("dat", "json", "xml"))
    assert text == as_json
    common = text.keys() & xml.keys()
    assert len(common) == 11
    assert {name: xml[name] for name in common} == pytest.approx({name: text[name] for name in common}, rel=1e-6)


def test_what_is_not_used_is_said(shared):
    notes = " ".join(read_injection_table(shared / "data/injections/mdc.xml.gz").notes)
    assert "chirp_mass disagrees with mass1 and mass2" in notes
    assert "settings of a code or of the campaign: " in notes and "waveform" in notes


def test_every_sim_inspiral_row_gives_the_signal_that_pycbc_makes(shared):
    """The file has precessing rows, and two with the lighter body first.

    IMRPhenomXPHM cannot judge those two: unlike IMRPhenomPv2 and SpinTaylorT4, it changes when the bodies are renamed.
    """
    from pycbc.inject import InjectionSet
    from pycbc.waveform import get_fd_waveform

    path = shared / "data/injections/injection0.xml"
    frequencies = np.arange(0, 256.5, 0.5)
    names = ("mass1", "mass2", "distance", "inclination", "coa_phase", *(f"spin{b}{a}" for b in "12" for a in "xyz"))
    for row, stated in zip(read_injections(path, f_ref=30), InjectionSet(str(path)).table, strict=True):
        given = {name: getattr(stated, name) for name in names}
        expected = get_fd_waveform(approximant="IMRPhenomPv2", delta_f=0.5, f_lower=20, f_ref=30, f_final=256, **given)
        source = {
            name: row[name] for name in row.keys() - {"chirp_mass", "mass_ratio", "ra", "dec", "psi", "geocent_time"}
        }
        found = bilby.gw.source.lal_binary_black_hole(
            frequencies, **source, waveform_approximant="IMRPhenomPv2", reference_frequency=30, minimum_frequency=20
        )
        for ours, theirs in zip((found["plus"], found["cross"]), expected, strict=True):
            band = slice(40, 500)
            assert np.linalg.norm(ours[band] - theirs.numpy()[band]) < 1e-6 * np.linalg.norm(found["plus"][band])
        assert (row["ra"], row["dec"], row["psi"]) == (stated.longitude, stated.latitude, stated.polarization)


component = st.one_of(st.just(0.0), st.floats(0.01, 0.55), st.floats(-0.55, -0.01))


@settings(max_examples=200)
@given(spins=st.tuples(*[component] * 6), iota=st.floats(0.05, 3.1), phase=st.floats(0, 6.28), mass=st.floats(5, 30))
def test_spin_components_survive_the_change_to_angles(spins, iota, phase, mass):
    names = [f"spin_{body}{axis}" for body in "12" for axis in "xyz"]
    stated = dict(zip(names, spins, strict=True)) | {"mass_1": 30.0, "mass_2": mass, "iota": iota, "phase": phase}
    row = standard_binary(stated, Conventions(25, "Planck15"))
    full, _ = bilby.gw.conversion.convert_to_lal_binary_black_hole_parameters(row)
    back = bilby.gw.conversion.generate_component_spins(full | {"reference_frequency": 25})
    assert [back[name] for name in (*names, "iota")] == pytest.approx([*spins, iota], abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "mass_1,mass_2,chi_1,chi_2,luminosity_distance\n36,29,0.5,-0.25,400",
        "\ufeffRun A\r\n\r\nMass 1 (Msun);MASS_2;Chi_1;chi_2;Distance [Mpc];;\r\n36;29;0,5;-0,25;400;;\r\n;;;;\r\n",
        "# mass1 mass2 spin1z spin2z distance\n29 36 -0.25 0.5 400",
        ",m1,m2,s1z,s2z,distance,eccentricity,name\n0,36,29,0.5,-0.25,400,0,first one",
        "mtotal\tq\tchi_1\tchi_2\tdistance\n65\t1.2413793103448276\t0.5\t-0.25\t400",
        "parameter;value\nmass_1;36\nmass_2;29\nchi_1;0,5\nchi_2;-0,25\ndistance;400",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (row,) = rows_of(tmp_path, text)
    expected = {"mass_1": 36, "mass_2": 29, "chi_1": 0.5, "chi_2": -0.25, "luminosity_distance": 400}
    assert row == pytest.approx(expected | {"chirp_mass": 28.09555579546, "mass_ratio": 29 / 36})


@pytest.mark.parametrize(
    "content",
    [
        [{"mass_1": 36, "mass_2": 29}],
        {"mass_1": 36, "mass_2": 29},
        {"mass_1": [36], "mass_2": [29]},
        {"mass_1": {"0": 36}, "mass_2": {"0": 29}},
    ],
)
def test_the_shapes_of_json(tmp_path, content):
    assert [row["mass_ratio"] for row in rows_of(tmp_path, json.dumps(content), "a.json")] == [29 / 36]


@pytest.mark.parametrize(
    ("columns", "values", "message"),
    [
        ("spin1zz", "0.5", "line 2: unknown parameter 'spin1zz'. Did you mean spin1z?"),
        ("long_asc_nodes", "0.1", "cannot be injected"),
        ("chirp_mass", "10", "chirp_mass is 10, but the other masses give 28.09"),
        ("mass1", "30", "mass_1 is given twice"),
        ("ra (turns)", "2", "unit of 'ra \\(turns\\)' is not known"),
        ("dec", "45", "radians"),
        ("chi_1", "", "2 values under 3 names"),
        ("chi_1", "nan", "finite"),
        ("chi_eff", "0.3", "does not fix the two spins"),
        ("a_1,a_2", "0.3,0.3", "Give a_1 and tilt_1"),
        ("a_1,tilt_1,cos_tilt_1,a_2", "0.3,1,1,0", "cos_tilt_1 is 1"),
        ("spin1x,spin1z,iota,phase", "0.8,0.8,1,1", "magnitude 1.13"),
        ("spin1x,theta_jn,phase", "0.5,1,1", "need iota"),
        ("a_1,tilt_1,a_2,f_ref", "0.5,1,0,50", "Set segment.f_ref to 50"),
        ("lambda_tilde", "300", "lambda_1 and lambda_2"),
    ],
)
def test_no_stated_physics_is_dropped(tmp_path, columns, values, message):
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path, f"mass_1,mass_2,{columns}\n36,29,{values}", f_ref=20)


def test_an_eccentricity_is_kept(tmp_path):
    assert rows_of(tmp_path, "mass_1,mass_2,eccentricity\n36,29,0.1")[0]["eccentricity"] == 0.1


def test_a_damaged_row_is_not_skipped(tmp_path):
    with pytest.raises(InputError, match="line 2: mass_1 is '#DIV/0!'"):
        rows_of(tmp_path, "mass_1,mass_2\n#DIV/0!,29\n36,29")
    with pytest.raises(InputError, match="unknown parameter 'chi1zz'"):
        rows_of(tmp_path, "chi1zz,1\nmass_1,36\nmass_2,29\nra,1")


def test_source_frame_masses_use_the_campaigns_cosmology(tmp_path):
    from astropy.cosmology import WMAP9

    text = f"mass_1_source,mass_2_source,distance\n30,20,{WMAP9.luminosity_distance(0.5).value}"
    assert rows_of(tmp_path, text, cosmology="WMAP9")[0]["mass_1"] == pytest.approx(45, rel=1e-6)


def test_pycbcs_own_hdf_file(tmp_path):
    from pycbc.inject import InjectionSet
    from pycbc.io import FieldArray

    columns = FieldArray.from_kwargs(mass1=[30.0, 40.0], tc=[1e9, 1e9 + 8], spin1z=[0.1, 0.2])
    InjectionSet.write(str(tmp_path / "a.hdf"), columns, static_args={"mass2": 20.0, "approximant": "IMRPhenomD"})
    rows = read_injections(tmp_path / "a.hdf")
    assert [(row["mass_1"], row["mass_2"], row["chi_1"]) for row in rows] == [(30, 20, 0.1), (40, 20, 0.2)]


def test_draws_from_a_pycbc_configuration_follow_it_and_can_grow(shared):
    from scipy.stats import kstest

    path = shared / "data/injections/injection_hlv_10_bbh.ini"
    rows = read_injections(path, first=200, seed=1)
    assert rows[:3] == read_injections(path, first=3, seed=1) != read_injections(path, first=3, seed=2)
    assert {(row["mass_1"], row["mass_2"]) for row in rows} == {(39, 32)}
    assert all(1257294808 <= row["geocent_time"] <= 1257294908 for row in rows)
    assert kstest([(row["luminosity_distance"] / 2000) ** 3 for row in rows], "uniform").pvalue > 0.01


CONFIGURATION = """
[variable_params]
total =
[static_params]
mass2 = 10
[prior-total]
name = uniform
min-total = 30
max-total = 50
[waveform_transforms-mass1]
name = custom
inputs = total
mass1 = {}
[constraint-1]
name = custom
constraint_arg = total < 35
"""


def test_a_pycbc_configurations_transforms_and_constraints_apply(tmp_path):
    rows = rows_of(tmp_path, CONFIGURATION.format("sqrt(total**2) - 10"), "a.ini", first=20)
    assert all(20 <= row["mass_1"] < 25 for row in rows)


@pytest.mark.parametrize("expression", ["total.tofile('ran')", "save(total, total)", "9**9**9", "[x for x in total]"])
def test_a_pycbc_configuration_runs_no_code(tmp_path, expression):
    with pytest.raises(InputError, match="is not allowed"):
        rows_of(tmp_path, CONFIGURATION.format(expression), "a.ini", first=1)


@pytest.mark.parametrize("name", ["injection0.xml", "mdc.xml.gz", "injection.hdf", "precessing_spins_injections.json"])
def test_a_file_that_is_cut_short_is_refused(shared, tmp_path, name):
    content = (shared / "data/injections" / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match="cannot be read as"):
        read_injections(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a.json", "[" * 100_000, "cannot be read as JSON"), ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a/>', "entities")],
    ids=["nesting", "entities"],
)
def test_files_that_would_expand_without_end_are_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path, text, name)


def test_an_inclination_in_degrees_is_refused_with_precessing_spins(tmp_path):
    with pytest.raises(InputError, match=r"iota is 45.*radians"):
        rows_of(tmp_path, "mass1,mass2,spin1x,inclination,coa_phase\n30,20,0.5,45,1")
