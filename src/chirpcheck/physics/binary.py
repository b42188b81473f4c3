"""One binary, from any set of parameters that describes it to the set that bilby samples."""

import math
from dataclasses import dataclass, field

from chirpcheck.errors import InputError
from chirpcheck.physics.cosmology import with_distance_and_redshift
from chirpcheck.physics.masses import mass_measures, mass_ratio_of
from chirpcheck.physics.parameters import (
    CARTESIAN_SPINS,
    DETECTOR_TIMES,
    MASS_SCALES,
    PROJECTION,
    is_precessing,
    names_in,
    range_problem,
)
from chirpcheck.physics.redundancy import (
    AGREEMENT,
    agrees,
    chirp_distance_factor,
    contradiction,
    with_bodies_exchanged,
)

DEFAULT_F_REF = 20.0
KEPT = ("luminosity_distance", "network_snr", "theta_jn", "phase", *PROJECTION)
Values = dict[str, float]


class BinaryError(InputError):
    """One binary's parameters are wrong. The caller adds where they stand."""


@dataclass
class Conventions:
    f_ref: float | None
    cosmology: str
    masses_overrule: bool = False
    """In `sim_inspiral`, every code uses mass1 and mass2 and none reads mchirp or eta."""
    notes: list[str] = field(default_factory=list)

    def frequency_of(self, values: Values) -> float:
        """At which a row's spin components hold."""
        return values.get("reference_frequency") or self.f_ref or DEFAULT_F_REF

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def _require_agreement(name: str, stated: float, implied: float, basis: str) -> None:
    if not agrees(name, stated, implied):
        raise BinaryError(f"{name} is {stated:g}, but {basis} give {implied:g}", "Remove the column that is wrong.")


def _mass_ratio(given: Values) -> float | None:
    if "mass_ratio" in given:
        return given["mass_ratio"]
    if "symmetric_mass_ratio" in given:
        return mass_ratio_of(given["symmetric_mass_ratio"])
    if len(scales := [name for name in MASS_SCALES if given.get(name)]) < 2:
        return None
    from scipy.optimize import brentq

    def excess(ratio: float) -> float:
        measures = mass_measures(1.0, ratio)
        return float(measures[scales[0]] / measures[scales[1]] * given[scales[1]] / given[scales[0]] - 1)

    # With no root the two are those of equal masses, rounded, or contradict each other, which is checked later.
    return float(brentq(excess, 1e-6, 1, xtol=1e-15)) if excess(1e-6) * excess(1) < 0 else 1.0


def _component_masses(given: Values) -> tuple[float, float] | None:
    if "mass_1" in given and "mass_2" in given:
        return given["mass_1"], given["mass_2"]
    ratio, scale = _mass_ratio(given), next((name for name in MASS_SCALES if name in given), None)
    if not (ratio and scale):
        return None
    mass_1 = given[scale] / mass_measures(1.0, ratio)[scale]
    return mass_1, mass_1 * ratio


def _masses(values: Values, conventions: Conventions) -> tuple[float, float]:
    given = dict(values)
    if "q" in given:  # PyCBC's is above 1, and bilby's below
        if given["q"] <= 0:
            raise BinaryError(f"q is {given['q']:g}", "Give a positive mass ratio.")
        ratio = given["q"] if given["q"] <= 1 else 1 / given["q"]
        _require_agreement("mass_ratio", given.setdefault("mass_ratio", ratio), ratio, "the values of q")
    source = [name for name in MASS_SCALES if f"{name}_source" in given and name not in given]
    if source and _component_masses(given) is None:
        redshift = with_distance_and_redshift(given, conventions.cosmology).get("redshift")
        if redshift is None:
            raise BinaryError("source-frame masses need a distance", "Give luminosity_distance or redshift.")
        given |= {name: given[f"{name}_source"] * (1 + float(redshift)) for name in source}
    if (components := _component_masses(given)) is None:
        raise BinaryError(
            "the masses are not fixed by its columns", "Give mass_1 and mass_2, or chirp_mass and mass_ratio."
        )
    mass_1, mass_2 = components
    if min(mass_1, mass_2) <= 0 or max(mass_1, mass_2) > 1e10:
        raise BinaryError(f"the masses are {mass_1:g} and {mass_2:g}", "Give positive masses, in solar masses.")
    measures = mass_measures(mass_1, mass_2) | {"mass_ratio": min(mass_1, mass_2) / max(mass_1, mass_2)}
    for name, implied in measures.items():
        if not conventions.masses_overrule:
            _require_agreement(name, given.get(name, implied), implied, "the other masses")
        elif not math.isclose(given.get(name, implied), implied, rel_tol=AGREEMENT):
            conventions.note(f"The column for {name} disagrees with mass1 and mass2, which are used.")
    return mass_1, mass_2


