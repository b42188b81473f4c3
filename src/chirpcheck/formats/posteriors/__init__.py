"""Posterior samples from other codes."""
