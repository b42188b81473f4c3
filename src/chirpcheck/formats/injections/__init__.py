"""Injection tables."""