def _angles_from_cosines(values: Values) -> None:
    for angle in ("tilt_1", "tilt_2", "theta_jn", "iota"):
        if (cosine := values.pop(f"cos_{angle}", None)) is not None:
            values.setdefault(angle, math.acos(max(-1.0, min(1.0, cosine))))
            _require_agreement(f"cos_{angle}", cosine, math.cos(values[angle]), f"the values of {angle}")


def _cartesian_spins(values: Values) -> list[float]:
    for body in "12":
        if f"spin{body}_a" in values:
            if not {f"spin{body}_polar", f"spin{body}_azimuthal"} <= values.keys():
                raise BinaryError(f"spin{body}_a has no direction", f"Give spin{body}_polar and spin{body}_azimuthal.")
            size, polar, azimuth = (values[f"spin{body}_{part}"] for part in ("a", "polar", "azimuthal"))
            direction = (math.sin(polar) * math.cos(azimuth), math.sin(polar) * math.sin(azimuth), math.cos(polar))
            for axis, part in zip("xyz", direction, strict=True):
                name = f"spin_{body}{axis}"
                _require_agreement(name, values.setdefault(name, size * part), size * part, "the spin's angles")
        if f"chi_{body}" in values:
            along = values.setdefault(f"spin_{body}z", values[f"chi_{body}"])
            _require_agreement(f"chi_{body}", values[f"chi_{body}"], along, "the spin's components")
    spins = [values.get(name, 0.0) for name in CARTESIAN_SPINS]
    if (size := max(math.hypot(*spins[:3]), math.hypot(*spins[3:]))) > 1 + 1e-6:
        raise BinaryError(f"a spin has magnitude {size:g}", "Give dimensionless spins of at most 1.")
    return spins


def _spins_from_components(values: Values, mass_1: float, mass_2: float, conventions: Conventions) -> Values:
    spins = _cartesian_spins(values)
    if absent := [body for body in "12" if f"spin_{body}z" not in values]:
        conventions.note(f"No aligned spin is given for body {' or '.join(absent)}, so it is 0.")
    result = {}
    if mass_2 > mass_1:
        # The frame's x axis runs from body 2 to body 1, so exchanging them turns it by pi about the orbit's axis.
        spins = [-spins[3], -spins[4], spins[5], -spins[0], -spins[1], spins[2]]
        result = {"phase": (values["phase"] + math.pi) % (2 * math.pi)} if "phase" in values else {}
    if not any(spins[:2] + spins[3:5]):
        return result | {"chi_1": spins[2], "chi_2": spins[5]} | _aligned_inclination(values)
    if missing := [name for name in ("iota", "phase") if name not in values]:
        raise BinaryError(f"spin components in the orbital plane need {' and '.join(missing)} too", "Add that column.")

    import lalsimulation

    f_ref = conventions.frequency_of(values)
    conventions.note(
        f"The spin components are taken to hold at {f_ref:g} Hz, and are turned into bilby's angles there."
    )
    angles = lalsimulation.SimInspiralTransformPrecessingWvf2PE(
        values["iota"], *spins, max(mass_1, mass_2), min(mass_1, mass_2), f_ref, (values | result)["phase"]
    )
    return result | dict(zip(("theta_jn", "phi_jl", "tilt_1", "tilt_2", "phi_12", "a_1", "a_2"), angles, strict=True))


