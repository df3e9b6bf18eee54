"""What a step of each tracker costs a GPU, counted under emulated CUDA.

    python -m benchmarks.device_steps [TRACKER ...]

The runs are at different places and sizes in generated videos. Networks have random weights,
unless they ship with some. The counts are those of the third step.
"""

import sys

import numpy as np
import torch

from sotlab.config.checkpoints import with_checkpoint
from sotlab.config.job import Job
from sotlab.config.overrides import without_demo
from sotlab.config.trackers import TrackerFactory, build_network
from sotlab.core.boxes import box_around, centres
from sotlab.datasets.generated.library import generated_benchmark
from tests import emulated_cuda

PARTICLE = ["method=particle", "tracker.first_steps=1", "tracker.doubt=0"]
# Doubt adds further passes over the doubted runs, as many for one as for all.
TRACKERS = {
    "siamfc": ["method=siamfc"],
    "siamfc, fast": ["method=siamfc", "tracker.scale_search=fast"],
    "cfnet": ["method=cfnet"],
    "particle": [*PARTICLE, "tracker.threshold=0"],
    "particle, vote": [*PARTICLE, "tracker.threshold=1"],
    "particle, cascade": [*PARTICLE, "tracker.threshold=1", "tracker.cdbn_share=null"],
    "anchor_free": ["tracker=anchor_free"],
    "one_stream": ["method=one_stream", "backbone.pretrained=false"],
    "default": ["tracker=default", "tracker.doubted_below=0"],
}
COLUMNS = ("synchronisations", "operations", "uploaded bytes")


def count_step(overrides: list[str], runs: int, steps: int = 3) -> list[int]:
    job = with_checkpoint(Job.of_command(without_demo(["task=evaluate", *overrides])))
    trackers = TrackerFactory(job, emulated_cuda.GPU)
    tracker = trackers(build_network(job) if trackers.needs_network else None).tracker
    videos = generated_benchmark(job.config["cache_dir"], seed=0, videos=2, frames=4).targets
    states, chosen = [], [videos[at % len(videos)] for at in range(runs)]
    for video, zoom in zip(chosen, np.linspace(1, 3, runs), strict=True):
        box = box_around(centres(video.boxes[0]), zoom * video.boxes[0, 2:])
        states.append(tracker.start(video.frame(0), box))
    for at in range(1, steps + 1):
        emulated_cuda.COUNTS.clear()
        tracker.advance(states, [video.frame(at) for video in chosen])
    return [emulated_cuda.COUNTS[column] for column in COLUMNS]


if __name__ == "__main__":
    emulated_cuda.install()
    torch.manual_seed(0)
    print(f"| Tracker | {' | '.join(f'{one.capitalize()}, 1 and 32 runs' for one in COLUMNS)} |")
    for name in sys.argv[1:] or TRACKERS:
        pairs = zip(*(count_step(TRACKERS[name], runs) for runs in (1, 32)), strict=True)
        print(
            f"| {name} | {' | '.join(f'{one:,} and {many:,}' for one, many in pairs)} |", flush=True
        )
