"""How much of a prior lies outside a waveform model's domain."""

from pathlib import Path

import numpy as np
from bilby.core.prior import PriorDict

from chirpcheck.campaign.recover import Analysis
from chirpcheck.numerics.arrays import Columns, rows_of, take
from chirpcheck.physics.conversions import every_form
from chirpcheck.physics.settings import Waveform
from chirpcheck.physics.waveforms.harmonics import quiet_lal
from chirpcheck.physics.waveforms.model import Binary
from chirpcheck.physics.waveforms.models import waveform_model
from chirpcheck.planning.truths.draws import extremes, spread
from chirpcheck.runtime.isolated import Failure, isolated_map

FREQUENCY_DOMAIN_DRAWS, TIME_DOMAIN_DRAWS = 64, 8
TRIAL_SECONDS = 1.0
"""A frequency-domain model's domain does not depend on the spacing of its bins, so a short segment will do."""


def domain_notes(waveform: Waveform, priors: PriorDict, analysis: Analysis, inputs: Path) -> list[str]:
    """Fair draws give the share that fails, and the prior's corners show a share too small for them."""
    model, count = waveform_model(waveform, analysis.segment, inputs), TIME_DOMAIN_DRAWS
    if model.is_frequency_domain:
        coarse = analysis.segment.model_copy(update={"duration": min(TRIAL_SECONDS, analysis.segment.duration)})
        model, count = waveform_model(waveform, coarse, inputs), FREQUENCY_DOMAIN_DRAWS
    fair = take(every_form(spread(priors), analysis.cosmology), slice(count))
    draws, corners = (list(rows_of(model.arguments(each))) for each in (fair, _corners(priors, analysis.cosmology)))

    def trial(binary: Binary) -> None:
        with quiet_lal():
            model.polarisations(binary)

    outcomes = list(isolated_map(trial, draws + corners))
    failed = [binary for binary, outcome in zip(draws + corners, outcomes, strict=True) if isinstance(outcome, Failure)]
    if not failed:
        return []
    lost = sum(isinstance(outcome, Failure) for outcome in outcomes[: len(draws)])
    share = (
        f"about {lost / len(draws):.0%} of the prior ({lost} of {len(draws)} draws)"
        if lost
        else "a corner of the prior"
    )
    example = ", ".join(f"{name} {failed[0][name]:.3g}" for name in ("mass_1", "mass_2", "a_1", "a_2"))
    return [
        f"{model.name} gives no waveform for {share}, such as {example}. A posterior that reaches there is flagged."
    ]


def _corners(priors: PriorDict, cosmology: str) -> Columns:
    """The lightest, the heaviest, the most unequal and the fastest-spinning binaries."""
    reached = every_form(extremes(priors), cosmology)
    mass, spin = reached["total_mass"], reached["chi_eff"]
    scores = (spin - mass, mass, -reached["mass_ratio"], spin, -spin)
    return take(reached, np.unique([np.argmax(score) for score in scores]))
