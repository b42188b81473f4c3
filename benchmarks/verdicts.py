"""The false-alarm rate and the power of the verdicts, on campaigns with analytic posteriors."""

import argparse

import numpy as np
from analytic import null_campaign
from scipy.stats import binomtest

from chirpcheck.assess.assessment import judge
from chirpcheck.assess.design import Design

FAULTS = {"bias of 0.75 widths": {"bias": 0.75}, "posterior 40% too narrow": {"width": 0.6}}


def fails(seed: int, **faults: float) -> bool:
    """With no fault, whether any verdict fails; with one, whether the spoilt parameter does in its own arm."""
    frames = null_campaign(np.random.default_rng(seed), **faults)
    design = Design("analytic", tuple(frame.design for frame in frames))
    verdicts = judge(design, {frame.design.name: frame for frame in frames})
    if faults:
        verdicts = verdicts[(verdicts.arm == "control") & (verdicts.parameter == "chirp_mass")]
    return bool((verdicts.verdict == "fail").any())


def report(label: str, count: int, **faults: float) -> None:
    failing = sum(fails(seed, **faults) for seed in range(count))
    low, high = binomtest(failing, count).proportion_ci()
    print(f"{label}: {failing} of {count} campaigns fail (95% interval {low:.1%} to {high:.1%})", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nulls", type=int, default=1000)
    parser.add_argument("--faulty", type=int, default=200)
    counts = parser.parse_args()
    report("exact inference", counts.nulls)
    for label, faults in FAULTS.items():
        report(label, counts.faulty, **faults)
