"""huanglianghua/siamfc-pytorch beside our plain and tuned paths, in turns and on the same frames.

python benchmarks/siamfc_peer.py PEER_CHECKOUT OTB_DIR FOLDER_OF_VID_FRAMES

The peer needs the got10k package. Each timing has a fresh process, and so a fresh allocator.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import torch

from sotlab.backbones.alexnet import AlexNet
from sotlab.config.job import Job
from sotlab.config.trackers import TrackerFactory
from sotlab.core.frame_files import frame_files
from sotlab.core.pair_geometry import PairGeometry
from sotlab.core.sequence import Sequence
from sotlab.data.pairs import PairSampler
from sotlab.data.training_data import TrainingData
from sotlab.datasets.otb import read_otb
from sotlab.methods.siamfc.network import SiamFC
from sotlab.runtime.machine import CPU

PEER, OTB, FRAMES = sys.argv[1:]
sys.path.append(PEER)

# The frames come without labels, and our loader's pace depends on the target's size.
BOXES = [(560, 300, 80, 60), (520, 290, 110, 80), (500, 260, 200, 150), (400, 200, 480, 320)]


def milliseconds(work, count):
    moments = []
    for number in range(count + 2):
        work(number)
        moments.append(time.perf_counter())
    return 1000 * np.diff(moments[1:]).mean()


def tracking(path):
    (target,) = read_otb(OTB, ["Deer"]).targets
    frames = [target.frame(at) for at in range(23)]
    if path == "peer":
        from siamfc import TrackerSiamFC

        tracker = TrackerSiamFC()
    else:
        job = Job.of_command(["experiment=siamfc_original", f"runtime={path}"])
        tracker = TrackerFactory(job, CPU)(SiamFC(AlexNet())).tracker
    tracker.init(frames[0], target.boxes[0])
    return milliseconds(lambda at: tracker.update(frames[at + 1]), 20)


def training_step(path):
    """Ours is in task=speed."""
    from siamfc import TrackerSiamFC

    batch, tracker = [255 * torch.rand(8, 3, side, side) for side in (127, 239)], TrackerSiamFC()
    return milliseconds(lambda _: tracker.train_step(batch), 3) / 8


def loading(path):
    names = list(frame_files(Path(FRAMES)).values())
    tracks = [
        Sequence(
            "a", Path(FRAMES), np.array(names), np.arange(len(names)), np.tile(box, (len(names), 1))
        )
        for box in np.array(BOXES, float)
    ]
    if path == "peer":
        from siamfc.datasets import Pair
        from siamfc.transforms import SiamFCTransforms

        files = [str(Path(FRAMES, name)) for name in names]
        pairs = Pair([(files, track.boxes) for track in tracks], SiamFCTransforms())
        return milliseconds(lambda at: pairs[at], 40)
    job = Job.of_command(["experiment=siamfc_original", f"runtime={path}"])
    job.build("runtime")
    settings = job.config["data"] | {"reduced_decoding": path == "tuned"}
    data = TrainingData(tracks, 0, settings.get, job.config["cache_dir"])
    pairs = PairSampler(data, PairGeometry(127, 239), job.build("augment"))
    return milliseconds(lambda at: pairs.at(0, at), 200)


def alone(timing, path):
    with ProcessPoolExecutor(1, get_context("spawn"), cv2.setNumThreads, (0,)) as process:
        return process.submit(timing, path).result()


if __name__ == "__main__":
    for timing in (tracking, training_step, loading):
        paths = ["peer"] if timing is training_step else ["peer", "plain", "tuned"]
        times = np.median([[alone(timing, path) for path in paths] for _ in range(2)], axis=0)
        for path, found in zip(paths, times, strict=True):
            print(
                f"{timing.__name__}, {path}: {found:.1f} ms, {times[0] / found:.2f} times the peer"
            )
