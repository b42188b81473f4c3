"""Arrays, importance weights and compiled kernels, which know no physics."""
