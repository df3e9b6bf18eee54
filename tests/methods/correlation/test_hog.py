import numpy as np
import pytest

from sotlab.methods.correlation.hog import hog
from tests.support import smooth_noise


def plain_hog(grey):
    """Section 6 of Felzenszwalb et al., in whole arrays."""
    padded = np.pad(grey.astype(float), 1, mode="edge")
    right, down = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    # A vertical gradient lies halfway between two directions, and takes the earlier.
    direction = np.round(np.arctan2(down, right) * 9 / np.pi - 1e-9).astype(int) % 18
    votes = np.hypot(right, down) * (direction == np.arange(18)[:, None, None])
    rows, columns = (
        np.maximum(1 - np.abs((np.arange(size) - 1.5) / 4 - np.arange(size // 4)[:, None]), 0)
        for size in grey.shape
    )
    signed = rows @ votes @ columns.T
    unsigned = signed[:9] + signed[9:]
    energy = np.pad(np.square(unsigned).sum(axis=0), 1, mode="edge")
    blocks = energy[1:, 1:] + energy[:-1, 1:] + energy[1:, :-1] + energy[:-1, :-1] + 6.5025
    norms = np.sqrt([blocks[:-1, :-1], blocks[:-1, 1:], blocks[1:, :-1], blocks[1:, 1:]])
    clipped = np.minimum(np.vstack([signed, unsigned]) / norms[:, None], 0.2)
    return np.vstack([clipped.sum(axis=0) / 2, clipped[:, :18].sum(axis=1) / np.sqrt(18)])


def test_it_equals_a_plain_calculation():
    grey = smooth_noise(size=(24, 36))[..., 0]
    assert hog(np.dstack([grey] * 3)) == pytest.approx(plain_hog(grey), abs=1e-5)


def test_a_blank_image_has_no_features():
    assert not hog(np.full((8, 12, 3), 90, np.uint8)).any()
