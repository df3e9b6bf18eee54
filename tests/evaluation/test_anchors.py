from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sotlab import SotlabError
from sotlab.core.datasets import Benchmark
from sotlab.core.sequence import Sequence
from sotlab.evaluation.anchors import bounds_within, with_anchors
from sotlab.evaluation.protocols import plan


def target(frames, absent=(), **more):
    boxes = np.tile([5.0, 5, 9, 9], (frames, 1))
    boxes[list(absent)] = np.nan
    return Sequence("A", Path(), np.empty(0, str), np.arange(frames), boxes, **more)


def runs(one, **bounds):
    planned = plan(with_anchors(Benchmark("a", "A", [one]), **bounds), "multistart")
    return [run.sequence.frame_numbers.tolist() for run in planned]


def ends(one, **bounds):
    return [(frames[0], frames[-1]) for frames in runs(one, **bounds)]


def test_vots_anchors_are_both_ends_and_every_50th_frame_and_run_to_the_farther_end():
    assert ends(target(171)) == [(0, 170), (50, 170), (100, 0), (150, 0), (170, 0)]
    assert ends(target(101)) == [(0, 100), (50, 100), (100, 0)]


def test_runs_can_be_bounded_in_number_and_length():
    assert runs(target(10), starts=4, max_run_frames=3) == [
        [0, 1, 2],
        [3, 4, 5],
        [6, 5, 4],
        [9, 8, 7],
    ]


def test_an_anchor_moves_to_the_nearest_frame_that_shows_the_target():
    hidden = target(101, absent=range(45, 53), no_start=((98, 100),), frame_size=(64, 48))
    hidden.boxes[0, 0] = 64
    assert ends(hidden) == [(1, 100), (53, 0), (97, 0)]
    with pytest.raises(SotlabError, match="A has no true box to start"):
        runs(target(5, absent=range(5)))


@given(st.integers(2, 300), st.none() | st.integers(1, 400), st.none() | st.integers(2, 400))
def test_every_run_is_consecutive_and_has_a_start_of_its_own(frames, starts, length):
    found = runs(target(frames), starts=starts, max_run_frames=length)
    assert len({one[0] for one in found}) == len(found) <= (starts or frames)
    for one in found:
        assert min(length or frames, (frames + 1) // 2) <= len(one) <= (length or frames)
        assert set(np.diff(one)) in ({1}, {-1})


@pytest.mark.parametrize(
    ("budget", "targets", "frames", "bounds"),
    [
        (None, 15, 200, (10, 100)),
        (None, 33, 230, (4, 113)),
        (None, 280, 2500, (10, 375)),
        (9, 15, 200, (2, 100)),
    ],
)
def test_a_budget_buys_starts_first_and_then_length(budget, targets, frames, bounds):
    assert bounds_within(budget, [target(frames)] * targets) == bounds
