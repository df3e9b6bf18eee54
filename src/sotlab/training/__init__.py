"""Data modules, pair sampling, augmentation and callbacks."""
