import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

from sotlab import SotlabError
from sotlab.core.boxes import shifted
from sotlab.core.datasets import Rules
from sotlab.core.sequence import Sequence
from sotlab.datasets.otb import read_otb, read_otb_set
from sotlab.evaluation.protocols import plan, spatial_starts, temporal_starts


def target(frames, invalid=(), no_start=()):
    boxes = np.tile([5.0, 5, 9, 9], (frames, 1))
    boxes[list(invalid)] = 0
    numbers = np.arange(frames) + 1
    return Sequence("A", Path(), np.empty(0, str), numbers, boxes, no_start=no_start)


def test_tre_spreads_twenty_starts_and_leaves_twenty_frames():
    assert temporal_starts(target(57), Rules.OTB) == [*range(0, 38, 2), 37]
    assert temporal_starts(target(20), Rules.OTB) == [0] * 20
    with pytest.raises(SotlabError, match="A is too short for TRE"):
        temporal_starts(target(19), Rules.OTB)


def test_tre_starts_neither_on_an_invalid_box_nor_in_an_occlusion():
    starts = temporal_starts(target(30, invalid=[1], no_start=((4, 9),)), Rules.OTB)
    assert set(starts) == {0, 2, 9, 10}


def test_sre_by_hand():
    starts = shifted(spatial_starts(shifted(np.array([11.0, 21, 25, 10]), -1), (40, 99)), 1)
    assert starts[[0, 1, 3, 4, 7, 8, 11]].tolist() == [
        [8, 21, 25, 10],
        [14, 21, 25, 10],
        [11, 22, 25, 10],
        [9, 20, 27, 11],
        [11, 21, 28, 11],
        [14, 22, 20, 8],
        [9, 20, 30, 12],
    ]


@given(st.integers(0, 63), st.integers(0, 47), st.integers(1, 64), st.integers(1, 48))
def test_every_sre_box_lies_in_the_frame(x, y, w, h):
    boxes = spatial_starts(np.array([x, y, w, h], dtype=float), (64, 48))
    assert (boxes[:, :2] >= 0).all()
    assert (boxes[:, 2:] >= 1).all()
    assert (boxes[:, :2] + boxes[:, 2:] <= (64, 48)).all()


def test_tre_starts_equal_the_toolkits(real_data):
    reference = json.loads((real_data / "otb-reference/targets.json").read_text())
    starts = {name: [] for name in reference}
    for run in plan(read_otb_set(real_data / "otb-reference/groundtruth", "otb100"), "tre"):
        starts[run.sequence.name].append(run.sequence.frame_numbers[0])
    assert starts == {name: one["tre_start_images"] for name, one in reference.items()}


def test_sre_boxes_equal_the_toolkits(real_data):
    cases = json.loads((real_data / "otb-reference/sre_starts.json").read_text())
    assert cases
    for case in cases:
        size = case["image_width"], case["image_height"]
        boxes = spatial_starts(shifted(np.array(case["box"], dtype=float), -1), size)
        assert shifted(boxes, 1).tolist() == list(case["starts"].values())


def test_sre_starts_where_the_published_runs_did(real_data):
    runs = plan(read_otb(real_data / "otb", ["Deer"]), "sre")
    file = real_data / "otb-reference/published/CCOT-SRE/Deer_C-COT.mat"
    published = [one["res"][0].tolist() for one in loadmat(file, simplify_cells=True)["results"]]
    # These rows are CCOT's answers for the first frame, and it rounds sizes down.
    ours = shifted(np.array([run.first_box for run in runs]), 1)
    assert ours[:, :2].tolist() == [box[:2] for box in published]
    assert ours == pytest.approx(np.array(published), abs=1)
