from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sotlab import SotlabError
from sotlab.core.datasets import TrainingVideos
from sotlab.core.pairs import PairGeometry
from sotlab.training.augmentation import Augmentation
from sotlab.training.collage import Cutout
from sotlab.training.held_out import draw_videos
from sotlab.training.pairs import PairDataset, pick_frames
from sotlab.training.video_data import VideoDataModule
from tests.support import cut_in_half, smooth_noise, write_sequence

GEOMETRY = PairGeometry(63, 127, 0.5)
MOVES = {"shift": 20, "stretch": 0.1, "rotation": 30, "mirror": 0.5, "quarter_turn": 0.5}
COLOURS = {"jitter": 0.3, "blur": 0.5, "grey": 0.3, "shuffle_channels": 0.5, "invert": 0.2}
COLLAGES = {"cutout_share": 0.5, "distractors": 2, "backdrop_share": 0.5}


def white_square(folder):
    boxes = [(100 + 9 * step, 90 + 5 * step, 20 + 4 * step, 20 + 4 * step) for step in range(4)]
    images = np.zeros((4, 240, 320, 3), np.uint8)
    for image, (x, y, w, h) in zip(images, boxes, strict=True):
        image[y : y + h, x : x + w] = 255
    return write_sequence(folder, images, boxes)


def noise(folder, frames=4):
    images = [smooth_noise(seed) for seed in range(frames)]
    return write_sequence(folder, images, [(50, 40, 30, 20)] * frames)


def white_part(image):
    """Its centre, from the crop's, and its area."""
    rows, columns = np.nonzero(image[..., 0] > 127)
    return np.array([columns.mean(), rows.mean()]) - (len(image) - 1) / 2, len(rows)


def data_module(tracks, **settings):
    defaults = {
        "augmentation": Augmentation(**MOVES, **COLOURS, **COLLAGES),
        "seed": 0,
        "pairs_per_epoch": 8,
        "batch_size": 4,
        "max_frame_gap": 100,
        "max_videos": None,
        "max_val_videos": None,
        "max_val_frames": None,
        "val_starts": 1,
        "workers": 0,
        "cache_mb": 0,
    }
    return VideoDataModule(TrainingVideos(tracks, tracks), GEOMETRY, **{**defaults, **settings})


def searches(data, epochs=(0,)):
    loader, batches = data.train_dataloader(), []
    for epoch in epochs:
        loader.sampler.set_epoch(epoch)
        batches += [data.on_before_batch_transfer(batch, 0).searches for batch in loader]
    return torch.cat(batches)


@pytest.mark.parametrize("backdrop_share", [0, 1])
def test_the_label_is_where_the_target_appears(tmp_path, monkeypatch, backdrop_share):
    augmentation = Augmentation(**MOVES, backdrop_share=backdrop_share)
    pairs = PairDataset([white_square(tmp_path)], GEOMETRY, augmentation, 100, seed=0)
    monkeypatch.setattr(pairs, "_scenery", lambda *_: np.full((90, 90, 3), 60, np.uint8))
    drawn = [pairs[0, index].sample for index in range(30)]
    for exemplar, search, offset in drawn:
        assert white_part(exemplar)[0] == pytest.approx([0, 0], abs=0.6)
        assert white_part(search)[0] == pytest.approx(offset, abs=0.6)
        assert white_part(search)[1] == pytest.approx((63 / 2) ** 2, rel=0.3)
        assert (search[0, 0, 0] > 50) == backdrop_share
    assert np.ptp([pair.offset for pair in drawn], axis=0).min() > 25


