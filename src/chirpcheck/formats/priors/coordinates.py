"""Priors in other coordinates, as the very same priors in those that chirpcheck samples."""

from typing import Any

import numpy as np
from bilby.core.prior import Constraint, Cosine, DeltaFunction, Sine, Uniform

from chirpcheck.errors import InputError
from chirpcheck.physics.network import EARTH_LIGHT_SECONDS
from chirpcheck.physics.parameters import DETECTOR_TIMES, is_time_offset
from chirpcheck.physics.priors import allows_precession, is_periodic, spans
from chirpcheck.physics.sky_frame import SkyFrame

DEFAULT_TIME_WINDOW = 0.1  # seconds on each side of the trigger
SHIFTABLE = ("DeltaFunction", "Uniform", "Gaussian", "Normal", "TruncatedGaussian", "TruncatedNormal", "Triangular")

Priors = dict[str, Any]


def in_sampled_coordinates(stated: Priors, frame: SkyFrame) -> Priors:
    """With `ra`, `dec`, `theta_jn`, and `geocent_time` in GPS seconds."""
    return _with_theta_jn(_with_geocentric_time(_with_equatorial_sky(stated, frame), frame))


def _with_equatorial_sky(stated: Priors, frame: SkyFrame) -> Priors:
    """A prior that is isotropic in one frame is so in any. Where it covers a part of the sky, a constraint cuts it."""
    priors = dict(stated)
    zenith, azimuth = priors.pop("zenith", None), priors.pop("azimuth", None)
    if zenith is None and azimuth is None:
        return priors
    if zenith is None or azimuth is None or "ra" in priors or "dec" in priors:
        raise InputError("the sky needs one pair of priors", "Give either zenith and azimuth, or ra and dec.")
    is_fixed = zenith.is_fixed and azimuth.is_fixed
    if not (is_fixed or (type(zenith) is Sine and type(azimuth) is Uniform)):
        raise InputError(
            "zenith and azimuth are neither both fixed nor isotropic",
            "Give a Sine and a Uniform prior, over any ranges, or give the priors on ra and dec.",
        )
    cut = {} if spans(zenith, np.pi) else {"zenith": zenith}
    cut |= {} if is_periodic(azimuth) else {"azimuth": azimuth}
    if cut and frame.baseline is None:
        raise InputError(
            "zenith and azimuth cover a part of the sky, in a frame that is not stated",
            "Name its two detectors, as in prior: {file: FILE, reference_frame: [H1, L1]}.",
        )
    if is_fixed:
        ra, dec = frame.equatorial(zenith.peak, azimuth.peak)
        return priors | {"ra": DeltaFunction(ra, name="ra"), "dec": DeltaFunction(dec, name="dec")}
    if "azimuth" in cut and not 0 <= azimuth.minimum < azimuth.maximum <= 2 * np.pi + 1e-3:
        raise InputError("the prior on azimuth crosses 0", "Give a range between 0 and 2 pi.")
    priors |= {"ra": Uniform(0, 2 * np.pi, name="ra", boundary="periodic"), "dec": Cosine(name="dec")}
    return priors | {name: Constraint(prior.minimum, prior.maximum, name=name) for name, prior in cut.items()}


def _with_geocentric_time(stated: Priors, frame: SkyFrame) -> Priors:
    """A uniform time at a detector is a uniform time at the geocentre, over a wider range, with a constraint."""
    priors = dict(stated)
    name, *others = [name for name in ("geocent_time", *DETECTOR_TIMES) if name in priors] or ["geocent_time"]
    if others:
        raise InputError(f"{name} and {others[0]} both have priors", "Keep one of the two.")
    default = Uniform(-DEFAULT_TIME_WINDOW, DEFAULT_TIME_WINDOW, name=name)
    prior = _in_gps_time(name, priors.pop(name, default), frame.trigger_time)
    if name == "geocent_time":
        return priors | {name: prior}
    if all(angle in priors and priors[angle].is_fixed for angle in ("ra", "dec")):
        sky = {angle: np.array([priors[angle].peak]) for angle in ("ra", "dec")}
        return priors | {"geocent_time": _shifted(name, prior, -float(frame.delay(DETECTOR_TIMES[name], sky)[0]))}
    if type(prior) is not Uniform:
        raise InputError(f"with a free sky position, {name} must be Uniform", "Make it so, or give geocent_time.")
    wider = Uniform(prior.minimum - EARTH_LIGHT_SECONDS, prior.maximum + EARTH_LIGHT_SECONDS, name="geocent_time")
    return priors | {"geocent_time": wider, name: Constraint(prior.minimum, prior.maximum, name=name)}


def _in_gps_time(name: str, prior: Any, trigger_time: float) -> Any:
    centre = prior.mu if hasattr(prior, "mu") else (prior.minimum + prior.maximum) / 2
    return _shifted(name, prior, trigger_time) if trigger_time and is_time_offset(centre, trigger_time) else prior


def _shifted(name: str, prior: Any, seconds: float) -> Any:
    kind = type(prior)
    if kind.__name__ not in SHIFTABLE:
        raise InputError(
            f"a {kind.__name__} prior on {name} cannot be moved to the trigger time",
            f"Write it for geocent_time in GPS seconds, or use one of {', '.join(SHIFTABLE)}.",
        )
    settings = prior.get_instantiation_dict()
    times = {"peak", "mu", "mode", "minimum", "maximum"} & settings.keys()
    return kind(**settings | {each: settings[each] + seconds for each in times})


def _with_theta_jn(stated: Priors) -> Priors:
    """The two angles are one for aligned spins. With precession, an isotropic orbit has an isotropic total momentum."""
    priors = dict(stated)
    for name, renamed in (("iota", "theta_jn"), ("cos_iota", "cos_theta_jn")):
        if (prior := priors.pop(name, None)) is None:
            continue
        is_isotropic = type(prior) is Sine and spans(prior, np.pi) if name == "iota" else is_periodic(prior, 2)
        if allows_precession(priors) and not (is_isotropic and "phi_jl" in priors and is_periodic(priors["phi_jl"])):
            raise InputError(f"{name} is not {renamed} when spins precess", f"Give the prior on {renamed}.")
        priors[renamed] = prior
    return priors
