"""Checking the quantities that a table states beyond those that fix its binary."""

import math
from collections.abc import Iterator, Mapping

from chirpcheck.physics.cosmology import with_distance_and_redshift
from chirpcheck.physics.masses import mass_measures
from chirpcheck.physics.parameters import CARTESIAN_SPINS, DETECTOR_TIMES, MASS_SCALES, PERIODS, is_precessing

AGREEMENT = 2e-3  # between redundant columns, which are often rounded to a few digits
FRAME_AGREEMENT = 0.02  # for what follows from several rounded angles
OTHER_COSMOLOGY = 0.05  # by which the usual cosmologies' distances may differ
LONGEST_DELAY = 0.0225  # from the geocentre to a detector, s, with a millisecond for rounding
REFERENCE_CHIRP_MASS = 1.4 * 2**-0.2  # of the chirp distance
SMALLEST_LEVER = 0.05  # an azimuth of less in-plane spin, or so near a pole, is lost in the rounding
OF_EACH_BODY = ("mass_#_source", "a_#", "tilt_#", "chi_#", "chi_#_in_plane", "spin_#z")

Values = Mapping[str, float]
Implied = tuple[str, float, str, float]
"""A quantity, its value, what gives that, and the tolerance."""


def agrees(name: str, stated: float, implied: float, tolerance: float = AGREEMENT) -> bool:
    """The tolerance is relative for values above 1, and for redshifts."""
    rounding = 0.0051 if round(stated, 2) == stated else 0.0
    if name in PERIODS:
        return abs(math.remainder(stated - implied, PERIODS[name])) <= max(tolerance, rounding)
    return abs(stated - implied) <= max(rounding, tolerance * max(abs(implied), 0.02 if name == "redshift" else 1))


def chirp_distance_factor(chirp_mass: float) -> float:
    """The luminosity distance over the chirp distance."""
    return float((chirp_mass / REFERENCE_CHIRP_MASS) ** (5 / 6))


def _spin(binary: Values, body: str) -> tuple[float, float]:
    """Along the orbit's axis, and across it."""
    if f"a_{body}" not in binary:
        return binary[f"chi_{body}"], 0.0
    size, tilt = binary[f"a_{body}"], binary[f"tilt_{body}"]
    return size * math.cos(tilt), size * math.sin(tilt)


def _spins(binary: Values) -> Iterator[Implied]:
    (along_1, across_1), (along_2, across_2), ratio = _spin(binary, "1"), _spin(binary, "2"), binary["mass_ratio"]
    yield "chi_eff", (along_1 + ratio * along_2) / (1 + ratio), "the spins", 2 * AGREEMENT
    yield "chi_p", max(across_1, ratio * (4 * ratio + 3) / (4 + 3 * ratio) * across_2), "the spins", 2 * AGREEMENT
    basis = "the spin's other columns"
    for body, along, across in (("1", along_1, across_1), ("2", along_2, across_2)):
        size = math.hypot(along, across)
        forms = {"chi_#": along, "spin_#z": along, "chi_#_in_plane": across, "a_#": size, "spin#_a": size}
        yield from ((name.replace("#", body), value, basis, 2 * AGREEMENT) for name, value in forms.items())
        if size > SMALLEST_LEVER:
            yield f"tilt_{body}", math.atan2(across, along), basis, FRAME_AGREEMENT
        if across < AGREEMENT:
            yield from ((f"spin_{body}{axis}", 0.0, basis, 2 * AGREEMENT) for axis in "xy")


