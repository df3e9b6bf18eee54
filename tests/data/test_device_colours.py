import numpy as np
import pytest
import torch

from sotlab.core.pair_geometry import PairGeometry
from sotlab.data.augmentation import Augmentation
from sotlab.data.device_colours import DRAWS, DeviceColours
from sotlab.data.pairs import PairSampler
from sotlab.data.transforms import Colours
from tests.support import smooth_noise, training_data, write_sequence

CROP = (smooth_noise(size=(24, 24), sigma=1) * [0.9, 0.6, 0.4]).astype(np.uint8)
NONE = dict.fromkeys(("jitter", "blur", "grey", "shuffle", "invert"), 0)


def on_device(strengths, count=600):
    crops = torch.from_numpy(np.stack([CROP] * count))
    draws = np.random.default_rng(0).random((count, DRAWS))
    return np.stack(DeviceColours(**strengths)(crops, crops, draws), axis=1)


def statistics(pairs):
    """Each channel's mean and spread over the pairs, the sharpness, and the crops' difference."""
    levels = pairs.astype(float)
    means = levels.mean(axis=(1, 2, 3))
    edges, apart = np.abs(np.diff(levels, axis=2)).mean(), np.abs(np.diff(levels, axis=1)).mean()
    return [*means.mean(axis=0), *means.std(axis=0), edges, apart]


def test_without_a_change_the_crops_stay():
    assert (on_device(NONE, 3) == CROP).all()


@pytest.mark.parametrize("name", NONE)
def test_each_change_is_distributed_as_in_the_loader(name):
    strengths, rng = NONE | {name: 0.5}, np.random.default_rng(1)
    recolour = Colours(**strengths)
    expected = np.array([recolour(CROP, CROP, rng) for _ in range(600)])
    assert statistics(on_device(strengths)) == pytest.approx(
        statistics(expected), rel=0.12, abs=0.5
    )


def test_a_pairs_colours_follow_its_index_and_not_its_batch(tmp_path):
    track = write_sequence(tmp_path, [smooth_noise()] * 2, [(40, 40, 30, 30)] * 2)
    augment = Augmentation(jitter=0.5, blur=0.5, grey=0.3, on_device=True)
    sampler = PairSampler(training_data([track]), PairGeometry(31, 63), augment)

    def searches(epoch, first, count):
        batch = sampler.collate([sampler.at(epoch, first + at) for at in range(count)])
        assert (batch.searches == batch.searches[0]).all()
        return sampler.on_device(batch, epoch, first).searches.int()

    assert (searches(0, 0, 6)[4:] - searches(0, 4, 2)).abs().max() <= 1
    assert (searches(0, 0, 6) - searches(1, 0, 6)).abs().max() > 10
