"""Where a run keeps its checkpoints."""

LAST = "checkpoints/last.ckpt"
BEST = "checkpoints/best.ckpt"
