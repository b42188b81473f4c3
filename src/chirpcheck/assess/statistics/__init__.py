"""Figures over many recoveries, with their errors."""
