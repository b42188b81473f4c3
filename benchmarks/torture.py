"""Recoveries of random hard cases, against a reference that cuts the prior into slices and adds their evidences.

    python benchmarks/torture.py FOLDER --seed 1 --aligned 200 --glitched 100 --precessing 15

The `glitched` cases are further aligned ones, of the hardest kind: a glitch rivals the signal, in several detectors.

FOLDER keeps each recovery and each reference, so a run resumes. Delete its `recovered` to try a changed sampler against
the same references. A slice can lose a mode too, so where the two disagree the reference is made again with finer
slices, and that one stands.
"""

import argparse
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from events import ALIGNED, ANGLES, PRECESSING, TRIGGER, Event, analysis_of, cached, draw_truth, signal_and_snr
from scipy.special import logsumexp
from slices import sliced

from chirpcheck.campaign.inject import Glitch
from chirpcheck.numerics.weights import normalised

NETWORKS = (("H1",), ("H1", "L1"), ("H1", "L1"), ("H1", "L1", "V1"), ("H1", "K1", "L1", "V1"))
MODELS = {
    "aligned": ("IMRPhenomXAS", ALIGNED, ("IMRPhenomD", "IMRPhenomXHM")),
    "precessing": ("IMRPhenomXPHM", PRECESSING, ("IMRPhenomXP", "IMRPhenomPv2")),
}
"""The recovery's waveform, its spins, and the wrong models that may be injected."""
SLICES = {"aligned": ((3, 2), (5, 4), (9, 7)), "precessing": ((2, 2), (3, 3))}
"""In time and chirp mass: at first, and after each disagreement."""
EVIDENCE_ERROR, MODE_WEIGHT = 0.5, 0.05
FIRST_GLITCHED = 10_000


class Case(NamedTuple):
    event: Event
    words: str
    is_glitched: bool


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_glitch(rng: np.random.Generator, detectors: tuple[str, ...]) -> Glitch:
    """Two in three are inside the time prior of 0.1 s each way."""
    offset = rng.uniform(0, 0.1) if rng.random() < 2 / 3 else log_uniform(rng, 0.1, 0.4)
    return Glitch(
        kind=str(rng.choice(["blip", "sine_gaussian", "scattered_light"])),
        detector=str(rng.choice(detectors)),
        snr=log_uniform(rng, 5, 100),
        offset=float(rng.choice([-1, 1]) * offset),
    )


def random_case(kind: str, seed: int, number: int) -> Case:
    """Half of the signals are below SNR 50, where glitches compete with them."""
    rng, (model, spins, others) = np.random.default_rng([seed, list(MODELS).index(kind), number]), MODELS[kind]
    detectors = NETWORKS[rng.integers(len(NETWORKS))]
    snr = log_uniform(rng, 6, 50) if rng.random() < 0.5 else log_uniform(rng, 50, 3000)
    injected = str(rng.choice(others)) if rng.random() < 0.3 else model
    glitches = [random_glitch(rng, detectors) for _ in range(rng.choice(3, p=[0.25, 0.45, 0.3]))]
    duration, lightest = (8, 10) if kind == "aligned" and rng.random() < 0.2 else (4, 15)
    mass = log_uniform(rng, 1.1 * lightest, 70)
    low, high = (lightest, 100) if rng.random() < 0.7 else (max(lightest, 0.7 * mass), 1.4 * mass)
    prior = ANGLES | spins | {"chirp_mass": f"Uniform({low}, {high})", "mass_ratio": "Uniform(0.125, 1)"}

    source = analysis_of(detectors, prior | {"luminosity_distance": 1.0}, duration, waveform=injected)
    truth = draw_truth(source, rng) | {"chirp_mass": mass, "geocent_time": TRIGGER + rng.uniform(-0.07, 0.07)}
    signal, at_one_mpc = signal_and_snr(source, truth)
    truth["luminosity_distance"] = distance = at_one_mpc / snr
    prior["luminosity_distance"] = f"PowerLaw(2, {min(50, distance / 4)}, {max(8000, 2 * distance)})"
    analysis = analysis_of(detectors, prior, duration, waveform=model, sampler={"ess": 500})
    words = [f"{'+'.join(detectors)}, SNR {snr:.0f}, chirp mass {mass:.0f} in {low:.0f}-{high:.0f}"]
    words += [injected] * (injected != model)
    words += [f"{each.kind} {each.snr:.0f} in {each.detector} at {each.offset:+.3f}" for each in glitches]
    rivalled = any(each.snr > max(snr / 2, 10) and abs(each.offset) < 0.13 for each in glitches)
    event = Event.in_noise(analysis, truth, signal / distance, rng, glitches)
    return Case(event, "; ".join(words), rivalled and len(detectors) > 1)


