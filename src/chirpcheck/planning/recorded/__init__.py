"""Choosing segments of recorded strain."""
