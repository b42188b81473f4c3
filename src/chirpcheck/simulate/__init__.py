"""Signals, noise and calibration errors."""
