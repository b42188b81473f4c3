"""The campaign model, its expansion into arms and units, and the seeds."""
