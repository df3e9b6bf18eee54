"""A run's folder: its record, identity, checkpoints and results, written and read back."""
