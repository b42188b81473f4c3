"""`chirpcheck why`."""
