"""Records, the DuckDB store and the comparison of runs."""
