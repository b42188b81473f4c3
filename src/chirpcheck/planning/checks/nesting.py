"""Whether a modified model holds the injected one, as a test of general relativity does."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from chirpcheck.campaign.recover import Analysis
from chirpcheck.physics.settings import Waveform
from chirpcheck.physics.waveforms.model import Binary
from chirpcheck.physics.waveforms.models import waveform_model
from chirpcheck.runtime.isolated import isolated_map

TRIALS = 3


def templates_hold_signals(injected: Waveform, binaries: Sequence[Binary], analysis: Analysis, inputs: Path) -> bool:
    """The two differ only in a user's factor, and that makes no difference at the truths."""
    recovered, *others = analysis.recover.waveform
    if others or injected == recovered or _base(injected) != _base(recovered):
        return False
    models = [waveform_model(each, analysis.segment, inputs) for each in (injected, recovered)]

    def are_equal(binary: Binary) -> bool:
        signal, template = (model.signal(binary) for model in models)
        return bool(np.linalg.norm(signal - template) < 1e-9 * np.linalg.norm(signal))

    # An own parameter may be off its default in only some of them.
    distinct = {tuple(binary.get(name) for name in analysis.recover.prior.parameters): binary for binary in binaries}
    return all(outcome is True for outcome in isolated_map(are_equal, [*binaries[:TRIALS], *distinct.values()]))


def _base(waveform: Waveform) -> Waveform:
    return waveform if waveform.function else waveform.model_copy(update={"modify": None, "parameters": {}})
