"""method=one_stream: one transformer for both crops. It trains and tracks as anchor_free does."""