def test_a_cutouts_label_is_where_it_appears(tmp_path, monkeypatch):
    track = write_sequence(
        tmp_path, np.full((2, 200, 200, 3), 255, np.uint8), [(80, 80, 40, 40)] * 2
    )
    augmentation = Augmentation(shift=25, mirror=0.5, quarter_turn=0.5, cutout_share=1)
    pairs = PairDataset([track], GEOMETRY, augmentation, 100, seed=0)
    monkeypatch.setattr(pairs, "_scenery", lambda *_: np.zeros((90, 90, 3), np.uint8))
    errors = []
    for index in range(40):
        _, search, offset = pairs[0, index].sample
        rows, columns = np.nonzero(search[..., 0] > 127)
        middle = np.array([columns.min() + columns.max(), rows.min() + rows.max()]) / 2 - 63
        errors.append(np.abs(middle - offset).max())
    assert np.median(errors) < 1.5
    assert max(errors) < 4


def test_distractors_never_cover_a_cutout():
    ramp = np.tile(np.arange(55, 255, dtype=np.uint8)[None, :, None], (200, 1, 3))
    box, black = np.array([80.0, 80, 40, 40]), np.zeros((90, 90, 3), np.uint8)
    cutout = Cutout(ramp, box, black, np.random.default_rng(0))
    view = partial(cutout.view, GEOMETRY.window(cutout.box, 127), 127)
    alone, crowded = view(distractors=0)[..., 0], view(distractors=40)[..., 0]
    assert (crowded > 0).sum() > 3 * (alone > 0).sum()
    assert (np.diff(crowded[58:69, 58:69].astype(int), axis=0) == 0).all()


@given(st.sets(st.integers(0, 60), min_size=2), st.integers(0, 20), st.integers(0, 99))
def test_paired_frames_are_near_in_true_time_and_differ_if_they_can(numbers, gap, seed):
    numbers = np.array(sorted(numbers))
    first, second = pick_frames(numbers, gap, np.random.default_rng(seed))
    near = abs(numbers - numbers[first]) <= gap
    assert near[second]
    assert (first == second) == (near.sum() == 1)


def test_pairs_depend_on_seed_epoch_and_index_alone(tmp_path):
    tracks = [noise(tmp_path)]
    both = searches(data_module(tracks), epochs=(0, 1))
    assert len(both.unique(dim=0)) == 16
    assert torch.equal(searches(data_module(tracks, workers=2), epochs=(0, 1)), both)
    assert torch.equal(searches(data_module(tracks, batch_size=8, cache_mb=9), (1,)), both[8:])
    assert not torch.equal(searches(data_module(tracks, seed=1)), both[:8])


def test_colour_changes_are_independent_of_each_other():
    augmentation = Augmentation(grey=0.5, invert=0.5)
    red = np.full((4, 4, 3), (90, 0, 0), np.uint8)
    pairs = [augmentation.recolour(red, red, np.random.default_rng(seed)) for seed in range(40)]
    assert all(np.array_equal(exemplar, search) for exemplar, search in pairs)
    assert len({exemplar.tobytes() for exemplar, _ in pairs}) == 4


@pytest.mark.parametrize("workers", [0, 1])
def test_a_rare_broken_frame_is_counted_and_common_ones_stop_training(tmp_path, workers):
    track = noise(tmp_path, frames=60)
    make = partial(data_module, [track], pairs_per_epoch=120, workers=workers)
    cut_in_half(track.path(7))
    data = make()
    assert len(searches(data)) == 120
    assert data.failures
    assert all("7.png" in failure for failure in data.failures)

    for index in range(20, 50):
        cut_in_half(track.path(index))
    with pytest.raises(SotlabError, match=r"^Too many training frames are unreadable.*\.png"):
        searches(make())


def test_the_draw_of_videos_is_seeded_nested_and_keeps_whole_videos(tmp_path):
    videos = [noise(tmp_path / str(number), frames=2) for number in range(10)]
    tracks = videos + [video[:] for video in videos]

    def folders(count, seed):
        return {track.folder for track in draw_videos(tracks, count, seed)}

    assert len(draw_videos(tracks, 3, seed=0)) == 6
    assert folders(3, 0) < folders(5, 0) < folders(None, 0)
    assert folders(3, 0) != folders(3, 1)