def _aligned_inclination(values: Values) -> Values:
    if "iota" not in values:
        return {}
    _require_agreement("theta_jn", values.get("theta_jn", values["iota"]), values["iota"], "iota and aligned spins")
    return {"theta_jn": values["iota"]}


def _spins_from_angles(values: Values) -> Values:
    result: Values = {name: values[name] for name in ("phi_12", "phi_jl") if name in values}
    if "phi_1" in values and "phi_2" in values:
        result.setdefault("phi_12", (values["phi_2"] - values["phi_1"]) % (2 * math.pi))
    for body in "12":
        size, tilt, along = (values.get(f"{name}_{body}") for name in ("a", "tilt", "chi"))
        along = values.get(f"spin_{body}z") if along is None else along
        if size is None and along is not None:
            size = math.hypot(along, values.get(f"chi_{body}_in_plane", 0.0))
        if tilt is None and size is not None and (along is not None or size == 0):
            tilt = math.acos(max(-1.0, min(1.0, along / size))) if along is not None and size else 0.0
        if size is None or tilt is None:
            raise BinaryError(
                f"spin {body} is not fixed by its columns", f"Give a_{body} and tilt_{body}, or chi_{body}."
            )
        if along is not None:
            _require_agreement(f"chi_{body}", along, size * math.cos(tilt), f"a_{body} and tilt_{body}")
        result |= {f"a_{body}": size, f"tilt_{body}": tilt}
    if not is_precessing(result):
        return result | _aligned_inclination(values)
    if "iota" in values and "theta_jn" not in values:
        raise BinaryError("iota is not theta_jn when spins precess", "Give theta_jn, or the spins' components.")
    return result


def _spins(values: Values, mass_1: float, mass_2: float, conventions: Conventions) -> Values:
    has_angles = any(name.startswith(("a_", "tilt_")) or name.endswith("_in_plane") for name in values)
    has_components = any(name in values for name in ("spin_1x", "spin_2x", "spin1_polar", "spin2_polar"))
    if has_angles and (not has_components or {"phi_jl", "theta_jn"} <= values.keys()):
        spins = _spins_from_angles(values)
        if mass_2 > mass_1:
            raise BinaryError(
                "mass_2 is above mass_1, but bilby's spin angles need the heavier body first", "Swap them."
            )
    else:
        spins = _spins_from_components(values, mass_1, mass_2, conventions)
    if not any(spins.get(name) for name in ("a_1", "a_2", "chi_1", "chi_2")) and values.get("chi_eff"):
        raise BinaryError("chi_eff does not fix the two spins", "Give chi_1 and chi_2.")
    if not is_precessing(spins) and abs(values.get("chi_p", 0)) > AGREEMENT:
        raise BinaryError("chi_p does not fix the two spins", "Give a_1, a_2, tilt_1, tilt_2, phi_12 and phi_jl.")
    stated = values.get("reference_frequency")
    if stated and conventions.f_ref and not math.isclose(stated, conventions.f_ref):
        if is_precessing(spins):
            raise BinaryError(
                f"its precessing spins hold at {stated:g} Hz, but the campaign's f_ref is {conventions.f_ref:g} Hz, "
                f"which would make another binary",
                f"Set segment.f_ref to {stated:g}.",
            )
        conventions.note(f"The phase is taken to hold at the campaign's f_ref, not at the file's {stated:g} Hz.")
    return spins


def _tides(values: Values, is_swapped: bool) -> Values:
    if "lambda_1" not in values and "lambda_2" not in values:
        if values.get("lambda_tilde") or values.get("delta_lambda_tilde"):
            raise BinaryError("lambda_tilde is given without the stars' own values", "Give lambda_1 and lambda_2.")
        return {}
    tides = [values.get("lambda_1", 0.0), values.get("lambda_2", 0.0)]
    return dict(zip(("lambda_1", "lambda_2"), reversed(tides) if is_swapped else tides, strict=True))


