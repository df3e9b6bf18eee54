from dataclasses import replace
from functools import partial

import albumentations
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sotlab import SotlabError
from sotlab.config.datasets import data_settings
from sotlab.config.job import Job
from sotlab.core.boxes import centres
from sotlab.core.pair_geometry import PairGeometry
from sotlab.data.augmentation import Augmentation
from sotlab.data.collage import Cutout
from sotlab.data.frame_cache import FrameCache
from sotlab.data.held_out import draw_videos
from sotlab.data.pairs import PairSampler, pick_frames
from sotlab.data.video_data import VideoDataModule
from tests.support import cut_in_half, smooth_noise, training_data, write_sequence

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


def data_module(tracks, seed=0, **changes):
    settings = Job.of_command(["data.pairs_per_epoch=8", "data.batch_size=4"])
    settings = replace(data_settings(settings), **changes)
    data = training_data(tracks, seed, read=FrameCache(settings.cache_mb))
    sampler = PairSampler(data, GEOMETRY, Augmentation(**MOVES, **COLOURS, **COLLAGES))
    return VideoDataModule(sampler, None, settings)


def searches(data, epochs=(0,)):
    loader, batches = data.train_dataloader(), []
    for epoch in epochs:
        loader.sampler.set_epoch(epoch)
        batches += [data.on_before_batch_transfer(batch, 0).searches for batch in loader]
    return torch.cat(batches)


@pytest.mark.parametrize("backdrop_share", [0, 1])
def test_the_label_is_where_the_target_appears(tmp_path, monkeypatch, backdrop_share):
    augmentation = Augmentation(**MOVES, backdrop_share=backdrop_share)
    pairs = PairSampler(training_data([white_square(tmp_path)]), GEOMETRY, augmentation)
    monkeypatch.setattr(pairs, "_scenery", lambda *_: np.full((90, 90, 3), 60, np.uint8))
    drawn = [pairs.at(0, index) for index in range(30)]
    for exemplar, search, offset, *_ in drawn:
        assert white_part(exemplar)[0] == pytest.approx([0, 0], abs=0.6)
        assert white_part(search)[0] == pytest.approx(offset, abs=0.6)
        assert white_part(search)[1] == pytest.approx((63 / 2) ** 2, rel=0.3)
        assert (search[0, 0, 0] > 50) == backdrop_share
    assert np.ptp([pair.offset for pair in drawn], axis=0).min() > 25


def white_box(image):
    rows, columns = np.nonzero(image[..., 0] > 127)
    return [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


@pytest.mark.parametrize(
    "changes",
    [
        {"scale": 0.4, "aspect": 0.4, "shift": 20, "stretch": 0.1, "mirror": 0.5},
        {"scale": 0.4, "aspect": 0.4, "quarter_turn": 1},
        {"transforms": [albumentations.Affine((0.6, 1.4), translate_px=(-9, 9), p=1)]},
        {"shift": 20, "scale": 0.4, "aspect": 0.4, "transforms": [albumentations.Transpose()]},
    ],
)
def test_both_boxes_are_where_the_target_appears(tmp_path, changes):
    pairs = PairSampler(training_data([white_square(tmp_path)]), GEOMETRY, Augmentation(**changes))
    drawn = [pairs.at(0, index) for index in range(30)]
    for pair in drawn:
        assert white_box(pair.exemplar) == pytest.approx(pair.exemplar_box, abs=1.5)
        assert white_box(pair.search) == pytest.approx(pair.search_box, abs=1.5)
        match = centres(pair.search_box) - 63.5 - (centres(pair.exemplar_box) - 31.5)
        assert pair.offset == pytest.approx(match)
    widths, heights = np.log([pair.search_box[2:] for pair in drawn]).T
    assert min(np.ptp(widths + heights), np.ptp(widths - heights)) > 0.4


def test_scale_jitter_leaves_an_ablations_other_draws_alone(tmp_path):
    data = training_data([noise(tmp_path)])
    plain, jittered = (
        PairSampler(data, GEOMETRY, Augmentation(**MOVES, **COLOURS, scale=scale)).at(0, 3)
        for scale in (0, 0.3)
    )
    assert np.array_equal(plain.exemplar, jittered.exemplar)
    assert not np.array_equal(plain.search, jittered.search)


def test_any_function_augments_and_its_randomness_follows_the_sample(tmp_path):
    data = training_data([noise(tmp_path)])
    pairs = PairSampler(data, GEOMETRY, lambda crop: crop * 0 + int(torch.randint(255, ())))
    values = [pairs.at(0, index).search[0, 0, 0] for index in (0, 1, 2, 0)]
    assert values[0] == values[3]
    assert len({*values}) == 3
    with pytest.raises(SotlabError, match="must return uint8"):
        PairSampler(data, GEOMETRY, lambda crop: crop / 255).at(0, 0)


def test_a_sampler_of_negative_pairs_and_clips_needs_nothing_from_the_framework(tmp_path):
    class Clips(PairSampler):
        def sample(self, index, rng):
            own, other = self.data.tracks
            clip = [self.make_pair((own, 0), (own, at), index, rng).search for at in (1, 2, 3)]
            negative = self.make_pair((own, 0), (other, 0), index, rng)
            return {"clip": np.stack(clip), "negative": negative, "weight": 0.5}

    sampler = Clips(training_data([white_square(tmp_path / "a"), noise(tmp_path / "b")]), GEOMETRY)
    batch = sampler.collate([sampler.at(0, index) for index in range(2)])
    assert batch["clip"].shape == (2, 3, 127, 127, 3)
    assert batch["weight"].dtype == batch["negative"].search_boxes.dtype == torch.float32
    assert batch["negative"].exemplars[0, 0, 0, 0] == 0 < batch["negative"].searches[0, 0, 0, 0]


def test_a_cutouts_label_is_where_it_appears(tmp_path, monkeypatch):
    track = write_sequence(
        tmp_path, np.full((2, 200, 200, 3), 255, np.uint8), [(80, 80, 40, 40)] * 2
    )
    augmentation = Augmentation(shift=25, mirror=0.5, quarter_turn=0.5, cutout_share=1)
    pairs = PairSampler(training_data([track]), GEOMETRY, augmentation)
    monkeypatch.setattr(pairs, "_scenery", lambda *_: np.zeros((90, 90, 3), np.uint8))
    errors = []
    for index in range(40):
        _, search, offset, *_ = pairs.at(0, index)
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
