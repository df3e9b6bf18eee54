from collections import Counter

import numpy as np
import pytest

from sotlab.core.crops import Window, crop
from sotlab.core.pair_geometry import PairGeometry
from sotlab.data.pairs import PairSampler
from sotlab.methods.hard_positives.augmentation import HardPositives
from sotlab.methods.hard_positives.patches import cut_patch, paste_patch, thinned
from sotlab.methods.hard_positives.sources import Blurred
from tests.support import smooth_noise, training_data, write_sequence

MOVES = {"shift": 20, "stretch": 0.1, "rotation": 30, "mirror": 0.5, "quarter_turn": 0.5}


def white(track, index, image, rng):
    rng.random()
    return np.full((64, 64, 3), 255, np.uint8)


def pairs_of(folder, ratio, images=None, source=white, **augmentation):
    images = np.zeros((3, 120, 160, 3), np.uint8) if images is None else images
    track = write_sequence(folder, images, [(60 + 5 * step, 40, 36, 22) for step in range(3)])
    augment = HardPositives(ratio, "blur", **augmentation)
    augment.source = source
    return PairSampler(training_data([track]), PairGeometry(63, 127), augment)


@pytest.mark.parametrize(("ratio", "generated"), [(0, 0), (1, 30), (5, 50), (0.5, 20)])
def test_r_of_every_r_plus_one_pairs_are_generated(tmp_path, ratio, generated):
    pairs = pairs_of(tmp_path, ratio)
    draws = [pairs.at(0, index) for index in range(60)]
    assert sum(draw.search.any() for draw in draws) == generated
    assert Counter(draw.kind for draw in draws)["generated"] == generated
    assert sum(draw.search.any() for draw in draws[:6]) == generated // 10
    assert not any(draw.exemplar.any() for draw in draws)


def test_cutouts_keep_their_share_and_the_ratio_holds_among_the_rest(tmp_path):
    pairs = pairs_of(tmp_path, 5, cutout_share=0.5)
    counts = Counter(pairs.at(0, index).kind for index in range(400))
    assert counts["cutout"] == pytest.approx(200, abs=25)
    assert counts["generated"] / (400 - counts["cutout"]) == pytest.approx(5 / 6, abs=0.06)


def test_a_pasted_sample_sits_on_the_label(tmp_path):
    pairs = pairs_of(tmp_path, 1000, **MOVES)
    for index in range(1, 30):
        _, search, offset, *_ = pairs.at(0, index)
        weights = search[..., 0] / search[..., 0].sum()
        centre = [weights.sum(axis=axis) @ (np.arange(127) - 63) for axis in (0, 1)]
        assert centre == pytest.approx(offset, abs=0.05)


@pytest.mark.parametrize("crops", ["exemplar", "search", "both"])
def test_either_crop_can_hold_the_generated_target(tmp_path, crops):
    pair = pairs_of(tmp_path, 1000, generated_in=crops).at(0, 1)
    assert pair.kind == "generated"
    assert (pair.exemplar[31, 31, 0] == 255) == (crops != "search")
    assert (pair.search[63, 63, 0] == 255) == (crops != "exemplar")


@pytest.mark.parametrize("window", [([80, 50], [90, 90], 0), ([70, 58], [-80, 100], 2.0)])
def test_pasting_a_targets_own_patch_changes_nothing(window):
    image, box = smooth_noise(sigma=3), np.array([60.0, 40, 40, 24])
    window = Window(np.array(window[0], float), np.array(window[1], float), window[2])
    search, patch = crop(image, window, 127), cut_patch(image, box)

    def change(patch):
        return np.abs(paste_patch(search, window, patch, box).astype(int) - search).max()

    assert change(patch) <= 4
    assert change(patch[::-1].copy()) > 50


def test_arms_see_the_same_pairs_but_for_the_target(tmp_path):
    images = [smooth_noise(seed) for seed in range(3)]
    settings = {**MOVES, "backdrop_share": 0.5, "invert": 0.5, "shuffle_channels": 0.5}
    plain, blurred = (pairs_of(tmp_path, ratio, images, Blurred(4), **settings) for ratio in (0, 9))
    for index in range(1, 10):
        real, hard = plain.at(0, index), blurred.at(0, index)
        assert np.array_equal(real.exemplar, hard.exemplar)
        assert np.array_equal(real.offset, hard.offset)
        changed = np.argwhere((real.search != hard.search).any(axis=2))[:, ::-1] - 63
        assert 0 < np.linalg.norm(changed - real.offset, axis=1).max() < 30


def test_a_long_track_is_thinned_evenly(tmp_path):
    track = write_sequence(tmp_path, np.zeros((9, 8, 8, 3), np.uint8), [(1, 1, 4, 4)] * 9)
    assert thinned(track, 3).frame_numbers.tolist() == [0, 3, 6]
    assert len(thinned(track, 99)) == 9