def _time(values: Values) -> None:
    if "delta_tc" in values:  # PyCBC's offset from the trigger
        time = values.get("trigger_time", 0.0) + values["delta_tc"]
        gap = values.setdefault("geocent_time", time) - time
        if "trigger_time" in values and abs(gap) > 1e-3:
            raise BinaryError(f"the time is {gap:g} s from trigger_time + delta_tc", "Remove the column that is wrong.")
    if "geocent_time" in values:
        values["geocent_time"] += 1e-9 * values.get("geocent_time_ns", 0.0)
        if abs(values["geocent_time"]) >= 2**31:
            raise BinaryError(
                f"geocent_time is {values['geocent_time']:g}", "Give GPS seconds, or a small offset from the trigger."
            )
    elif stated := [name for name in values if name in DETECTOR_TIMES or name == "trigger_time"]:
        raise BinaryError(f"{stated[0]} is given without the time at the Earth's centre", "Give geocent_time.")


def _distance(values: Values, conventions: Conventions) -> None:
    if "luminosity_distance" not in values and ("redshift" in values or "comoving_distance" in values):
        found = with_distance_and_redshift(values, conventions.cosmology)
        values["luminosity_distance"] = float(found["luminosity_distance"])
    elif values.get("redshift", 0) > 0.01:
        own = with_distance_and_redshift({"redshift": values["redshift"]}, conventions.cosmology)
        if not agrees("luminosity_distance", values["luminosity_distance"], float(own["luminosity_distance"]), 0.01):
            conventions.note(f"The file's redshifts and distances are not quite those of {conventions.cosmology}.")
    if math.isnan(values.get("luminosity_distance", 1.0)):
        raise BinaryError("it lies beyond a redshift of 1,000", "Give a nearer distance.")
    if values.get("luminosity_distance") == 0 or values.get("chirp_distance", 1) <= 0:
        raise BinaryError("luminosity_distance is 0", "Give a positive distance in Mpc.")
    if values.keys() & {"luminosity_distance", "chirp_distance"} and values.pop("network_snr", None) is not None:
        conventions.note("network_snr is not used, since the distance is given.")


def standard_binary(stated: Values, conventions: Conventions) -> Values:
    """Detector-frame masses with the heavier body first, and spins as chi_1 and chi_2 or as bilby's angles.

    Whatever else is stated must agree with those.
    """
    values = dict(stated)
    for name, value in values.items():
        is_overruled = conventions.masses_overrule and name in ("chirp_mass", "symmetric_mass_ratio")
        if not is_overruled and (problem := range_problem(name, value)):
            raise BinaryError(*problem)
    if values.get("eccentricity", 0) >= 1:
        raise BinaryError(f"eccentricity is {values['eccentricity']:g}", "Give a value from 0 to below 1.")
    _time(values)
    _distance(values, conventions)
    _angles_from_cosines(values)
    mass_1, mass_2 = _masses(values, conventions)
    masses, is_swapped = mass_measures(max(mass_1, mass_2), min(mass_1, mass_2)), mass_2 > mass_1
    if "chirp_distance" in values:
        values.setdefault("luminosity_distance", values["chirp_distance"] * chirp_distance_factor(masses["chirp_mass"]))
    if is_swapped:
        conventions.note("Where mass 2 is the heavier, the bodies are exchanged and the phase turns by pi.")
    renamed = {"dquad_mon_1": "dquad_mon_2", "dquad_mon_2": "dquad_mon_1"} if is_swapped else {}
    binary = (
        {name: masses[name] for name in ("mass_1", "mass_2", "chirp_mass", "mass_ratio")}
        | {name: values[name] for name in KEPT if name in values}
        | _spins(values, mass_1, mass_2, conventions)
        | _tides(values, is_swapped)
        | {renamed.get(name, name): values[name] for name in names_in("waveform") if values.get(name)}
    )
    compared = with_bodies_exchanged(values) if is_swapped else values
    if reason := contradiction(compared, binary, conventions.frequency_of(values), conventions.cosmology):
        raise BinaryError(reason, "Remove the column that is wrong.")
    return binary
