"""`chirpcheck verify`."""
