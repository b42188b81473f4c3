"""Noise curves, calibration envelopes and strain."""
