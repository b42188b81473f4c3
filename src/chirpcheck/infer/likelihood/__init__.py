"""The exact likelihood, and its integrals over distance and phase."""
