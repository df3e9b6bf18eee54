"""The default tracker on videos that it was not trained on: its confidence, and an absence.

python benchmarks/calibration.py DAVIS_DIR EXTRA_DIR
"""

import copy
import sys

import cv2
import numpy as np
from scipy.optimize import minimize

import sotlab
from sotlab.core.boxes import has_area, overlaps
from sotlab.datasets.plain import read_plain_benchmark
from sotlab.datasets.vid import read_vid
from sotlab.evaluation.failures import LOST_OVERLAP

BEFORE, ABSENT, AFTER = 4, 40, 16
PAINTED_EVERY = 10


def painted_out(image, box):
    x, y, w, h = box.astype(int)
    margin = max(w, h) // 8 + 2
    hole = (x - margin, y - margin, w + 2 * margin, h + 2 * margin)
    mask = cv2.rectangle(np.zeros_like(image[..., 0]), hole, 255, -1)
    return cv2.inpaint(image, mask, 2, cv2.INPAINT_TELEA)


def calibrate(tracks):
    """Fit held frames against lost ones, and against some with the target painted out.

    The search is off, since the confidence decides it, and the fit would depend on itself.
    """
    tracker, rows, held, absent = sotlab.load_tracker(doubted_below=0), [], [], []

    def step(state, image, truth):
        estimate = tracker.advance([state], [image])[0]
        is_held = overlaps(estimate.box, truth) >= LOST_OVERLAP
        row = np.array([1, state.sighting.quality, state.sighting.familiarity])
        rows.append(row if is_held else -row)
        return estimate.absent, is_held

    for track in tracks:
        state = tracker.start(track.frame(0), track.boxes[0])
        for at in range(1, len(track)):
            image, truth = track.frame(at), track.boxes[at]
            if at % PAINTED_EVERY == 0 and has_area(truth):
                absent.append(step(copy.deepcopy(state), painted_out(image, truth), np.zeros(4))[0])
            is_absent, is_held = step(state, image, truth)
            held += [is_absent] if is_held else []
    fit = minimize(lambda weights: np.logaddexp(0, -np.dot(rows, weights)).mean(), np.zeros(3))
    print(f"Log odds: {fit.x.round(2)}")
    print(
        f"Called absent: {np.mean(absent):.1%} of {len(absent)} frames without the "
        f"target, and {np.mean(held):.1%} of {len(held)} in which it was held."
    )


def recover(tracks):
    """The target is painted out of a still frame. Then it is back, at the frame's far side."""
    for settings in ({}, {"doubted_below": 0}):
        tracker, absent, found = sotlab.load_tracker(**settings), [], 0
        for track in tracks:
            tracker.init(track.frame(0), track.boxes[0])
            for at in range(1, BEFORE + 1):
                tracker.update(image := track.frame(at))
            truth, width = track.boxes[BEFORE], image.shape[1]
            empty = painted_out(image, truth)
            absent += [tracker.update(empty).absent for _ in range(ABSENT)]
            x, y, w, h = truth.clip(0).astype(int)
            target = image[y : y + h, x : x + w]
            place = width - w - w // 2 if x < width / 2 else w // 2
            empty[y : y + h, place : place + target.shape[1]] = target
            for _ in range(AFTER):
                box, _ = tracker.update(empty)
            found += overlaps(box, np.array([place, y, w, h], float)) > 0.3
        print(
            f"{settings}: {found} of {len(tracks)} targets found again. They were called absent "
            f"in {np.mean(absent):.0%} of the frames without them."
        )


if __name__ == "__main__":
    cv2.setNumThreads(0)
    tracks = [one.longest_stretch() for one in read_vid(sys.argv[1]).val]
    tracks += read_plain_benchmark(sys.argv[2]).targets
    # A large target cannot leave the crop, which is four times its size.
    recover([one for one in tracks if len(one) > BEFORE and one.boxes[0, 2:].prod() < 70**2])
    calibrate(tracks)
