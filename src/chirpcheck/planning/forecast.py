"""`plan --forecast`: each arm's expected bias, without sampling."""

from pathlib import Path

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Table

from chirpcheck.artifacts.measurement import Forecast
from chirpcheck.artifacts.observation import Observation
from chirpcheck.artifacts.plan import Arm, Plan, Unit
from chirpcheck.assess.design import withheld_of
from chirpcheck.assess.measure.forecast import linear_forecast
from chirpcheck.assess.measure.prior import Model
from chirpcheck.assess.mismatch import mismatches_of
from chirpcheck.assess.parameters import has_edges
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.physics.band import band_frequencies
from chirpcheck.report.terminal.listing import plain
from chirpcheck.simulate.noise import known_psd
from chirpcheck.simulate.unit import recorded_signal

INJECTIONS_SHOWN = 5
PARAMETERS_SHOWN = 3
HEADINGS = ("injection", "SNR", "mismatch", "parameter", "bias", "in widths", "full fit", "one width at SNR", "doubts")


def unit_forecast(arm: Arm, unit: Unit, model: Model, inputs: Path) -> Forecast | None:
    """For the unit's signal in zero noise, with the known PSD and the first of the recovery's waveforms."""
    analysis, signals = arm.analysis, recorded_signal(arm, unit, inputs)
    names = tuple(sorted(analysis.detectors))
    psd = np.array([known_psd(name, analysis.detectors[name], analysis.segment, inputs) for name in names])
    observation = Observation(
        names, band_frequencies(analysis.segment), np.array([signals[name] for name in names]), psd
    )
    likelihood = ExactLikelihood(observation, analysis, inputs)
    return linear_forecast(likelihood, observation.strain, model.full_truth(unit.truth or {}), model)


def _shown(arm: Arm, result: Forecast) -> list[str]:
    """The chirp mass, and the other parameters that move most."""
    usable = [name for name in result.predictions if has_edges(name) and name not in withheld_of(arm)]
    order = sorted(usable, key=lambda name: (name != "chirp_mass", result.critical_snr(name) or np.inf))
    return order[:PARAMETERS_SHOWN]


def _arm_table(arm: Arm, units: list[Unit], inputs: Path) -> Table:
    some = f" (first {INJECTIONS_SHOWN} of {len(units)})" if len(units) > INJECTIONS_SHOWN else ""
    table = Table(title=plain(f"Linear forecast for {arm.name}{some}"), title_justify="left", box=None)
    for heading in HEADINGS:
        table.add_column(heading, overflow="fold")
    model = Model.of(arm.analysis, inputs)
    for unit in units[:INJECTIONS_SHOWN]:
        if (result := unit_forecast(arm, unit, model, inputs)) is None:
            table.add_row(
                str(unit.injection), *(len(HEADINGS) - 2) * [""], "the recovery has no waveform at this truth"
            )
            continue
        lead = [str(unit.injection), f"{result.snr:.1f}", f"{result.mismatch:.2g}"]
        for name in _shown(arm, result):
            prediction, critical = result.predictions[name], result.critical_snr(name)
            in_widths = np.array([prediction.shift, prediction.fitted], float) / prediction.width
            figures = f"{prediction.shift:+.3g}", *(f"{value:+.2f}" for value in in_widths)
            table.add_row(
                *lead, name, *figures, f"{critical:.0f}" if critical else "never", "; ".join(prediction.flags)
            )
            lead = 3 * [""]
    return table


def forecast(plan: Plan, inputs: Path) -> RenderableType:
    tables = []
    for arm in plan.arms:
        units = [
            unit for unit in plan.units if unit.arm == arm.name and unit.selected and unit.repeat == 0 and unit.truth
        ]
        if units and mismatches_of(arm) - {"noise"}:
            tables.append(_arm_table(arm, units, inputs))
    return (
        Group(*tables) if tables else "No arm injects a waveform or calibration error, so there is no bias to forecast."
    )
