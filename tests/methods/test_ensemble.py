import pickle

import numpy as np
import pytest
import timm
from safetensors.torch import save_file

import sotlab
from sotlab.core.boxes import box_around, overlaps
from sotlab.methods.correlation.fourier import gaussian_labels, moved, resized, restore, transform
from sotlab.methods.correlation.peaks import find_peak
from sotlab.methods.ensemble.colours import ColourModel
from sotlab.methods.ensemble.recovery import Scan
from sotlab.methods.ensemble.sizes import GROW, WIDEN, SizeFilter
from tests.support import REPOSITORY
from tests.videos import scene, write_video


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


@pytest.fixture(scope="module")
def tracker():
    return sotlab.load_tracker()


def test_it_follows_a_change_of_shape_that_the_size_filters_alone_miss(tracker):
    errors = []
    for one in (tracker, sotlab.load_tracker(head={"size_rate": 0})):
        one.init(scene((200, 100)), box_around((200, 100), (32, 32)))
        for width in [*range(36, 68, 4), *[64] * 6]:
            box, _ = one.update(scene((200, 100), (width, 32)))
        errors.append(abs(box[2] / box[3] - 2))
    assert errors[0] < min(0.3, errors[1])


def test_an_absent_target_is_called_absent_and_nothing_is_learned_from_the_background(tracker):
    state = tracker.start(scene((60, 60)), box_around((60, 60), (32, 32)))
    assert not tracker.advance([state], [scene((62, 60))])[0].absent

    def memory():
        return pickle.dumps([state.look, state.size_filters])

    before = memory()
    for _ in range(12):
        assert tracker.advance([state], [scene()])[0].absent
    assert memory() == before
    assert tracker.advance([state], [scene((70, 64))])[0].confidence > 0.9
    assert memory() != before


@pytest.mark.parametrize(("doubted_below", "is_found"), [(0.4, True), (0, False)])
def test_a_target_that_returns_far_away_is_found_by_the_search(
    tracker, monkeypatch, doubted_below, is_found
):
    monkeypatch.setattr(tracker, "doubted_below", doubted_below)
    tracker.init(scene((60, 60)), box_around((60, 60), (32, 32)))
    assert all(tracker.update(scene()).absent for _ in range(20))
    for _ in range(4):
        box, _ = tracker.update(scene((330, 150)))
    assert (overlaps(box, box_around((330, 150), (32, 32))) > 0.7) == is_found


def test_a_scan_comes_to_every_part_of_a_frame_and_most_often_to_the_targets_colours():
    scan = Scan(ColourModel(scene((100, 100))[:, :200], np.array([0.16, 0.16])))
    image = scene((330, 150))
    places = np.array([scan.next_place(image, np.array([32, 32]), reach=100) for _ in range(120)])
    visits, *_ = np.histogram2d(*places.T, bins=(4, 2), range=[(0, 400), (0, 200)])
    assert visits.min() > 0
    assert visits[3, 1] > visits.sum() / 2


def test_task_track_takes_it_when_given_no_checkpoint_and_tells_of_an_absence(sotlab, tmp_path):
    write_video(tmp_path / "a.mp4", [scene((60, 60)), scene((63, 60)), scene(), scene((66, 60))])
    done = sotlab("task=track", "video=a.mp4", "box=[44,44,32,32]", "output_dir=run").succeeded()
    table = np.loadtxt(tmp_path / "run/track.csv", delimiter=",", skiprows=1)
    assert table[-1, 2:6] == pytest.approx((50, 44, 32, 32), abs=2)
    assert (table[:, 6] == 0).tolist() == [False, False, True, False]
    assert "absent in 1" in done.out


def test_the_filters_take_other_features_and_run_in_16_bits_too(tmp_path):
    weights = timm.create_model("resnet18").state_dict()
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "low.yaml").write_text(
        (REPOSITORY / "conf/runtime/tuned.yaml")
        .read_text()
        .replace("precision: auto", "precision: bf16-mixed")
    )
    tracker = sotlab.load_tracker(
        weights=str(tmp_path), crop_size=112, runtime=tmp_path / "low.yaml"
    )
    assert tracker.features.backbone.model.conv1.weight.equal(weights["conv1.weight"].bfloat16())
    tracker.init(scene((60, 60)), box_around((60, 60), (32, 32)))
    assert tracker.update(scene((64, 58))).box == pytest.approx((48, 42, 32, 32), abs=2)
