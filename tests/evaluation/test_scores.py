import json

import numpy as np
import pytest
import torch
from scipy.io import loadmat

from sotlab.core.box_files import read_boxes
from sotlab.core.boxes import from_one_based
from sotlab.evaluation.metrics import Precision, Success
from sotlab.evaluation.scores import Curves, frame_measures, score_run

BOX, HALF, FAR = [10.0, 10, 20, 10], [10.0, 10, 10, 10], [110.0, 10, 20, 10]


def test_a_perfect_tracker_scores_20_of_21():
    boxes = np.array([BOX] * 3)
    assert score_run(boxes, boxes).scores() == pytest.approx(
        {"success_auc": 20 / 21, "precision_20px": 1, "success_rate_50": 1}
    )


def test_success_is_strict_and_precision_is_not():
    curves = score_run(np.array([BOX, HALF]), np.array([BOX, BOX]))
    assert curves.success[9:11].tolist() == [1, 0.5]
    assert curves.precision[4:6].tolist() == [0.5, 1]


def test_the_first_box_is_the_truth_and_failures_repeat_the_box_before():
    predicted = np.array([FAR, HALF, [np.nan] * 4, [10, 10, 0, 10], FAR])
    overlap, error = frame_measures(predicted, np.array([BOX] * 5))
    assert overlap.tolist() == [1, 0.5, 0.5, 0.5, 0]
    assert error.tolist() == [0, 5, 5, 5, 100]
    assert np.isnan(predicted[2]).all()


def test_invalid_truth_is_a_miss_for_success_and_a_hit_for_precision():
    truth = np.array([BOX, from_one_based(np.zeros(4))])
    curves = score_run(np.array([BOX, FAR]), truth)
    assert (curves.success[0], curves.precision[0]) == (0.5, 1)


def test_the_metrics_weigh_targets_alike():
    runs = [([BOX, FAR], [BOX] * 2), ([BOX] * 50, [BOX] * 50)]
    success, precision = Success(), Precision()
    for predicted, truth in runs:
        success.update(torch.tensor(predicted), torch.tensor(truth))
        precision.update(np.array(predicted), np.array(truth))
    assert success.compute() == pytest.approx(0.75 * 20 / 21)
    assert precision.compute() == 0.75
    mean = Curves.mean(score_run(np.array(one), np.array(other)) for one, other in runs)
    assert success.curve().tolist() == mean.success.tolist()


@pytest.mark.parametrize("tracker", ["KCF", "SRDCF", "CCOT"])
def test_curves_equal_the_matlab_toolkits(real_data, tracker):
    reference = real_data / "otb-reference"
    expected = json.loads((reference / f"expected/{tracker}.json").read_text())
    files = {path.stem.lower(): path for path in (reference / "published" / tracker).iterdir()}
    assert len(expected) == 100
    for name, stored in expected.items():
        video, _, number = name.partition("-")
        suffix = f".{number}" if number else ""
        truth = read_boxes(reference / f"groundtruth/{video}/groundtruth_rect{suffix}.txt")
        result = loadmat(files[f"{name}_{tracker}".lower()], simplify_cells=True)["results"]
        boxes = from_one_based(result["res"].astype(float))
        curves = score_run(boxes, truth[-len(boxes) :])
        assert curves.success == pytest.approx(stored["success_curve"], abs=1e-7), name
        assert curves.precision == pytest.approx(stored["precision_curve"], abs=1e-7), name
