"""The memory of a run from epoch to epoch, and of a multirun from job to job.

python benchmarks/memory.py epochs   # 50 short epochs
python benchmarks/memory.py jobs     # 20 short jobs, with their reports
"""

import sys
import tempfile

import numpy as np
import psutil

from sotlab.cli import main
from sotlab.training.module import TrackingModule

SHORT = ["experiment=siamfc_cpu", "data.pairs_per_epoch=64", "data.val_videos=1"]
SHORT += [
    "data.val_starts=1",
    "benchmark.videos=1",
    "benchmark.frames=20",
    "trainer.enable_progress_bar=false",
]
CASES = {
    "epochs": ["trainer.max_epochs=50"],
    "jobs": ["-m", "trainer.max_epochs=1", "seed=range(20)"],
}


def megabytes() -> float:
    """With the child processes, W&B's among them."""
    process = psutil.Process()
    return sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]) / 1e6


def measure(case: str) -> None:
    sizes: list[float] = []
    TrackingModule.on_train_epoch_end = lambda _: sizes.append(megabytes())
    with tempfile.TemporaryDirectory() as folder:
        # Without the cache of frames, which is meant to fill up.
        sys.argv[1:] = [*SHORT, *CASES[case], "data.cache_mb=0", f"output_dir={folder}"]
        main()
    later = sizes[len(sizes) // 2 :]
    slope = np.polyfit(range(len(later)), later, 1)[0]
    print("MB:", *(f"{size:.0f}" for size in sizes))
    print(f"Over the second half of the {case}: {slope:+.2f} MB each")


if __name__ == "__main__":
    measure(sys.argv[1])
