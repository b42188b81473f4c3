"""Every approximant, against itself on the other side of a campaign, and against PyCBC's and bilby's generators."""

import re
from pathlib import Path

import bilby
import lalsimulation
import numpy as np
import pytest
from pycbc.waveform import get_fd_waveform
from pycbc.waveform.waveform import cpu_fd

from chirpcheck.artifacts.observation import Observation
from chirpcheck.campaign.recover import Analysis
from chirpcheck.errors import InputError
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.physics.band import band_bins, band_frequencies
from chirpcheck.physics.settings import Segment, Waveform
from chirpcheck.physics.sites import SITES
from chirpcheck.physics.waveforms.lal_model import POST_NEWTONIAN
from chirpcheck.physics.waveforms.models import waveform_model
from chirpcheck.planning.checks.waveforms import approximants, check_injected
from chirpcheck.simulate.signals import detector_signals

TRIGGER = 1126259462.4
DETECTORS = ("H1", "L1", "V1")
PLACE = {"theta_jn": 1.1, "psi": 0.7, "phase": 1.3, "ra": 1.375, "dec": -0.6, "luminosity_distance": 900.0}
ALIGNED = {"a_1": 0.8, "a_2": 0.8, "tilt_1": 0.0, "tilt_2": 0.0, "phi_12": 0.0, "phi_jl": 0.0}
TILTED = ALIGNED | {"tilt_1": 1.2, "tilt_2": 2.0, "phi_12": 1.7, "phi_jl": 0.3}
SPINLESS = ALIGNED | {"a_1": 0.0, "a_2": 0.0}
LIGHT, HEAVY = {"mass_1": 14.0, "mass_2": 6.0}, {"mass_1": 45.0, "mass_2": 25.0}
STARS = {"mass_1": 2.6, "mass_2": 2.2, "lambda_1": 100.0, "lambda_2": 300.0, "a_1": 0.1, "a_2": 0.05}
NEUTRON_STAR_AND_BLACK_HOLE = {"mass_1": 8.0, "mass_2": 1.8, "lambda_2": 300.0, "a_2": 0.0}
MODES = {"modes": [[2, 2], [3, 3]]}

FAMILIES = [
    *((name, ALIGNED) for name in ("TaylorF2", "IMRPhenomD", "IMRPhenomHM", "IMRPhenomXAS", "IMRPhenomXHM")),
    *((name, TILTED) for name in ("IMRPhenomPv2", "IMRPhenomPv3HM", "IMRPhenomXP", "IMRPhenomXPHM", "IMRPhenomXO4a")),
    *(
        (name, ALIGNED)
        for name in ("IMRPhenomT", "IMRPhenomTHM", "SEOBNRv4", "SEOBNRv4_opt", "SEOBNRv4HM", "TEOBResumS")
    ),
    *((name, TILTED) for name in ("IMRPhenomXPNR", "IMRPhenomTPHM", "SpinTaylorT4")),
    *((name, SPINLESS) for name in ("TaylorT4", "EOBNRv2HM")),
    ({"approximant": "TaylorF2", "options": {"PNPhaseOrder": 4}}, ALIGNED),
    ({"approximant": "SpinTaylorT4", "options": {"PNAmplitudeOrder": 1, "PNSpinOrder": 4}}, TILTED),
    ({"approximant": "IMRPhenomXPHM", "options": {"PhenomXPrecVersion": 102}} | MODES, TILTED),
    ({"approximant": "IMRPhenomTHM"} | MODES, ALIGNED),
    ({"approximant": "IMRPhenomXAS", "options": {"NonGRDChi3": 0.1}}, ALIGNED),
]
OTHERS = [
    ("SEOBNRv4", ALIGNED | {"mass_1": 4.5, "mass_2": 3.5}),
    ("IMRPhenomD_NRTidalv2", ALIGNED | STARS),
    ("IMRPhenomXP_NRTidalv3", TILTED | STARS),
    ("IMRPhenomNSBH", ALIGNED | NEUTRON_STAR_AND_BLACK_HOLE),
    ("EccentricFD", SPINLESS | LIGHT | {"eccentricity": 0.1}),
    ("TaylorF2Ecc", ALIGNED | LIGHT | {"eccentricity": 0.1}),
    ("IMRPhenomD", ALIGNED | HEAVY | {"dchi_3": 0.2}),
]
FLAKY = "for one and the same binary, LALSimulation's estimate of its length fails on some calls"
SLOW_WHEN_LIGHT = ("SEOBNRv4HM", "IMRPhenomTPHM", "EOBNRv2HM")
CASES = [
    pytest.param(waveform, spins | masses, marks=[pytest.mark.slow] * (masses is LIGHT and waveform in SLOW_WHEN_LIGHT))
    for waveform, spins in FAMILIES
    for masses in (LIGHT, HEAVY)
] + OTHERS


