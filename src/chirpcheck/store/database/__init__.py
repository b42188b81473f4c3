"""Opening and writing the DuckDB store."""
