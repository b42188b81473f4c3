"""Time and memory of SUMMARISE and REPORT, each in a fresh process, on a real plan with synthetic measurements.

    python benchmarks/report.py --arms 50 --injections 200
    python benchmarks/report.py --arms 1 --injections 100

The tests of the report use the same folders.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import special

from chirpcheck.artifacts.measurement import LEVELS, Estimate, Forecast, Measurement, Prediction, Residual, Sky
from chirpcheck.artifacts.paths import measurement_path
from chirpcheck.artifacts.plan import Plan, Unit
from chirpcheck.artifacts.posterior import Diagnostics, Posterior
from chirpcheck.assess.measure.distributions import distributions
from chirpcheck.assess.parameters import DERIVED, LIKELIHOOD

PRIOR = {
    "chirp_mass": "Uniform(25, 35)",
    "mass_ratio": "Uniform(0.3, 1)",
    "chi_1": "Uniform(-0.8, 0.8)",
    "chi_2": "Uniform(-0.8, 0.8)",
    "luminosity_distance": "PowerLaw(2, 100, 3000)",
    "theta_jn": "Sine()",
    "ra": "Uniform(0, 2 * np.pi)",
    "dec": "Cosine()",
    "psi": "Uniform(0, np.pi)",
    "phase": "Uniform(0, 2 * np.pi)",
}
NAMES = tuple(dict.fromkeys((*PRIOR, "geocent_time", *(set(DERIVED) - {"chi_p", "lambda_tilde"}), LIKELIHOOD)))
BANDS = ("all", "20-40 Hz", "40-80 Hz", "80-160 Hz", "160-320 Hz", "320-512 Hz")
WIDTHS = 2 * special.ndtri((1 + np.array(LEVELS)) / 2)
ESS, SHAPE_SAMPLES = 1000, 50


def campaign(name: str, injections: int, factors: dict) -> dict:
    return {
        "name": name,
        "seed": 1,
        "detectors": {detector: {"asd": "aLIGO_O4_high_asd.txt"} for detector in ("H1", "L1")},
        "segment": {"duration": 4, "sample_rate": 1024, "f_low": 20, "f_high": 512, "f_ref": 20, "trigger_time": 1e9},
        "injections": {"from_prior": injections},
        "control": {"inject": {"waveform": "IMRPhenomXAS"}, "recover": {"waveform": "IMRPhenomXAS", "prior": PRIOR}},
        "factors": factors,
    }


def gains(count: int) -> dict:
    levels = {
        f"gain {index}": {"inject": {"calibration": {"amplitude": 1 + index / 500}}} for index in range(1, count + 1)
    }
    return {"calibration": levels} if levels else {}


def posterior_of(estimates: dict[str, Estimate], diagnostics: Diagnostics, size: int) -> Posterior:
    rng, scores = np.random.default_rng(0), special.ndtri((np.arange(size) + 0.5) / size)
    samples = {name: each.mean + each.sd * rng.permutation(scores) for name, each in estimates.items()}
    return Posterior(samples | {"weight": np.full(size, 1 / size)}, diagnostics)


def measurement(unit: Unit, bias: float, is_quiet: bool) -> Measurement:
    """Gaussian posteriors, exact but for `bias` widths in the distance. Arms share their noise."""
    rng = np.random.default_rng([unit.injection, unit.repeat])
    own = np.random.default_rng(int(unit.measurement_key, 16))
    scores = rng.standard_normal(len(NAMES)) * (not is_quiet) + own.standard_normal(len(NAMES)) / ESS**0.5
    estimates, snr = {}, rng.uniform(8, 40)
    for name, score in zip(sorted(NAMES), scores, strict=True):
        truth = unit.truth.get(name, rng.uniform(0.5, 1))
        sd = 0.002 if name == "geocent_time" else 0.02 * (1 + abs(truth))
        score += bias * (name == "luminosity_distance")
        mean, rank = truth + score * sd, float(np.clip(special.ndtr(-score), 1e-4, 1 - 1e-4))
        ends = {"lower90": mean - sd * WIDTHS[2] / 2, "upper90": mean + sd * WIDTHS[2] / 2, "widths": sd * WIDTHS}
        estimates[name] = Estimate(
            truth=truth, median=mean, mean=mean, sd=sd, rank=rank, smoothed_rank=rank, information_gain=2, **ends
        )
    residuals = [Residual(detector="network", band="all", statistic="coherent_snr", value=rng.normal(0, 2))]
    for detector, band in ((detector, band) for detector in ("H1", "L1") for band in BANDS):
        excess = rng.standard_normal()
        values = {"power": (1 + excess / 15) * (not is_quiet), "excess": excess}
        residuals += [Residual(detector=detector, band=band, statistic=kind, value=values[kind]) for kind in values]
    width, sky = estimates["luminosity_distance"].sd, rng.uniform()
    predictions = {"luminosity_distance": Prediction(shift=bias * width, width=width)}
    diagnostics = Diagnostics(
        status="ok", method="fast", sampled=tuple(PRIOR), matched_filter_snr=snr, likelihood_calls=30_000, ess=ESS
    ).model_copy(update={"explored_by": "nessai", "drawn_by": "importance"})
    return Measurement(
        diagnostics=diagnostics,
        distributions=distributions(posterior_of(estimates, diagnostics, SHAPE_SAMPLES), estimates),
        optimal_snr=snr,
        estimates=estimates,
        sky=Sky(area90=300, searched_area=300 * sky, searched_probability=sky, smoothed_rank=sky),
        residuals=residuals,
        forecast=Forecast(snr=snr, mismatch=1e-3, predictions=predictions) if is_quiet else None,
    )


def measured_folder(root: Path, settings: dict, failed: Sequence[int] = ()) -> Plan:
    """`failed` counts the units that get no measurement. A gain of 1% moves the distance by a tenth of a width."""
    from chirpcheck.stages import plan as planning

    (root / "campaign.yaml").write_text(json.dumps(settings), encoding="utf-8")
    plan = planning.run(root / "campaign.yaml", None, set(), "0" * 64, root)
    arms = {arm.name: arm.inject for arm in plan.arms}
    for index, unit in enumerate(plan.units):
        if index not in failed:
            bias, is_quiet = 10 * (1 - arms[unit.arm].calibration.amplitude), arms[unit.arm].noise.kind == "zero"
            measurement(unit, bias, is_quiet).write(root / measurement_path(unit.measurement_key))
    return plan


def write_shown_posteriors(root: Path, plan: Plan) -> None:
    from chirpcheck.report.shown import shown_posteriors

    units = {unit.posterior_key: unit for unit in plan.units}
    for path in shown_posteriors(root):
        measured = Measurement.read(root / measurement_path(units[path.stem].measurement_key))
        posterior_of(measured.estimates, measured.diagnostics, ESS).write(root / path)


def timed(stage: str, root: Path) -> None:
    code = (
        f"import pathlib, sys; from chirpcheck.stages.{stage} import run; run(pathlib.Path(sys.argv[1])); "
        # A child's ru_maxrss starts from its parent's, so the peak is read from the kernel's own count.
        "peak = open('/proc/self/status').read().split('VmHWM:')[1].split()[0]; print(int(peak) // 1000, end=' MB, ')"
    )
    print(f"{stage}: ", end="", flush=True)
    start = time.perf_counter()
    _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.executable, [sys.executable, "-c", code, root]), 0)
    if status:
        raise SystemExit(f"{stage} failed")
    print(f"{usage.ru_utime + usage.ru_stime:.1f} CPU s, {time.perf_counter() - start:.1f} s on the clock")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--arms", type=int, default=50)
    parser.add_argument("--injections", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="work in this new folder, and keep it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        root.mkdir(exist_ok=not options.keep)
        plan = measured_folder(root, campaign("benchmark", options.injections, gains(options.arms - 1)))
        print(f"{len(plan.units):,} recoveries in {len(plan.arms)} arms, {len(NAMES)} parameters")
        timed("summarise", root)
        write_shown_posteriors(root, plan)
        timed("report", root)
        print(f"report.html: {(root / 'report.html').stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
