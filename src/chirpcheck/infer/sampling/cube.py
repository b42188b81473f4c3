"""Maps from the unit cube to parameters, which straighten the known degeneracies and keep the prior exactly."""

from collections.abc import Callable, Collection
from functools import cached_property

import numpy as np
from bilby.core.prior import PriorDict, Uniform
from scipy.special import ndtri
from scipy.stats import qmc

from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.network import Network, direction
from chirpcheck.physics.priors import (
    constraint_names,
    fixed_values,
    free_names,
    heavier_first,
    is_isotropic,
    is_periodic,
    rescaled,
    spans,
    tied_names,
    wrapped,
)

EDGE = 1e-12
"""Points keep this far from the cube's faces, where some priors are singular."""
AZIMUTHS = ("phi_12", "phi_jl", "phase")
Map = Callable[[Columns, Columns], Real | float]
"""Adds some parameters, from the unit coordinates and those already made, and returns their log prior density."""


def normal_scores(unit: Real) -> Real:
    """Points of the cube in probit coordinates, finite even on its faces."""
    return np.asarray(ndtri(np.clip(unit, EDGE, 1 - EDGE)))


class Cube:
    """Coordinates for the parameters in `names`, which may hold fixed ones and names that the prior lacks.

    Searches and samplers need a dimension, so with `never_empty` a fixed binary gets one on which nothing depends.
    Polarisation is counted in the frame of detector `lead`, which is singular where that detector is deaf.
    """

    def __init__(
        self,
        priors: PriorDict,
        names: Collection[str],
        network: Network,
        cosmology: str,
        never_empty: bool = False,
        lead: int = 0,
    ) -> None:
        self.priors, self.network, self.cosmology, self._lead = priors, network, cosmology, lead
        self.names = [name for name in free_names(priors) if name in names]
        self.fixed = {name: value for name, value in fixed_values(priors).items() if name in names}
        self.constrained = any(name in names for name in constraint_names(priors))
        self.periodic = [
            index for index, name in enumerate(self.names) if name in AZIMUTHS and is_periodic(priors[name])
        ]
        self._maps = self._choose_maps()
        self._plain = [name for name in self.names if not any(name in made for made in self._maps)]
        if never_empty and not self.names:
            self.names = ["idle"]

    def __len__(self) -> int:
        return len(self.names)

    def __call__(self, points: Real) -> tuple[Columns, Real]:
        """The parameters, and the log density of the prior in the cube (minus infinity against a constraint)."""
        unit = dict(zip(self.names, np.clip(points, EDGE, 1 - EDGE).T, strict=True))
        columns = {name: np.full(len(points), value) for name, value in self.fixed.items()}
        columns |= rescaled(self.priors, {name: unit[name] for name in self._plain})
        columns, log_density = heavier_first(self.priors, columns), np.zeros(len(points))
        for make in self._maps.values():
            log_density += make(unit, columns)
        if self.constrained:
            log_density = np.where(self.priors.evaluate_constraints(dict(columns)), log_density, -np.inf)
        return columns, np.nan_to_num(log_density, nan=-np.inf, neginf=-np.inf)

    def locate(self, columns: Columns) -> list[Real]:
        """The coordinates that give these parameters, in a cube of sky, polarisation and inclination."""
        unit = {name: self.priors[name].cdf(columns[name]) for name in self._plain}
        if ("ra", "dec") in self._maps:
            x, y, z = self.network.sky_axes() @ direction(columns["ra"], columns["dec"]).T
            unit |= {"ra": np.arctan2(y, x) / (2 * np.pi) % 1, "dec": (z + 1) / 2}
        if ("psi",) in self._maps:
            unit["psi"] = (columns["psi"] - self._plus_angle(columns)) / np.pi % 1
        return [unit[name] for name in self.names]

    @cached_property
    def log_allowed(self) -> float:
        """The log of the prior mass that the constraints leave, by which evidences are normalised."""
        if not self.constrained:
            return 0.0
        _, log_density = self(qmc.Sobol(len(self), rng=0).random(2**14))
        return float(np.log(np.exp(log_density).mean()))

    def _choose_maps(self) -> dict[tuple[str, ...], Map]:
        priors, free = self.priors, set(self.names) - tied_names(self.priors)
        maps: dict[tuple[str, ...], Map] = {}
        if free >= {"ra", "dec"} and is_isotropic(priors):
            maps["ra", "dec"] = self._sky
        if free >= {"ra", "dec", "psi"} and is_periodic(priors["psi"], np.pi):
            maps["psi",] = self._polarisation
        if free >= {"geocent_time"} and isinstance(priors["geocent_time"], Uniform):
            maps["geocent_time",] = self._arrival_time
        aligned, tilted = ("chi_1", "chi_2"), ("a_1", "a_2", "tilt_1", "tilt_2")
        if free >= set(aligned) and all(np.isfinite(priors[name].width) for name in aligned):
            maps[aligned] = self._aligned_spins
        elif free >= set(tilted) and all(self._is_any_spin_up_to_a_size(body) for body in "12"):
            maps[tilted] = self._tilted_spins
        return maps

    def _is_any_spin_up_to_a_size(self, body: str) -> bool:
        size = self.priors[f"a_{body}"]
        return bool(size.minimum == 0 and size.maximum <= 1) and spans(self.priors[f"tilt_{body}"], np.pi)

    def _sky(self, unit: Columns, columns: Columns) -> float:
        height, longitude = 2 * unit["dec"] - 1, 2 * np.pi * unit["ra"]
        radius = np.sqrt(1 - height**2)
        x, y, z = self.network.sky_axes().T @ [radius * np.cos(longitude), radius * np.sin(longitude), height]
        columns |= {"ra": wrapped(np.arctan2(y, x), self.priors["ra"]), "dec": np.arcsin(np.clip(z, -1, 1))}
        return 0.0

    def _polarisation(self, unit: Columns, columns: Columns) -> float:
        columns["psi"] = wrapped(np.pi * unit["psi"] + self._plus_angle(columns), self.priors["psi"])
        return 0.0

    def _plus_angle(self, columns: Columns) -> Real:
        """At which the lead hears only plus. We count from it, since psi itself whirls round the poles."""
        plus, cross = self.network.patterns(columns["ra"], columns["dec"], np.zeros_like(columns["ra"]))
        return np.asarray(np.arctan2(cross[:, self._lead], plus[:, self._lead]) / 2)

    def _arrival_time(self, unit: Columns, columns: Columns) -> float:
        """The coordinate is the time at the first detector, wrapped so that the prior stays uniform."""
        prior, delay = self.priors["geocent_time"], self.network.delays(columns["ra"], columns["dec"])[:, 0]
        columns["geocent_time"] = prior.minimum + (unit["geocent_time"] * prior.width - delay) % prior.width
        return 0.0

    def _aligned_spins(self, unit: Columns, columns: Columns) -> Real:
        first, second = self.priors["chi_1"], self.priors["chi_2"]
        bounds = (first.minimum, first.maximum), (second.minimum, second.maximum)
        chi_1, chi_2, volume = _from_effective_spin(unit["chi_1"], unit["chi_2"], self._mass_ratio(columns), *bounds)
        columns |= {"chi_1": chi_1, "chi_2": chi_2}
        return _log(volume * first.prob(chi_1) * second.prob(chi_2))

    def _tilted_spins(self, unit: Columns, columns: Columns) -> Real:
        """The coordinates are the aligned parts, and the size of each part in the plane."""
        limits = [self.priors[f"a_{body}"].maximum for body in "12"]
        bounds = [(-limit, limit) for limit in limits]
        *aligned, density = _from_effective_spin(unit["tilt_1"], unit["tilt_2"], self._mass_ratio(columns), *bounds)
        for body, chi, limit in zip("12", aligned, limits, strict=True):
            room = np.sqrt(np.maximum(limit**2 - chi**2, 0))
            in_plane = room * unit[f"a_{body}"]
            size, tilt = np.minimum(np.hypot(chi, in_plane), limit), np.arctan2(in_plane, chi)
            columns |= {f"a_{body}": size, f"tilt_{body}": tilt}
            density = (
                density * self.priors[f"a_{body}"].prob(size) * self.priors[f"tilt_{body}"].prob(tilt) * room / size
            )
        return _log(density)

    def _mass_ratio(self, columns: Columns) -> Real:
        if "mass_ratio" in columns:
            return columns["mass_ratio"]
        source = waveform_parameters(columns, self.cosmology)
        return source["mass_2"] / source["mass_1"]


def _log(density: Real) -> Real:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(density)


def _from_effective_spin(
    along: Real, across: Real, mass_ratio: Real, first: tuple[float, float], second: tuple[float, float]
) -> tuple[Real, Real, Real]:
    """Aligned spins, and the map's Jacobian, from the effective spin and the position on its line through the box."""
    share_1, share_2 = 1 / (1 + mass_ratio), mass_ratio / (1 + mass_ratio)
    least, most = (share_1 * first[end] + share_2 * second[end] for end in (0, 1))
    effective = least + along * (most - least)
    low = np.maximum(second[0], (effective - share_1 * first[1]) / share_2)
    high = np.minimum(second[1], (effective - share_1 * first[0]) / share_2)
    chi_2 = low + across * (high - low)
    chi_1 = np.clip((effective - share_2 * chi_2) / share_1, *first)
    return chi_1, chi_2, (most - least) * (high - low) / share_1