def segment_for(binary):
    """The (2, 2) mode fits."""
    f_low = 20 if binary["mass_1"] > 20 else 32 if binary["mass_1"] > 10 else 60
    return Segment(duration=4, sample_rate=1024, f_low=f_low, f_high=500, f_ref=f_low, trigger_time=TRIGGER)


def noise_curve(segment):
    return bilby.gw.detector.PowerSpectralDensity.from_aligo().power_spectral_density_interpolated(
        band_frequencies(segment)
    )


def analysis_of(waveform, segment):
    detectors = {name: {"psd": "unused"} for name in DETECTORS}
    return Analysis(detectors=detectors, segment=segment, cosmology="Planck15", recover={"waveform": waveform})


def likelihood_deficit(waveform, truth, segment):
    """SNR^2 / 2 less the log likelihood ratio at the truth, in zero noise and at an SNR of 100."""
    strain = np.array([*detector_signals(truth, waveform, segment, map(SITES.get, DETECTORS), Path()).values()])
    psd = np.tile(noise_curve(segment), (len(DETECTORS), 1))
    psd *= np.sum(4 / segment.duration * np.abs(strain) ** 2 / psd) / 100**2
    analysis = analysis_of(waveform, segment)
    exact = ExactLikelihood(Observation(DETECTORS, band_frequencies(segment), strain, psd), analysis, Path())
    return 100**2 / 2 - exact.log_likelihood_ratio(truth)


def by_pycbc(model, binary):
    """PyCBC passes on no option, and conditions no time series."""
    segment, settings = model.segment, model.settings
    if settings.options or model.name not in cpu_fd or not model.is_frequency_domain or "dchi_3" in binary:
        return None
    frame = bilby.gw.conversion.bilby_to_lalsimulation_spins(
        *(binary[name] for name in ("theta_jn", "phi_jl", "tilt_1", "tilt_2", "phi_12", "a_1", "a_2")),
        *(binary[name] * bilby.core.utils.solar_mass for name in ("mass_1", "mass_2")),
        segment.f_ref,
        binary["phase"],
    )
    made = get_fd_waveform(
        approximant=model.name,
        **dict(zip(("inclination", *(f"spin{body}{axis}" for body in "12" for axis in "xyz")), frame, strict=True)),
        **{name.replace("_", ""): binary.get(name, 0) for name in ("mass_1", "mass_2", "lambda_1", "lambda_2")},
        eccentricity=binary.get("eccentricity", 0),
        distance=binary["luminosity_distance"],
        coa_phase=binary["phase"],
        delta_f=1 / segment.duration,
        f_lower=segment.f_low,
        f_final=segment.sample_rate / 2,
        f_ref=segment.f_ref,
    )
    return [np.pad(each.numpy(), (0, 4096))[band_bins(segment)] for each in made]


def by_bilby(model, binary):
    """In a segment that holds the whole of a time series, which bilby would otherwise cut short."""
    segment, settings = model.segment, model.settings
    if "dchi_3" in binary:
        return None
    longer = 1 if model.is_frequency_domain else 16
    rate = segment.sample_rate if model.is_frequency_domain else model._sample_rate(binary["mass_1"] + binary["mass_2"])
    names = {"PNAmplitudeOrder": "pn_amplitude_order", "PNPhaseOrder": "pn_phase_order", "PNSpinOrder": "pn_spin_order"}
    has_amplitude_orders = re.search("RedSpin|Fourier", model.name) or (
        POST_NEWTONIAN.search(model.name) and longer > 1
    )
    arguments = {"pn_amplitude_order": -1 if has_amplitude_orders else 0}
    arguments |= {names.get(name, name): value for name, value in settings.options.items()}
    # Given an amplitude order, bilby starts lower by this factor.
    lower = lalsimulation.SimInspiralfLow2fStart(1.0, arguments["pn_amplitude_order"], model.number)
    if settings.modes:
        arguments["mode_array"] = [[degree, sign * order] for degree, order in settings.modes for sign in (1, -1)]
    source = {name: binary.get(name, 0.0) for name in ("lambda_1", "lambda_2", "eccentricity", *TILTED, *LIGHT)}
    made = bilby.gw.source._base_lal_cbc_fd_waveform(
        np.arange(round(longer * segment.duration * rate / 2) + 1) / (longer * segment.duration),
        **source,
        **{name: binary[name] for name in ("theta_jn", "phase", "luminosity_distance")},
        waveform_approximant=model.name,
        reference_frequency=segment.f_ref,
        minimum_frequency=model.start_frequency / lower,
        maximum_frequency=rate / 2,
        catch_waveform_errors=False,
        **{"pn_spin_order": -1, "pn_tidal_order": -1, "pn_phase_order": -1} | arguments,
    )
    kept = band_frequencies(segment) >= model.start_frequency / lower  # bilby sets the rest to zero
    return [
        np.where(kept, made[name][::longer][band_bins(segment)], complex(np.nan, np.nan)) for name in ("plus", "cross")
    ]


