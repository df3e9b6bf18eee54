import numpy as np
import pytest

from sotlab.core.datasets import Benchmark
from sotlab.core.sequence import Sequence
from sotlab.evaluation.confidence import foresight
from sotlab.evaluation.protocols import one_pass
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.trajectory import Trajectory

ON, OFF, ABSENT = [10, 10, 20, 20], [90, 90, 20, 20], [np.nan] * 4


def evaluation(boxes, confidences, truth):
    target = Sequence("a", None, np.array([]), np.arange(len(truth)), np.array(truth, float))
    trajectory = Trajectory(*one_pass([target]), np.array(boxes, float), confidences=confidences)
    return Evaluation(Benchmark("a", "a", [target]), [trajectory])


def test_it_counts_the_pairs_of_a_held_and_a_lost_frame_that_are_in_order():
    confidences = np.array([1, 0.9, 0.5, 0.2, 0.5, 0.1, 0.0])
    found = foresight(evaluation([ON] * 4 + [OFF] * 3, confidences, [ON] * 6 + [ABSENT]))
    # 0.9 is above both lost frames, 0.5 above one and level with one, and 0.2 above one.
    assert found == pytest.approx(((2 + 1.5 + 1) / 6, 1.6 / 3, 0.3, 2))


def test_it_needs_confidences_and_frames_of_both_kinds():
    assert foresight(evaluation([ON, ON, OFF], None, [ON] * 3)) is None
    assert foresight(evaluation([ON] * 3, np.ones(3), [ON] * 3)) is None
