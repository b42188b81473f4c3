"""Whether a campaign's `stack` names parameters that an arm measures."""

from collections.abc import Sequence

import numpy as np
from bilby.core.prior import PriorDict

from chirpcheck.physics.conversions import with_derived
from chirpcheck.physics.parameters import Use, names_for
from chirpcheck.physics.priors import free_names
from chirpcheck.planning.truths.draws import spread


def stackable(names: Sequence[str], priors: PriorDict, cosmology: str) -> tuple[str, ...]:
    """Those that vary under this prior, and are sampled or judged."""
    if not names:
        return ()
    draws, measured = with_derived(spread(priors), cosmology), {*free_names(priors), *names_for(Use.JUDGED)}
    return tuple(name for name in names if name in measured and name in draws and np.ptp(draws[name]) > 1e-9)
