"""What a task runs on: its folder, workers, journal, checkpoints and usage."""
