"""The injected binaries, and their true parameters in each arm."""
