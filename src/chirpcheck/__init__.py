"""Injection campaigns for gravitational-wave parameter estimation."""
