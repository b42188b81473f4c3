"""The terminal's tables."""