def recovered(event: Event, seed: int) -> dict:
    posterior = event.recover(seed)
    kept = {name: posterior.samples[name].tolist() for name in ("geocent_time", "chirp_mass", "weight")}
    return posterior.diagnostics.model_dump() | kept


def differences(ours: dict, reference: dict) -> tuple[float, float]:
    """In log evidence; and the greatest weight of a slice to which the recovery gives under a third of its due."""
    logs = np.array(reference["log_evidences"])
    found = np.histogram2d(ours["geocent_time"], ours["chirp_mass"], reference["edges"], weights=ours["weight"])[0]
    due = normalised(logs)
    return ours["log_bayes_factor"] - float(logsumexp(logs)), float(due[found.ravel() < due / 3].max(initial=0))


def disagree(error: float, missed: float) -> bool:
    return abs(error) > EVIDENCE_ERROR or missed > MODE_WEIGHT


def judge(folder: Path, kind: str, seed: int, number: int) -> dict:
    (event, words, _), name = random_case(kind, seed, number), f"{kind}-{seed}-{number}.json"
    ours = cached(folder / "recovered" / name, lambda: recovered(event, number))
    row = {"status": ours["status"], "cpu": ours["cpu_seconds"], "error": np.nan, "missed": np.nan, "finer": False}
    notes = [*ours["refinements"], *ours["flags"]]
    for finer, shape in enumerate(SLICES[kind] if ours["status"] == "ok" else ()):
        path = folder / "sliced-{}x{}".format(*shape) / name
        reference = cached(path, lambda shape=shape: sliced(event, *shape, number))
        row["error"], row["missed"], row["finer"] = *differences(ours, reference), bool(finer)
        notes += [f"reference: {flag}" for flag in reference["flags"]]
        if not disagree(row["error"], row["missed"]):
            break
        notes.append("off by {error:+.2f} and {missed:.2f} from {}x{}".format(*shape, **row))
    row["wrong"] = disagree(row["error"], row["missed"])
    verdict = "WRONG" if row["wrong"] else row["status"]
    print(
        f"{kind} {number}: {verdict}, {row['error']:+.2f}, {row['cpu']:.1f} s | {words} | {'; '.join(notes)}",
        flush=True,
    )
    return row


def summarise(kind: str, rows: list[dict]) -> None:
    column = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    print(
        f"{len(rows)} {kind}: {(column['status'] == 'flagged').sum()} flagged, {column['wrong'].sum()} ok but wrong,",
        f"{column['finer'].sum()} sliced again; ln B off by {np.nanmedian(np.abs(column['error'])):.2f} at the median",
        f"and {np.nanmax(np.abs(column['error'])):.2f} at most;",
        f"CPU s {np.median(column['cpu']):.1f} at the median and {column['cpu'].max():.0f} at most",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--aligned", type=int, default=200)
    parser.add_argument("--glitched", type=int, default=100)
    parser.add_argument("--precessing", type=int, default=15)
    options = parser.parse_args()
    glitched = (number for number in count(FIRST_GLITCHED) if random_case("aligned", options.seed, number).is_glitched)
    for group, kind, numbers in [
        ("aligned", "aligned", count()),
        ("glitched", "aligned", glitched),
        ("precessing", "precessing", count()),
    ]:
        if size := getattr(options, group):
            summarise(group, [judge(options.folder, kind, options.seed, number) for number in islice(numbers, size)])


if __name__ == "__main__":
    main()
