"""`chirpcheck sql`."""
