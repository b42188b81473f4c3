"""Residuals, statistics, verdicts and diagnosis."""
