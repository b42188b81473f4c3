"""From a campaign to its plan: truths, checks that need the science libraries, units, keys and batches."""

import chirpcheck.simulate  # noqa: F401  (loads NumPy before LAL, which needs that)
