"""What finding every mode adds to a recovery, and what a loud signal costs.

    python benchmarks/guards.py A --repeats 5     # or B

The signals are those of problems A and B, at SNR 20 and 3,000. The whole of the search, the screening and the guards
counts as added, although a recovery would need some search in any case.
"""

import argparse
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
from events import ALIGNED, ANGLES, PRECESSING, TRIGGER, Event, analysis_of, signal_and_snr

from chirpcheck.infer.fast.integrator import Integrator
from chirpcheck.infer.fast.region_run import RegionRun
from chirpcheck.infer.fast.screening import Screening
from chirpcheck.infer.fast.search import Search

PRIOR = ANGLES | {
    "chirp_mass": "bilby.gw.prior.UniformInComponentsChirpMass(20, 40)",
    "mass_ratio": "bilby.gw.prior.UniformInComponentsMassRatio(0.125, 1)",
    "luminosity_distance": "PowerLaw(2, 1, 8000)",
}
BINARY = {"chirp_mass": 28.1, "mass_ratio": 29 / 36, "luminosity_distance": 1.0, "geocent_time": TRIGGER}
BINARY |= {"theta_jn": 0.6, "psi": 1.1, "phase": 1.3, "ra": 1.375, "dec": -1.2108}
TILTED = {"a_1": 0.4, "a_2": 0.3, "tilt_1": 1.0, "tilt_2": 1.5, "phi_12": 1.7, "phi_jl": 0.3}
PROBLEMS = {"A": ("IMRPhenomXAS", ALIGNED, {"chi_1": 0.3, "chi_2": -0.1}), "B": ("IMRPhenomXPHM", PRECESSING, TILTED)}
GUARDS = [(Search, "__init__"), (Search, "peaks"), (Search, "hidden_peaks"), (Screening, "_log_occam")]
GUARDS += [(RegionRun, "_seek_needles"), (Integrator, "survey_sky")]


def timed(work: Callable[..., Any], seconds: list[float]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        start, result = time.process_time(), work(*arguments)
        seconds.append(time.process_time() - start)
        return result

    return run


def event_of(problem: str, snr: float, seed: int) -> Event:
    waveform, prior, spins = PROBLEMS[problem]
    analysis = analysis_of(("H1", "L1"), PRIOR | prior, waveform=waveform, sampler={"ess": 2000})
    signal, at_one_mpc = signal_and_snr(analysis, BINARY | spins)
    truth = BINARY | spins | {"luminosity_distance": at_one_mpc / snr}
    return Event.in_noise(analysis, truth, signal * snr / at_one_mpc, np.random.default_rng(seed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problem", choices=PROBLEMS)
    parser.add_argument("--repeats", type=int, default=5)
    options, added = parser.parse_args(), []
    event_of("A", 100, 0).recover(0)  # Loads the libraries and the kernels.
    for owner, name in GUARDS:
        setattr(owner, name, timed(getattr(owner, name), added))
    for snr in (20, 3000):
        added.clear()
        totals: list[float] = []
        found = [timed(event_of(options.problem, snr, seed).recover, totals)(seed) for seed in range(options.repeats)]
        print(
            f"{options.problem} at SNR {snr}: {median(totals):.2f} CPU s;",
            f"the search and guards add {sum(added) / (sum(totals) - sum(added)):.0%};",
            *(posterior.diagnostics.status for posterior in found),
            flush=True,
        )


if __name__ == "__main__":
    main()
