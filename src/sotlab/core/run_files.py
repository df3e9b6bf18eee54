"""The names in an output folder that several packages need."""

LAST = "checkpoints/last.ckpt"
BEST = "checkpoints/best.ckpt"
RECORDS = ("run.json", "sweep.json", "paper.json")
"""A run, a sweep or a paper writes its record before anything else."""
OUTPUT_MARKS = (*RECORDS, "findings.txt", "report.html")
"""Every output folder has one of these."""
