"""What is checked before any sampling."""
