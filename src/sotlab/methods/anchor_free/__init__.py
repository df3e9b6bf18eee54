"""method=anchor_free: a Siamese tracker with a score and a box at each cell."""
