"""A results folder over its life: its runs, what a new one may reuse and replace, and `chirpcheck clean`."""