def _angles(stated: Values, binary: Values, f_ref: float) -> Iterator[Implied]:
    """Those of one frame, from those of the other."""
    basis = f"the other angles and spins, at {f_ref:g} Hz,"
    yield "viewing_angle", min(binary["theta_jn"], math.pi - binary["theta_jn"]), "the angles", AGREEMENT
    yield "theta_jn", binary["theta_jn"], basis, FRAME_AGREEMENT
    if not (is_precessing(binary) and {"phi_jl", "phi_12", "phase"} <= binary.keys()):
        return
    levers = [_spin(binary, body)[1] > SMALLEST_LEVER for body in "12"]
    if all(levers):
        yield "phi_12", binary["phi_12"], basis, FRAME_AGREEMENT
    if any(levers) and math.sin(binary["theta_jn"]) > SMALLEST_LEVER:
        yield "phi_jl", binary["phi_jl"], basis, 5 * FRAME_AGREEMENT
    if stated.get("phi_jl") != binary["phi_jl"] or stated.keys().isdisjoint(("iota", "spin_1x", "spin_2x", "phi_1")):
        return  # the components gave the angles, or are not stated
    from chirpcheck.physics.waveforms.frames import orbital_frame

    iota, *spins = orbital_frame(binary, f_ref)
    yield "iota", iota, basis, FRAME_AGREEMENT
    yield from ((name, value, basis, FRAME_AGREEMENT) for name, value in zip(CARTESIAN_SPINS, spins, strict=True))
    if all(levers) and "phi_1" in stated:
        yield "phi_2", stated["phi_1"] + binary["phi_12"], "phi_1 and phi_12", FRAME_AGREEMENT


def _tides(binary: Values) -> Iterator[Implied]:
    from bilby.gw import conversion

    stars = binary["lambda_1"], binary["lambda_2"], binary["mass_1"], binary["mass_2"]
    effective = conversion.lambda_1_lambda_2_to_lambda_tilde(*stars)
    difference = conversion.lambda_1_lambda_2_to_delta_lambda_tilde(*stars)
    yield "lambda_tilde", effective, "the stars' own values", 0.01
    yield "delta_lambda_tilde", difference, "the stars' own values", 0.01 * max(1, effective / max(1, abs(difference)))


def _distances(stated: Values, binary: Values, cosmology: str) -> Iterator[Implied]:
    masses = mass_measures(binary["mass_1"], binary["mass_2"])
    source = [name for name in MASS_SCALES if stated.get(f"{name}_source")]
    distance = binary.get("luminosity_distance")
    stretch, slack = masses[source[0]] / stated[f"{source[0]}_source"] if source else 1.0, 0.0
    if distance:
        yield "chirp_distance", distance / chirp_distance_factor(masses["chirp_mass"]), "the other columns", AGREEMENT
    if distance and (source or "redshift" in stated or "comoving_distance" in stated):
        redshift = float(with_distance_and_redshift({"luminosity_distance": distance}, cosmology)["redshift"])
        yield "redshift", redshift, f"luminosity_distance and {cosmology}", OTHER_COSMOLOGY
        stretch = 1 + stated.get("redshift", redshift)
        slack = 0.0 if "redshift" in stated else OTHER_COSMOLOGY * redshift / stretch
        yield "comoving_distance", distance / stretch, "luminosity_distance and the redshift", 3 * AGREEMENT + slack
    for name in source:
        yield f"{name}_source", masses[name] / stretch, "the other masses and the redshift", 3 * AGREEMENT + slack


def with_bodies_exchanged(stated: Values) -> Values:
    """Less the azimuths and in-plane components, whose frame turns with the exchange."""
    pairs = [(name.replace("#", "1"), name.replace("#", "2")) for name in OF_EACH_BODY]
    renamed = dict(pairs) | {second: first for first, second in pairs}
    kept = (name for name in stated if name in renamed or not name.startswith(("spin", "phi_")))
    return {renamed.get(name, name): stated[name] for name in kept}


def contradiction(stated: Values, binary: Values, f_ref: float, cosmology: str) -> str | None:
    """The first stated quantity that `binary`, which was made from the others, does not have."""
    implied = [*_spins(binary), *_distances(stated, binary, cosmology)]
    if "theta_jn" in binary:
        implied += _angles(stated, binary, f_ref)
    if "lambda_1" in binary and ("lambda_tilde" in stated or "delta_lambda_tilde" in stated):
        implied += _tides(binary)
    for name, value, basis, tolerance in implied:
        if name in stated and not agrees(name, stated[name], value, tolerance):
            return f"{name} is {stated[name]:g}, but {basis} give {value:g}"
    for name in sorted(stated.keys() & DETECTOR_TIMES):
        if abs(delay := stated[name] - binary["geocent_time"]) > LONGEST_DELAY:
            return f"{name} is {delay:g} s from geocent_time, which is more than light needs from the Earth's centre"
    return None
