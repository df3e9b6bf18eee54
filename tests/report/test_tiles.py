import numpy as np
import pytest

from sotlab.core.tracker import Response
from sotlab.evaluation.scores import FrameMeasures
from sotlab.report import plots
from sotlab.report.plots import Panel, plot_panels
from sotlab.report.raster import rasterise
from sotlab.report.style import Pen, pens_for
from sotlab.report.tiles import Tile, close_up, draw_tiles, response_tile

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


def test_a_sheet_has_its_frame_and_its_box_in_their_places():
    pixels = rasterise(draw_tiles([tile()._replace(boxes=[(BOX + 40, Pen("red"))])], {}, columns=1))
    zoom, top = 1914 / 400, 30
    rows, columns = np.nonzero((pixels[top : top + 1100, :1900] == 255).all(axis=2))
    assert (columns.mean(), rows.mean()) == pytest.approx(zoom * np.array([310, 105]), abs=1.5)
    rows, columns = np.nonzero((pixels == (255, 0, 0)).all(axis=2))
    assert (columns.min(), rows.min() - top) == pytest.approx(zoom * np.array([340, 140]), abs=2)


def test_a_recycled_plot_keeps_nothing_of_the_last_one():
    def plot(name, frames, level):
        measures = {name: FrameMeasures(*[np.linspace(level, 0, frames)] * 3)}
        panels = [Panel(name, np.arange(frames), measures, kind) for kind in ("overlap", "error")]
        return rasterise(plot_panels(panels, pens_for([name])))

    plots._figure_of.cache_clear()
    fresh = plot("first", 40, 1)
    assert not np.array_equal(plot("second", 900, 500), fresh)
    assert np.array_equal(plot("first", 40, 1), fresh)
