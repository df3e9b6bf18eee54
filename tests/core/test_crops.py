import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sotlab.core.crops import Window, context_side, crop
from tests.support import smooth_noise


def test_context_side_is_siamfcs():
    assert context_side(np.array([30.0, 10.0]), 0.5) == pytest.approx((50 * 30) ** 0.5)


def test_an_aligned_window_is_a_slice():
    image = smooth_noise()
    patch = crop(image, Window(np.array([40.5, 30.5]), np.full(2, 21.0)), 21)
    assert np.array_equal(patch, image[20:41, 30:51])


def test_outside_the_frame_is_the_mean_colour():
    image = np.zeros((64, 64, 3), np.uint8)
    image[:32] = (200, 100, 50)
    assert (crop(image, Window(np.array([-99.0, 0]), np.full(2, 9.0)), 5) == (100, 50, 25)).all()


def test_shrinking_averages_fine_detail():
    stripes = np.zeros((300, 300, 3), np.uint8)
    stripes[:, ::3] = 255
    assert (crop(stripes, Window(np.full(2, 150.0), np.full(2, 93.0)), 31) == 85).all()


@given(
    centre=st.tuples(st.floats(140, 160), st.floats(140, 160)),
    size=st.tuples(st.floats(90, 200), st.floats(90, 200)),
    angle=st.floats(-4, 4),
    mirror=st.sampled_from([1, -1]),
)
def test_a_point_appears_where_the_window_says(centre, size, angle, mirror):
    point = np.array([153.0, 147.0])
    x, y = np.meshgrid(np.arange(300) + 0.5, np.arange(300) + 0.5)
    spot = 255 * np.exp(-((x - point[0]) ** 2 + (y - point[1]) ** 2) / 50)
    window = Window(np.array(centre), np.array(size) * (mirror, 1), angle)

    weights = crop(np.dstack([spot] * 3).astype(np.uint8), window, 63)[..., 0].astype(float)

    axis = np.arange(63) - 31
    seen = np.array([weights.sum(axis=0) @ axis, weights.sum(axis=1) @ axis]) / weights.sum()
    assert seen == pytest.approx(window.offset_of(point, 63), abs=0.05)
