"""Windows of arrival time: (detector, earliest or latest), in seconds from the start of the geocentric prior."""

import numpy as np

from chirpcheck.infer.problem import Problem
from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.network import EARTH_LIGHT_SECONDS, Network
from chirpcheck.physics.priors import support


def light_times(network: Network) -> Real:
    """(detector, detector)."""
    return np.array([network.light_times(detector) for detector in range(len(network.positions))])


def prior_windows(problem: Problem) -> Real:
    start, end = support(problem.priors["geocent_time"])
    windows = np.tile([-EARTH_LIGHT_SECONDS, end - start + EARTH_LIGHT_SECONDS], (len(problem.exact.sites), 1))
    for window, site in zip(windows, problem.exact.sites, strict=True):
        if (own := problem.priors.get(f"{site.name}_time")) is not None:
            window[:] = np.clip([own.minimum - start, own.maximum - start], *window)
    return coincident(windows, problem.network)


def coincident(windows: Real, network: Network) -> Real:
    """Less the times that light cannot join to every other detector's window."""
    light = light_times(network)
    return np.column_stack([(windows[:, 0] - light).max(axis=1), (windows[:, 1] + light).min(axis=1)])


def arrival_times(problem: Problem, samples: Columns) -> Real:
    """(sample, detector)."""
    since_start = samples["geocent_time"] - support(problem.priors["geocent_time"])[0]
    return since_start[:, None] + problem.network.delays(samples["ra"], samples["dec"])
