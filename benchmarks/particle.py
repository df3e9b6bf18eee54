"""The speed and memory of the particle tracker.

python benchmarks/particle.py search OTB_DIR PYTHON_WITH_OPENCV_CONTRIB
python benchmarks/particle.py stages OTB_DIR CHECKPOINT
python benchmarks/particle.py memory OTB_DIR CHECKPOINT
"""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import psutil

import sotlab
from sotlab.core.boxes import overlaps
from sotlab.datasets.otb import read_otb
from sotlab.methods.particle import tracker as tracking
from sotlab.methods.particle.classifier import OnlineClassifier
from sotlab.methods.particle.filter import ParticleFilter
from sotlab.methods.proposals.selective_search import selective_search

FRAMES_OF_A_TARGET = 6


def search(otb: str, python: str) -> None:
    places = [
        (target, at)
        for target in read_otb(otb).targets
        for at in np.linspace(0, len(target) - 1, FRAMES_OF_A_TARGET).astype(int)
    ]
    command = [python, Path(__file__).with_name("selective_search_peer.py")]
    peer = json.loads(subprocess.check_output([*command, *(one.path(at) for one, at in places)]))
    selective_search(places[0][0].frame(0))
    ours = []
    for image in (target.frame(at) for target, at in places):
        began = time.perf_counter()
        ours.append({"boxes": selective_search(image), "seconds": time.perf_counter() - began})
    for name, found in (("sotlab", ours), (f"OpenCV {peer['version']}", peer["found"])):
        best = [
            overlaps(np.array(one["boxes"], float), target.boxes[at]).max()
            for one, (target, at) in zip(found, places, strict=True)
        ]
        print(
            f"{name}: {1000 * np.mean([one['seconds'] for one in found]):.1f} ms and "
            f"{np.mean([len(one['boxes']) for one in found]):.0f} boxes an image, recall "
            f"{np.mean(np.array(best) > 0.5):.3f} at overlap 0.5, on {len(found)} images"
        )


def stages(otb: str, checkpoint: str) -> None:
    seconds, calls = Counter(), Counter()

    def watch(owner: object, name: str, title) -> None:
        original = getattr(owner, name)

        def timed(*given):
            began, result = time.perf_counter(), original(*given)
            key = title(given[0]) if callable(title) else title
            seconds[key] += time.perf_counter() - began
            calls[key] += 1
            return result

        setattr(owner, name, timed)

    watch(tracking, "proposals_near", "selective search")
    watch(tracking, "cut_of", "placing patches")
    watch(tracking, "sample_patches", "cutting patches")
    for step in ("predict", "join", "weigh", "resample_if_needed"):
        watch(ParticleFilter, step, "particle filter")
    watch(OnlineClassifier, "logits", lambda one: f"{type(one.network).__name__} scoring")
    watch(OnlineClassifier, "train", lambda one: f"{type(one.network).__name__} learning")

    (target,) = read_otb(otb, ["David"]).targets  # 320x240.
    frames = [target.frame(at) for at in range(201)]
    for settings in ({}, {"shortlist": None}, {"models": "cdbn"}, {"whole_network": True}):
        tracker = sotlab.load_tracker(checkpoint, particles=3000, seed=0, **settings)
        tracker.init(frames[0], target.boxes[0])
        seconds.clear()
        calls.clear()
        shown = frames[1:31] if settings else frames[1:]
        began = time.perf_counter()
        for frame in shown:
            tracker.update(frame)
        print(f"{settings}: {len(shown) / (time.perf_counter() - began):.1f} fps")
        for key, total in seconds.items():
            print(f"  {key}: {1000 * total / len(shown):.1f} ms a frame, {calls[key]} calls")


def memory(otb: str, checkpoint: str) -> None:
    (target,) = read_otb(otb, ["Jogging-1"]).targets
    tracker = sotlab.load_tracker(checkpoint, particles=150, negatives=100, seed=0)
    tracker.init(target.frame(0), target.boxes[0])
    there_and_back = [*range(1, len(target)), *range(len(target) - 2, -1, -1)]
    for count, at in enumerate(np.resize(there_and_back, 5000), start=1):
        tracker.update(target.frame(at))
        if count % 500 == 0:
            print(f"{count} frames: {psutil.Process().memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    cv2.setNumThreads(0)
    {one.__name__: one for one in (search, stages, memory)}[sys.argv[1]](*sys.argv[2:])
