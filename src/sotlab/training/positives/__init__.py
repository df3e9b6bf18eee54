"""Hard positives: generated looks of a target, pasted over it in training pairs."""
