import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sotlab.core.boxes import box_around, centre_errors, centres, overlaps

whole_boxes = st.tuples(*[st.integers(0, 20)] * 2, *[st.integers(1, 20)] * 2)
real_boxes = st.tuples(*[st.floats(-1e3, 1e3)] * 2, *[st.floats(0.1, 1e3)] * 2).map(np.array)


def pixels(box):
    x, y, w, h = box
    return {(i, j) for i in range(x, x + w) for j in range(y, y + h)}


@given(whole_boxes, whole_boxes)
def test_overlap_equals_a_count_of_pixels(first, second):
    expected = len(pixels(first) & pixels(second)) / len(pixels(first) | pixels(second))
    assert overlaps(np.array(first, float), np.array(second, float)) == pytest.approx(expected)


@given(real_boxes)
def test_a_box_overlaps_itself_fully_and_never_more(box):
    assert 1 - 1e-9 < overlaps(box, box) <= 1


@given(real_boxes)
def test_centre_and_size_give_the_box_back(box):
    assert box_around(centres(box), box[2:]) == pytest.approx(box, abs=1e-9)


@pytest.mark.parametrize("nothing", [[0, 0, 0, 0], [np.nan] * 4])
def test_nothing_overlaps_nothing(nothing):
    assert overlaps(np.array(nothing, float), np.array([0.0, 0, 5, 5])) == 0


def test_centre_error_is_euclidean():
    assert centre_errors(np.array([0.0, 0, 2, 2]), np.array([2.0, 3, 4, 4])) == 5
