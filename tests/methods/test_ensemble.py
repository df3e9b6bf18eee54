import numpy as np
import pytest

import sotlab
from sotlab.core.boxes import box_around, overlaps
from sotlab.methods.correlation.fourier import gaussian_labels, moved, resized, restore, transform
from sotlab.methods.correlation.peaks import find_peak
from sotlab.methods.ensemble.colours import ColourModel
from sotlab.methods.ensemble.sizes import GROW, WIDEN, SizeFilter
from tests.videos import drifting, scene, write_video


def test_a_coarse_response_keeps_its_peak_when_moved_and_put_on_a_finer_grid():
    spectrum = moved(transform(gaussian_labels((13, 13), 1.2)), np.array([1.25, -2.5]), (13, 13))
    peak = find_peak(restore(resized(spectrum, (13, 13), (52, 52)), (52, 52)))
    assert (*peak.move, peak.height) == pytest.approx((5, -10, 1), abs=0.03)


@pytest.mark.parametrize(("way", "size"), [(GROW, (66, 66)), (GROW, (56, 56)), (WIDEN, (66, 54))])
def test_a_size_filter_finds_a_known_change(way, size):
    centre, found = np.array([200.0, 100.0]), np.array([60.0, 60.0])
    size_filter = SizeFilter(scene(centre, (60, 60)), centre, found, 1.03**way, damping=1)
    for _ in range(3):
        found = size_filter.resize(scene(centre, size), centre, found)
    assert found == pytest.approx(size, rel=0.03)


def test_the_colours_peak_where_the_target_has_gone():
    model = ColourModel(scene((100, 100))[:, :200], np.array([0.16, 0.16]))
    peak = find_peak(model.respond(scene((132, 80))[:, :200], (50, 50)))
    assert peak.move == pytest.approx((8, -5), abs=0.6)


@pytest.mark.parametrize(("doubted_below", "is_found"), [(0.6, True), (0, False)])
def test_a_target_that_returns_far_away_is_found_by_the_search(doubted_below, is_found):
    tracker = sotlab.load_tracker(pretrained=False, crop_size=112, doubted_below=doubted_below)
    tracker.init(scene((60, 60)), box_around((60, 60), (32, 32)))
    assert tracker.update(scene((62, 60))).confidence > 0.9
    assert max(tracker.update(scene()).confidence for _ in range(40)) < 0.6
    for _ in range(10):
        box, _ = tracker.update(scene((330, 150)))
    assert (overlaps(box, box_around((330, 150), (32, 32))) > 0.7) == is_found


def test_task_track_takes_it_when_given_no_checkpoint(sotlab, tmp_path):
    write_video(tmp_path / "a.mp4", drifting(4))
    settings = ["tracker.pretrained=false", "tracker.crop_size=112", "runtime.precision=bf16-mixed"]
    sotlab(
        "task=track", "video=a.mp4", "box=[20,16,24,20]", *settings, "output_dir=run"
    ).succeeded()
    last = np.loadtxt(tmp_path / "run/boxes.txt", delimiter=",")[-1]
    assert last == pytest.approx((23, 16, 24, 20), abs=1.5)
