"""The fast path: relative binning, and the likelihood marginalised over extrinsic parameters."""
