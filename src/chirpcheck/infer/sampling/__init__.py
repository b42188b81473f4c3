"""Nested and importance samplers, and the coordinates that they work in."""
