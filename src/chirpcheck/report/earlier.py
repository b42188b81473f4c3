"""What the summaries of release 0.2.0 leave unsaid, worked out from the rest of their folder."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


def withheld(verdicts: "pd.DataFrame", plan: Mapping[str, Any] | None) -> set[tuple[str, str]]:
    """That release says so only in a verdict's reason, and for a real event not at all."""
    from chirpcheck.assess.design import family

    rows = verdicts[verdicts.reason.str.startswith("Withheld") & ~verdicts.reason.str.endswith("a shift is expected.")]
    cells = set(zip(rows.arm, rows.parameter, strict=True))
    arms = plan["arms"] if plan else []
    for arm in arms:
        reference = arm["inject"]["waveform"] or arms[0]["analysis"]["recover"]["waveform"][0]
        if len({family(model["approximant"]) for model in (reference, *arm["analysis"]["recover"]["waveform"])}) > 1:
            cells |= {(arm["name"], "phase"), (arm["name"], "geocent_time")}
        cells |= {(arm["name"], name) for name in arm["withheld"]}
    return cells
