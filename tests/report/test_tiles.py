import numpy as np
import pytest

from sotlab.core.tracker import Response
from sotlab.report.style import Pen
from sotlab.report.tiles import Tile, close_up, response_tile

BOX = np.array([300.0, 100, 20, 10])


def tile():
    image = np.zeros((240, 400, 3), np.uint8)
    image[100:110, 300:320] = 255
    return Tile(image, "", [(BOX, Pen("red"))])


def test_a_close_up_keeps_its_box_on_the_target():
    image, _, [(box, _)] = close_up(tile())
    x, y, w, h = box.astype(int)
    assert image.shape == (60, 100, 3)
    assert image[y : y + h, x : x + w].sum() == image.sum() == 255 * 3 * 200


def test_a_maps_peak_is_drawn_where_it_is_in_the_frame():
    scores = np.zeros((5, 5))
    scores[1, 3] = 1  # This cell covers x 300 to 320 and y 95 to 115.
    blank = tile()._replace(image=np.zeros((240, 400, 3), np.uint8))
    image, _, [(box, _)] = response_tile(blank, Response(scores, np.array([240.0, 75, 100, 100])))
    rows, columns = np.nonzero(image[..., 1] == image[..., 1].max())
    assert (columns.mean(), rows.mean()) == pytest.approx(box[:2] + box[2:] / 2, abs=1.5)
