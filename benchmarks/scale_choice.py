"""Measures which scale a SiamFC network prefers, when it is put on the true box in each frame.

    python benchmarks/scale_choice.py OTB_DIR EXTRA_DIR 'BASELINE_RUNS' 'OTHER_RUNS' ...

No error carries over to the next frame, so this tells networks apart where whole runs cannot.
"""

import glob
import sys
from pathlib import Path

import numpy as np

import sotlab
from sotlab.config.benchmarks import open_benchmark
from sotlab.config.job import Job
from sotlab.core.boxes import centres, has_area
from sotlab.evaluation.ablation import estimate
from sotlab.runs.reading import open_run

FRAMES = 15
"""Of each target, evenly spaced."""
FREE_CHOICE = {"scales": 9, "scale_penalty": 1, "scale_damping": 1, "template_rate": 0}
UNBOUNDED = {"min_zoom": 0.01, "max_zoom": 100}


def errors(tracker: sotlab.BatchTracker, frames: list[tuple]) -> list[float]:
    """Return ln(chosen side / true side) for each frame after the first."""
    state, found = tracker.start(*frames[0]), []
    for image, box in frames[1:]:
        zoom = np.sqrt(box[2:].prod() / state.first_size.prod())
        state.centre, state.zoom = centres(box), zoom
        tracker.advance([state], [image])
        found.append(np.log(state.zoom / zoom))
    return found


def main(otb: str, extra: str, *patterns: str) -> None:
    clips = []
    for name, root in (("otb", otb), ("plain", extra)):
        job = Job.of_command([f"benchmark={name}", f"benchmark.root={root}"])
        for target in open_benchmark(job).benchmark.targets:
            labelled = np.flatnonzero(has_area(target.boxes))
            chosen = labelled[np.linspace(0, len(labelled) - 1, FRAMES + 1).astype(int)]
            clips.append([(target.frame(at), target.boxes[at]) for at in chosen])
    arms = [{} for _ in patterns]
    for arm, pattern in zip(arms, patterns, strict=True):
        for folder in map(Path, glob.glob(pattern)):
            file = folder / "checkpoints/best.ckpt"
            tracker = sotlab.load_tracker(file, **FREE_CHOICE, **UNBOUNDED)
            arm[open_run(folder, "").seed] = np.array([errors(tracker, one) for one in clips])
    for measure, change in (("Bias", np.positive), ("Error", np.abs)):
        values = [{seed: change(one).mean(axis=1) for seed, one in arm.items()} for arm in arms]
        print(f"{measure} of {patterns[0]}: {np.mean([*values[0].values()]):+.4f}")
        effects = estimate(values, [{at: 1, 0: -1} for at in range(1, len(arms))])
        for pattern, (here, elsewhere, *_) in zip(patterns[1:], effects, strict=True):
            intervals = (np.round(one.interval, 4) for one in (here, elsewhere))
            print(f"  {pattern}: {here.mean:+.4f}", *intervals)


if __name__ == "__main__":
    main(*sys.argv[1:])
