"""`chirpcheck diff` and `rerun`."""
