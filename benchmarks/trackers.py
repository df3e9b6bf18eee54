"""Every tracker beside the peers, on the same frames and threads, as one Markdown table.

OMP_NUM_THREADS=1 python benchmarks/trackers.py OTB_DIR EXTRA_DIR PEERS_DIR NAME|NAME=CHECKPOINT ...

PEERS_DIR holds nanotrackv2, nanotrackv3 and object_tracking_vittrack_2023sep.onnx.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch
from box_peers import NanoTrackV3, Peer, nanotrack_v2, vittrack

import sotlab
from sotlab.core.seeds import seed_by
from sotlab.datasets.otb import read_otb
from sotlab.datasets.plain import read_plain_benchmark
from sotlab.evaluation.confidence import foresight
from sotlab.evaluation.protocols import one_pass
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.trajectory import Trajectory

HEADER = [
    "Tracker",
    "AUC on OTB",
    "AUC on the extra videos",
    "AUROC on OTB",
    "AUROC on the extra videos",
    "Frames a second",
    "Parameters",
]


def follow(tracker, run, frames):
    seed_by(0, run.sequence.name, run.number)
    tracker.init(frames[0], run.first_box)
    boxes, confidences, moments = [run.first_box], [1.0], [time.perf_counter()]
    for frame in frames[1:]:
        box, confidence = tracker.update(frame)
        moments.append(time.perf_counter())
        boxes.append(np.array(box))
        confidences.append(confidence)
    return Trajectory(run, np.array(boxes), np.diff(moments), confidences=np.array(confidences))


def evaluate(trackers, benchmark):
    """The trackers take turns at each video, so that all meet the same machine."""
    trajectories = defaultdict(list)
    for run in one_pass(benchmark.targets):
        rgb = [run.sequence.frame(at) for at in range(len(run.sequence))]
        bgr = [cv2.cvtColor(frame, cv2.COLOR_RGB2BGR) for frame in rgb]
        for name, tracker in trackers.items():
            trajectories[name].append(
                follow(tracker, run, bgr if isinstance(tracker, Peer) else rgb)
            )
    return {name: Evaluation(benchmark, own) for name, own in trajectories.items()}


def parameters_of(**choice):
    """Count on the plain path, where the networks are still PyTorch's."""
    parts = vars(sotlab.load_tracker(**choice, runtime="plain")).values()
    networks = [one for one in parts if isinstance(one, torch.nn.Module)]
    return sum(weight.numel() for network in networks for weight in network.parameters())


def main(otb, extra, peers, *names):
    cv2.setNumThreads(torch.get_num_threads())
    trackers = {
        "NanoTrack v3": NanoTrackV3(Path(peers, "nanotrackv3")),
        "NanoTrack v2": nanotrack_v2(Path(peers, "nanotrackv2")),
        "VitTrack": vittrack(Path(peers, "object_tracking_vittrack_2023sep.onnx")),
    }
    parameters = {name: peer.parameters for name, peer in trackers.items()}
    for name, _, checkpoint in (
        one.rpartition("=") if "=" in one else (one, "", "") for one in names
    ):
        choice = {"checkpoint": checkpoint} if checkpoint else {"tracker": name}
        trackers[name] = sotlab.load_tracker(**choice, device="cpu")
        parameters[name] = parameters_of(**choice)
    results = [evaluate(trackers, one) for one in (read_otb(otb), read_plain_benchmark(extra))]
    print("|", " | ".join(HEADER), "|\n" + "|---" * len(HEADER) + "|")
    for name in trackers:
        own = [one[name] for one in results]
        seconds = np.concatenate([run.seconds for one in own for run in one.trajectories])
        cells = [
            *(f"{one.scores()['success_auc']:.3f}" for one in own),
            *(f"{found.auroc:.2f}" if (found := foresight(one)) else "" for one in own),
            f"{1 / seconds.mean():.0f}",
            f"{parameters[name] / 1e6:.2f} M" if parameters[name] else "None",
        ]
        print("|", " | ".join([name, *cells]), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
