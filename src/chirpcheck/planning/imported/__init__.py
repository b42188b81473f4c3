"""`chirpcheck import`, which runs in the locked environment."""
