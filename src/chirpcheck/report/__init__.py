"""The HTML report and terminal tables."""
