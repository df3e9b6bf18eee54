import random
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from sotlab import Estimate, SotlabError, Tracker
from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.sequence import Sequence
from sotlab.core.tracker import BatchTracker
from sotlab.evaluation import runner
from sotlab.evaluation.anchors import with_anchors
from sotlab.evaluation.protocols import one_pass, plan
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.trajectory import Trajectory
from tests.support import smooth_noise, write_sequence


class Wanderer(Tracker):
    def init(self, image, box):
        self.box = np.array(box)

    def update(self, image):
        self.box[0] += random.random() + np.random.rand() + torch.rand(()).item()  # noqa: NPY002
        return Estimate(self.box, 1.0)


class Summer(BatchTracker):
    """Moves right by each frame's brightness."""

    widest_batch = 0

    def start(self, image, box):
        return box

    def advance(self, states, images):
        self.widest_batch = max(self.widest_batch, len(states))
        for box, image in zip(states, images, strict=True):
            box[0] += image[0, 0, 0]
        return [Estimate(box, 1.0) for box in states]


def video(folder, brightness, box=(2, 2, 4, 4)):
    images = [np.full((8, 8, 3), value, np.uint8) for value in brightness]
    return write_sequence(folder, images, [box] * len(images))


def left_edges(tracker, videos, **options):
    runs = run_tracker(tracker, one_pass(videos), **{"seed": 0, **options})
    return {one.run.sequence.name: one.boxes[:, 0].tolist() for one in runs}


@pytest.mark.parametrize("side_by_side", [1, 2, 9])
def test_each_run_sees_its_own_frames_in_order(tmp_path, side_by_side):
    lengths = {"a": [0, 1, 2, 3], "b": [0], "c": [0, 10], "d": [0, 20, 30]}
    videos = [video(tmp_path / name, values) for name, values in lengths.items()]
    tracker = Summer()
    edges = left_edges(tracker, videos, side_by_side=side_by_side)
    assert edges == {"a": [2, 3, 5, 8], "b": [2], "c": [2, 12], "d": [2, 22, 52]}
    assert tracker.widest_batch == min(side_by_side, 3)


def test_a_random_tracker_does_not_depend_on_what_ran_before(tmp_path):
    a, b = video(tmp_path / "a", [0] * 3), video(tmp_path / "b", [0] * 3)
    both = left_edges(Wanderer(), [a, b], side_by_side=2)
    assert left_edges(Wanderer(), [b])["b"] == both["b"] != both["a"]
    assert left_edges(Wanderer(), [b], seed=1)["b"] != both["b"]
    assert len(set(both["b"])) == 3


def test_a_bad_first_box_names_its_target(tmp_path):
    with pytest.raises(SotlabError, match=r"Lost: The first box .* outside"):
        left_edges(Summer(), [video(tmp_path / "Lost", [0, 0], box=(50, 50, 4, 4))])


def test_speed_is_frames_over_time(tmp_path):
    videos = [video(tmp_path / name, [0]) for name in "ab"]
    runs = zip(one_pass(videos), (0.001, 0.099), strict=True)
    trajectories = [Trajectory(run, run.sequence.boxes, np.array([time])) for run, time in runs]
    assert Evaluation(Benchmark("b", "b", videos), trajectories).fps == pytest.approx(20)


@pytest.mark.parametrize("decode_ahead", [False, True])
def test_a_targets_runs_share_decoded_frames_that_no_tracker_can_spoil(
    tmp_path, monkeypatch, decode_ahead
):
    class Scribbler(Summer):
        def advance(self, states, images):
            estimates = super().advance(states, images)
            images[0][:] = 99
            return estimates

    videos = [video(tmp_path / "a", [1, 2, 3]), video(tmp_path / "b", [10, 20, 30])]
    runs = plan(with_anchors(Benchmark("", "", videos), starts=2), "multistart")
    decoded, frame = [], Sequence.frame
    monkeypatch.setattr(Sequence, "frame", lambda *place: decoded.append(1) or frame(*place))
    found = run_tracker(Scribbler(), runs, seed=0, decode_ahead=decode_ahead)
    edges = [one.boxes[:, 0].tolist() for one in found]
    assert (edges, len(decoded)) == ([[2, 4, 7], [2, 4, 5], [2, 22, 52], [2, 22, 32]], 6)


def test_a_frame_in_a_batch_takes_the_whole_steps_time(tmp_path, monkeypatch):
    class Still(BatchTracker):
        def start(self, image, box):
            return box

        def advance(self, states, images):
            return [Estimate(box, 1.0) for box in states]

    monkeypatch.setattr(runner, "time", SimpleNamespace(perf_counter=count().__next__))
    frames, boxes = [smooth_noise()] * 4, [(10, 10, 20, 20)] * 4
    targets = [write_sequence(tmp_path / name, frames, boxes) for name in "ab"]
    tracked = list(run_tracker(Still(), one_pass(targets), seed=0, side_by_side=2))
    assert [one.seconds.tolist() for one in tracked] == [[1] * 4] * 2
    evaluation = Evaluation(Benchmark("custom", "", targets, Rules.PLAIN), tracked)
    assert (evaluation.fps, evaluation.batch_fps) == (None, 8 / 5)
