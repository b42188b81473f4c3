"""Posteriors from other codes."""
