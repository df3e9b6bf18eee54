"""Our KCF and SRDCF beside OpenCV contrib's KCF and CSRT, on the same frames and one thread.

OMP_NUM_THREADS=1 python benchmarks/correlation.py OTB_DIR PYTHON_WITH_OPENCV_CONTRIB
"""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

import sotlab
from sotlab.datasets.otb import read_otb
from sotlab.evaluation.protocols import one_pass
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.scores import score_run


def peer_run(python, name, target):
    frames = [str(target.path(at)) for at in range(len(target))]
    job = {"tracker": name, "frames": frames, "box": target.boxes[0].tolist(), "threads": 1}
    command = [python, Path(__file__).with_name("correlation_peer.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(job), text=True))


def main(otb, python):
    cv2.setNumThreads(0)
    targets = read_otb(otb).targets
    for name, peer in (("kcf", "TrackerKCF"), ("srdcf", "TrackerCSRT")):
        tracker, ours, theirs = sotlab.load_tracker(tracker=name), [], []
        for target in targets:  # In turns, so that both meet the same machine.
            ours += map(vars, run_tracker(tracker, one_pass([target]), seed=0))
            theirs.append(peer_run(python, peer, target))
        # OpenCV's trackers skip their learning on a frame where they give up.
        found = np.concatenate([run["found"] for run in theirs])
        print(f"{peer} reports a target on {found.mean():.0%} of {len(found)} frames.")
        for title, runs in ((name, ours), (peer, theirs)):
            seconds = np.concatenate([run["seconds"] for run in runs])
            curves = [
                score_run(np.array(run["boxes"], float), target.boxes).success
                for run, target in zip(runs, targets, strict=True)
            ]
            print(
                f"  {title}: AUC {np.mean(curves):.3f}, {1000 * seconds.mean():.2f} ms a frame, "
                f"{1000 * seconds[found].mean():.2f} ms on those frames"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
