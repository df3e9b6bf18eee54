import cv2
import numpy as np
import pytest

from sotlab.core.boxes import box_around, centres
from sotlab.datasets.otb import read_otb
from sotlab.evaluation.protocols import one_pass
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.scores import score_run
from sotlab.methods.correlation.kcf import KCFTracker
from sotlab.methods.correlation.srdcf import SRDCFTracker
from tests.support import smooth_noise

SCENE, CENTRE = smooth_noise(size=(240, 320), sigma=3), np.array([160.0, 120.0])


def moved(shift=(0, 0), zoom=1.0):
    matrix = np.column_stack([zoom * np.eye(2), (1 - zoom) * (CENTRE - 0.5) + shift])
    return cv2.warpAffine(SCENE, matrix, (320, 240), borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("tracker", [KCFTracker, SRDCFTracker])
@pytest.mark.parametrize("size", [(50, 36), (110, 130)])
def test_a_known_shift_comes_back_within_a_pixel_and_is_the_peak_of_the_shown_map(tracker, size):
    tracker = tracker()
    tracker.init(SCENE, box_around(CENTRE, size))
    box, _ = tracker.update(moved((7, -5)))
    assert centres(box) == pytest.approx(CENTRE + np.array([7, -5]), abs=1)
    scores, region = tracker.inspect_response()
    cell = region[2] / scores.shape[1]
    shown = region[:2] + cell * (
        np.array(np.unravel_index(scores.argmax(), scores.shape))[::-1] + 0.5
    )
    assert shown == pytest.approx(centres(box), abs=0.51 * cell)


@pytest.mark.parametrize("step", [1.015, 1 / 1.015])
def test_srdcf_follows_a_zoom(step):
    tracker = SRDCFTracker()
    tracker.init(SCENE, box_around(CENTRE, (60, 44)))
    for frame in range(1, 13):
        box, _ = tracker.update(moved(zoom=step**frame))
    assert box[2:] == pytest.approx(np.array([60, 44]) * step**12, rel=0.03)


@pytest.mark.parametrize("tracker", [KCFTracker, SRDCFTracker])
def test_after_a_blank_start_the_first_frame_with_content_is_learned(tracker):
    tracker, box = tracker(), box_around(CENTRE, (50, 36))
    tracker.init(np.full_like(SCENE, 90), box)
    assert tracker.update(SCENE).confidence == 0
    found, confidence = tracker.update(moved((7, -5)))
    assert found == pytest.approx(box + np.array([7, -5, 0, 0]), abs=1)
    assert confidence > 0.5


@pytest.mark.parametrize("tracker", [KCFTracker, SRDCFTracker])
def test_a_real_pedestrian_is_followed(real_data, tracker):
    (target,) = read_otb(real_data / "otb", ["Crossing"]).targets
    (trajectory,) = run_tracker(tracker(), one_pass([target]), seed=0)
    assert score_run(trajectory.boxes, target.boxes).scores()["success_auc"] > 0.65
