"""Likelihoods, samplers and the exact check. Nothing here sees the truth."""
