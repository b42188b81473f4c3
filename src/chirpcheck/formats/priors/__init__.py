"""bilby prior files."""
