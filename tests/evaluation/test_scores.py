import numpy as np
import pytest
import torch

from sotlab.core.datasets import Rules
from sotlab.evaluation.metrics import Precision, Success
from sotlab.evaluation.scores import Curves, frame_measures, got10k_overlaps, score_run, score_runs

BOX, HALF, FAR = [10.0, 10, 20, 10], [10.0, 10, 10, 10], [110.0, 10, 20, 10]
ZEROS, ABSENT = [-1.0, -1, 0, 0], [np.nan] * 4


def test_a_perfect_tracker_scores_20_of_21():
    boxes = np.array([BOX] * 3)
    assert score_run(boxes, boxes).scores() == pytest.approx(
        {
            "success_auc": 20 / 21,
            "precision_20px": 1,
            "success_rate_50": 1,
            "normalised_precision": 1,
            "centre_error": 0,
        }
    )


def test_success_is_strict_and_precision_is_not():
    curves = score_run(np.array([BOX, HALF]), np.array([BOX, BOX]))
    assert curves.success[9:11].tolist() == [1, 0.5]
    assert curves.precision[4:6].tolist() == [0.5, 1]


def test_the_first_box_is_the_truth_and_failures_repeat_the_box_before():
    predicted = np.array([FAR, HALF, [np.nan] * 4, [10, 10, 0, 10], FAR])
    overlap, error, _ = frame_measures(predicted, np.array([BOX] * 5))
    assert overlap.tolist() == [1, 0.5, 0.5, 0.5, 0]
    assert error.tolist() == [0, 5, 5, 5, 100]
    assert np.isnan(predicted[2]).all()


def test_invalid_truth_is_a_miss_for_success_and_a_hit_for_precision():
    truth = np.array([BOX, ZEROS])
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


def test_normalised_precision_measures_each_axis_in_the_targets_size():
    # 3 px is 0.15 of the width and 0.3 of the height.
    curves = score_run(np.array([BOX, [13, 10, 20, 10], [10, 13, 20, 10]]), np.array([BOX] * 3))
    assert curves.normalised_precision[[14, 16, 29, 31]] * 3 == pytest.approx([1, 2, 2, 3])
    assert curves.scores()["normalised_precision"] == pytest.approx(2 / 3)


def test_the_mean_centre_error_leaves_out_invalid_truth():
    assert score_run(np.array([BOX, FAR, FAR]), np.array([BOX, BOX, ZEROS])).centre_error == 50


@pytest.mark.parametrize(
    ("rules", "success", "precision"),
    [(Rules.OTB, 1 / 4, 3 / 4), (Rules.LASOT, 1 / 4, 2 / 4), (Rules.PLAIN, 1 / 2, 1 / 2)],
)
def test_each_benchmark_has_its_rule_for_frames_without_a_box(rules, success, precision):
    run = np.array([BOX, FAR, BOX, BOX]), np.array([BOX, BOX, ZEROS, ABSENT])
    scores = score_runs([run], rules).scores()
    assert (scores["success_rate_50"], scores["precision_20px"]) == (success, precision)


def test_a_box_over_the_edge_counts_in_a_users_own_videos():
    boxes = np.array([[-5.0, 0, 20, 10]] * 2)
    assert score_runs([(boxes, boxes)], Rules.PLAIN).success[10] == 1


def test_the_frames_of_a_targets_runs_are_pooled():
    lost = np.array([BOX, FAR]), np.array([BOX] * 2)
    kept = np.array([BOX] * 8), np.array([BOX] * 8)
    assert score_runs([lost, kept]).success[10] == 0.9


def test_got10k_skips_the_first_and_hidden_frames_and_cuts_boxes_to_the_frame():
    truth = np.array([BOX, ABSENT, [90, 0, 10, 10], [0, 0, 10, 10]])
    predicted = np.array([FAR, BOX, [90, 0, 30, 10], [-5, 0, 20, 10]])
    # As in the toolkit, a box over the left edge is moved in and keeps its width.
    assert got10k_overlaps(predicted, truth, (100, 50)).tolist() == [1, 0.5]


def test_a_diverged_tracker_does_not_get_a_perfect_centre_error():
    diverged = np.array([BOX, FAR, [np.nan, np.nan, 20, 10], [np.nan, np.nan, 20, 10]])
    assert score_run(diverged, np.array([BOX] * 4)).centre_error == 75
