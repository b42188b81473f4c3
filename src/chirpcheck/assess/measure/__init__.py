"""What is measured on one recovery."""
