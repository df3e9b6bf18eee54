"""The default tracker on training videos: its confidence, and its recovery after an absence.

python benchmarks/calibration.py VID_DIR
"""

import sys

import cv2
import numpy as np
from scipy.optimize import minimize

import sotlab
from sotlab.core.boxes import overlaps
from sotlab.datasets.vid import read_vid
from sotlab.evaluation.failures import LOST_OVERLAP
from sotlab.evaluation.scores import score_run

BEFORE, ABSENT, AFTER = 4, 8, 10


def calibrate(tracks):
    """Nothing depends on the confidence here, so that the fit does not depend on itself."""
    tracker, rows, curves = sotlab.load_tracker(lost_below=0, doubted_below=0), [], []
    for track in tracks:
        state, boxes = tracker.start(track.frame(0), track.boxes[0]), [track.boxes[0]]
        for at in range(1, len(track)):
            boxes.append(tracker.advance([state], [track.frame(at)])[0].box)
            match, is_held = (
                state.last_search[0],
                overlaps(boxes[-1], track.boxes[at]) >= LOST_OVERLAP,
            )
            rows.append(np.array([1, match.score]) * (1 if is_held else -1))
        curves.append(score_run(np.array(boxes), track.boxes).success)
    fit = minimize(lambda weights: np.logaddexp(0, -np.dot(rows, weights)).mean(), np.zeros(2))
    print(f"AUC {np.mean(curves):.3f} on {len(tracks)} tracks. Log odds: {fit.x.round(2)}")


def recover(tracks):
    """Another video is cut in. Then the target is back, at the far side of the frame."""
    for settings in ({}, {"doubted_below": 0}):
        tracker, found = sotlab.load_tracker(**settings), 0
        for track, other in zip(tracks, [*tracks[1:], tracks[0]], strict=True):
            tracker.init(track.frame(0), track.boxes[0])
            for image in (*map(track.frame, range(1, BEFORE)), *map(other.frame, range(ABSENT))):
                tracker.update(image)
            width, truth = image.shape[1], track.boxes[BEFORE].copy()
            shift = int(width - truth[0] - truth[2]) if truth[0] < width / 2 else -int(truth[0])
            for _ in range(AFTER):
                box, _ = tracker.update(np.roll(track.frame(BEFORE), shift, axis=1))
            found += overlaps(box, truth + np.array([shift, 0, 0, 0])) > 0.3
        print(f"{settings}: {found} of {len(tracks)} targets found again")


if __name__ == "__main__":
    cv2.setNumThreads(0)
    videos = read_vid(sys.argv[1])
    tracks = [one.longest_stretch() for one in videos.train + videos.val]
    # A large target cannot leave the crop, which is 4.5 times its size.
    recover([one for one in tracks if len(one) >= ABSENT and one.boxes[0, 2:].prod() < 70**2])
    calibrate(tracks)
