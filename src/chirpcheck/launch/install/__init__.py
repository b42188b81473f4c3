"""The locked tools, libraries and image."""
