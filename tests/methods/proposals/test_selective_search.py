from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import binary_dilation, label

from sotlab.core.boxes import overlaps
from sotlab.methods.proposals.grouping import describe, group
from sotlab.methods.proposals.segmentation import segment
from sotlab.methods.proposals.selective_search import proposals_near, selective_search
from tests.support import smooth_noise


@given(st.integers(1, 20), st.integers(1, 20), st.integers(1, 9), st.integers(0, 99))
def test_regions_are_connected_and_big_enough(height, width, min_size, seed):
    image = np.random.default_rng(seed).integers(256, size=(height, width, 3))
    labels = segment(image.astype(np.float32), 100.0, min_size)
    assert np.bincount(labels.ravel()).min() >= min(min_size, labels.size)
    assert all(label(labels == region)[1] == 1 for region in np.unique(labels))


def test_an_edge_holds_only_if_it_exceeds_the_scale_over_the_size():
    halves = np.zeros((4, 10, 3), np.float32)
    halves[:, 5:, 0] = 10
    assert [segment(halves, scale, 1).max() for scale in (199.0, 201.0)] == [1, 0]


def test_grouping_merges_the_most_similar_neighbours_each_time():
    image = smooth_noise(size=(30, 40))
    smooth = image.astype(np.float32)
    labels = segment(smooth, 60.0, 30)
    found = group(labels, image, smooth)[labels.max() + 1 :]
    assert len(found) > 8
    for bounds in found:
        histograms, sizes, _ = describe(labels, image, smooth)
        assert histograms.sum(axis=1) == pytest.approx(2, abs=1e-4)
        options = []
        for a, b in combinations(range(len(sizes)), 2):
            if (binary_dilation(labels == a) & (labels == b)).any():
                ys, xs = np.nonzero((labels == a) | (labels == b))
                fill = 1 - ((np.ptp(xs) + 1) * (np.ptp(ys) + 1) - len(xs)) / labels.size
                score = np.minimum(*histograms[[a, b]]).sum() + 1 - len(xs) / labels.size + fill
                options.append((score, a, b, [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]))
        _, a, b, expected = max(options)
        assert bounds.tolist() == expected
        labels = np.where(labels == b, a, labels - (labels > b)).astype(np.int32)


def test_an_object_of_two_parts_is_proposed_whole():
    image, box = smooth_noise(size=(120, 160), sigma=8) // 3, np.array([70.0, 30, 30, 50])
    image[30:55, 70:100], image[55:80, 70:100] = (250, 200, 20), (250, 170, 20)
    assert overlaps(selective_search(image), box).max() > 0.8
    near = proposals_near(image, box + np.array([25, 10, 0, 0]), reach=40, tolerance=1.3)
    assert overlaps(near, box).max() > 0.8
    assert (np.abs(np.log(near[:, 2:] / box[2:])) <= np.log(1.3)).all()
