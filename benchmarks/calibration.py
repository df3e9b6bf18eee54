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

BEFORE, ABSENT, AFTER = 4, 40, 16


def calibrate(tracks):
    """Nothing depends on the confidence here, so that the fit does not depend on itself."""
    tracker, rows, curves = sotlab.load_tracker(least_score=0, doubted_below=0), [], []
    for track in tracks:
        state, boxes = tracker.start(track.frame(0), track.boxes[0]), [track.boxes[0]]
        for at in range(1, len(track)):
            boxes.append(tracker.advance([state], [track.frame(at)])[0].box)
            match, is_held = (
                state.last_search[0],
                overlaps(boxes[-1], track.boxes[at]) >= LOST_OVERLAP,
            )
            rows.append(np.array([1, match.familiarity]) * (1 if is_held else -1))
        curves.append(score_run(np.array(boxes), track.boxes).success)
    fit = minimize(lambda weights: np.logaddexp(0, -np.dot(rows, weights)).mean(), np.zeros(2))
    print(f"AUC {np.mean(curves):.3f} on {len(tracks)} tracks. Log odds: {fit.x.round(2)}")


def recover(tracks):
    """The target is painted out of a still frame. Then it is back, at the frame's far side."""
    for settings in ({}, {"doubted_below": 0}):
        tracker, confidences, found = sotlab.load_tracker(**settings), [], 0
        for track in tracks:
            tracker.init(track.frame(0), track.boxes[0])
            for at in range(1, BEFORE + 1):
                tracker.update(image := track.frame(at))
            truth, width = track.boxes[BEFORE], image.shape[1]
            x, y, w, h = truth.astype(int)
            hole = cv2.rectangle(
                np.zeros_like(image[..., 0]), (x - 2, y - 2, w + 4, h + 4), 255, -1
            )
            empty = cv2.inpaint(image, hole, 3, cv2.INPAINT_TELEA)
            confidences.append([tracker.update(empty).confidence for _ in range(ABSENT)])
            place = width - w if x < width / 2 else 0
            empty[y : y + h, place : place + w] = image[y : y + h, x : x + w]
            for _ in range(AFTER):
                box, _ = tracker.update(empty)
            found += overlaps(box, np.array([place, y, w, h], float)) > 0.3
        print(
            f"{settings}: {found} of {len(tracks)} targets found again. While they were absent, "
            f"the mean confidence was {np.mean(confidences):.2f}."
        )


if __name__ == "__main__":
    cv2.setNumThreads(0)
    videos = read_vid(sys.argv[1])
    tracks = [one.longest_stretch() for one in videos.train + videos.val]
    # A large target cannot leave the crop, which is 4.5 times its size.
    recover([one for one in tracks if len(one) > BEFORE and one.boxes[0, 2:].prod() < 70**2])
    calibrate(tracks)
