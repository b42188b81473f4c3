"""Readers of users' files, and exports."""
