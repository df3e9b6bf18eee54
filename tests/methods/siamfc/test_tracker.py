"""Geometry is tested with an embedding that needs no training: the smoothed pixels themselves."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from sotlab import SotlabError
from sotlab.core.boxes import box_around, centres
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.peaks import PeakFinder
from sotlab.methods.siamfc.tracker import SiamFCTracker

CENTRE, SIZE = np.array([160.0, 120.0]), np.array([70.0, 50.0])
BOX = box_around(CENTRE, SIZE)
BLANK = np.full((240, 320, 3), 90, np.uint8)


class Pixels(nn.Module):
    """Pixels as angles: a score sums the cosines of differences, and peaks smoothly at a match."""

    def __init__(self, stride):
        super().__init__()
        self.stride = stride

    def forward(self, pixels):
        pooled = nn.functional.avg_pool2d(pixels - 128, 2 * self.stride - 1, self.stride)
        return torch.cat([torch.cos(pooled / 64), torch.sin(pooled / 64)], dim=1)


def make_tracker(stride=4, **settings):
    return SiamFCTracker(SiamFC(Pixels(stride), 16 * stride - 1, 32 * stride - 1), **settings)


def frame(centre=CENTRE, zoom=1.0):
    """A smooth pattern, evaluated exactly at any shift and zoom."""
    rng = np.random.default_rng(0)
    points = (np.dstack(np.meshgrid(np.arange(320), np.arange(240))) + 0.5 - centre) / zoom
    waves = np.sin(points @ rng.normal(0, 0.07, (2, 36)) + rng.uniform(0, 7, 36))
    return np.clip(128 + 16 * waves.reshape(240, 320, 3, 12).sum(axis=3), 0, 255).astype(np.uint8)


def started(**settings):
    tracker = make_tracker(**settings)
    tracker.init(frame(), BOX)
    return tracker


@pytest.mark.parametrize("stride", [4, 8])
@given(shift=st.tuples(st.floats(-20, 20), st.floats(-20, 20)))
def test_a_known_shift_comes_back_within_a_pixel(stride, shift):
    box, _ = started(stride=stride, window_weight=0).update(frame(CENTRE + shift))
    assert box == pytest.approx(box_around(CENTRE + shift, SIZE), abs=1)


@pytest.mark.parametrize("stride", [4, 8])
@pytest.mark.parametrize("zoom", [1.1, 1 / 1.1])
def test_a_known_shift_and_zoom_come_back_within_a_pixel(stride, zoom):
    tracker = started(stride=stride, window_weight=0, scale_step=1.1, scale_damping=1)
    for step in (1, 2):
        centre = CENTRE + step * np.array([15, -7])
        box, _ = tracker.update(frame(centre, zoom**step))
        assert box == pytest.approx(box_around(centre, SIZE * zoom**step), abs=1)


@pytest.mark.parametrize("shift", [(18, 0), (-11, 14)])
def test_the_default_window_holds_a_jump_back_for_one_frame_only(shift):
    tracker, image = started(), frame(CENTRE + shift)
    first, second = (tracker.update(image).box for _ in range(2))
    assert 0.85 < np.linalg.norm(centres(first) - CENTRE) / np.linalg.norm(shift) < 1
    assert second == pytest.approx(box_around(CENTRE + shift, SIZE), abs=1)


def test_the_size_moves_only_part_of_the_way():
    box, _ = started(scale_step=1.1, scale_penalty=1).update(frame(zoom=1.1))
    assert box[2:] == pytest.approx(SIZE * 1.059)


def test_a_target_at_rest_does_not_creep():
    tracker, image = started(), frame()
    for _ in range(20):
        box, confidence = tracker.update(image)
    assert box == pytest.approx(BOX, abs=0.5)
    assert confidence > 0.95


def test_blank_frames_leave_the_box_alone_with_no_confidence():
    tracker = started()
    for _ in range(500):
        box, confidence = tracker.update(BLANK)
    assert (box.tolist(), confidence) == (BOX.tolist(), 0)


def test_centre_and_size_stay_bounded_as_the_target_leaves():
    tracker = started(scale_step=1.1, scale_damping=1, scale_penalty=1, max_zoom=1.15)
    for step in range(1, 16):
        box, _ = tracker.update(frame(CENTRE + np.array([20 * step, 0]), 1.1 ** min(step, 2)))
        assert (centres(box) <= (320, 240)).all()
        assert box[2] <= 1.15 * SIZE[0] + 1e-9


def test_runs_side_by_side_equal_runs_alone():
    images = [frame(CENTRE + shift) for shift in (9, -14)]
    tracker = make_tracker()
    together = tracker.advance([tracker.start(frame(), BOX) for _ in images], images)
    for estimate, image in zip(together, images, strict=True):
        assert estimate.box == pytest.approx(started().update(image).box)


@pytest.mark.parametrize("peak", [-1.0, 0.0, 17.0])
@pytest.mark.parametrize("penalty", [0.9745, 1.0])
@pytest.mark.parametrize("depth", [0, 3])
def test_scales_that_tie_leave_the_scale_alone(peak, penalty, depth):
    scores = torch.full((1, 3, 17, 17), peak - depth)
    scores[..., 8, 8] = peak
    (found,) = PeakFinder(17, 16, 0.176, penalty, torch.device("cpu"))(scores)
    assert (found.scale, found.offset.tolist()) == (0, [0, 0])


def test_the_window_prefers_the_nearer_of_two_equal_peaks():
    scores = torch.zeros(1, 1, 17, 17)
    scores[..., 8, 1] = scores[..., 10, 8] = 1
    (found,) = PeakFinder(17, 16, 0.176, 1, torch.device("cpu"))(scores)
    assert found.offset == pytest.approx([0, 2], abs=0.1)


@pytest.mark.parametrize(
    ("image", "box", "message"),
    [
        (BLANK, [5, 5, 0, 9], "empty"),
        (BLANK, [np.nan, 5, 9, 9], "not finite"),
        (BLANK, [400, 5, 9, 9], "outside the 320x240 frame"),
        (BLANK, [5, 5, 9], "four numbers"),
        (BLANK / 255, BOX, "RGB uint8"),
        (BLANK[..., 0], BOX, "RGB uint8"),
        (None, BOX, "RGB uint8"),
    ],
)
def test_a_bad_start_is_refused(image, box, message):
    with pytest.raises(SotlabError, match=message):
        make_tracker().init(image, box)


def test_update_before_init_is_refused():
    with pytest.raises(SotlabError, match="Call init"):
        make_tracker().update(BLANK)


@pytest.mark.parametrize("zoom", [1.0, 1.1, 1 / 1.1])
@pytest.mark.parametrize("shift", [(0, 0), (15, -7), (-40, 42)])
def test_the_fast_search_finds_a_shift_and_a_zoom_within_two_frames(zoom, shift):
    tracker = started(scale_search="fast", window_weight=0, scale_step=1.1, scale_damping=1)
    for _ in range(2):
        box, _ = tracker.update(frame(CENTRE + shift, zoom))
    assert box == pytest.approx(box_around(CENTRE + shift, SIZE * zoom), abs=1)


def test_the_fast_search_stays_on_the_side_that_wins():
    tracker = started(scale_search="fast", scale_step=1.1, scale_damping=1)
    for step in (1, 2, 3):
        box, _ = tracker.update(frame(zoom=1.1**step))
    assert box[2:] == pytest.approx(SIZE * 1.1**3)