def check(waveform, binary):
    truth, segment = binary | PLACE | {"geocent_time": TRIGGER + 0.03}, segment_for(binary)
    model = waveform_model(Waveform.model_validate(waveform), segment, Path())
    assert abs(likelihood_deficit(model.settings, truth, segment)) < 0.01
    ours, weight = model.signal(truth), noise_curve(segment) ** -0.5
    for theirs in (by_pycbc(model, truth), by_bilby(model, truth)):
        if theirs is not None:
            assert np.linalg.norm(np.nan_to_num(ours - theirs) * weight) < 1e-4 * np.linalg.norm(ours * weight)


@pytest.mark.parametrize(("waveform", "binary"), CASES, ids=lambda value: re.sub(r"\W", "", str(value))[-40:])
def test_injection_recovery_and_both_libraries_make_one_waveform(waveform, binary):
    check(waveform, binary)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.xfail(name == "TaylorT3", reason=FLAKY, raises=RuntimeError))
        for name in approximants()
    ],
)
def test_so_does_every_approximant_that_plan_accepts(name):
    number, checked = lalsimulation.GetApproximantFromString(name), 0
    spins = {lalsimulation.SIM_INSPIRAL_ALIGNEDSPIN: ALIGNED, lalsimulation.SIM_INSPIRAL_PRECESSINGSPIN: TILTED}.get(
        lalsimulation.SimInspiralGetSpinSupportFromApproximant(number), SPINLESS
    )
    for masses in (LIGHT, HEAVY, STARS if spins is not SPINLESS else LIGHT, NEUTRON_STAR_AND_BLACK_HOLE):
        binary = spins | masses | ({"eccentricity": 0.1} if name == "EccentricTD" else {})  # it hangs on a circle
        if name == "NR_hdf5" or (checked and "lambda_2" in binary):
            break
        try:
            check_injected(Waveform(approximant=name), [binary | PLACE], analysis_of(name, segment_for(binary)), Path())
        except InputError:
            continue
        check(name, binary)
        checked += 1
    if not checked:
        pytest.skip(f"PLAN refuses {name} for these binaries, as it does a model that lacks its data files")


@pytest.mark.parametrize("name", ["IMRPhenomTHM", pytest.param("SEOBNRv4HM", marks=pytest.mark.slow)])
def test_every_mode_of_a_time_series_fills_the_band(name):
    binary = ALIGNED | PLACE | {"mass_1": 60.0, "mass_2": 15.0}
    segment = segment_for(binary)

    def low_end(approximant, **settings):
        model = waveform_model(Waveform(approximant=approximant, **settings), segment, Path())
        both, dominant = (model.with_modes(modes).signal(binary) for modes in (((2, 2), (4, 4)), ((2, 2),)))
        return np.linalg.norm((both - dominant)[:, band_frequencies(segment) < 27])

    assert low_end(name) == pytest.approx(low_end("IMRPhenomXHM"), rel=0.1)
    assert low_end(name, f_start=20) < 0.2 * low_end(name)


def test_the_reference_frequency_may_lie_below_the_band():
    binary = TILTED | PLACE | HEAVY
    low, high = (segment_for(binary).model_copy(update={"f_ref": 12.0, "f_low": f_low}) for f_low in (12.0, 20.0))
    wide, narrow = (
        waveform_model(Waveform(approximant="IMRPhenomTP"), each, Path()).signal(binary) for each in (low, high)
    )
    assert np.allclose(wide[:, -narrow.shape[1] :], narrow, rtol=1e-9, atol=0)
