import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sotlab.core.boxes import centres
from sotlab.methods.particle.filter import ParticleFilter
from sotlab.methods.particle.samples import Additions, Samples, renewed


def cloud(count):
    return ParticleFilter(np.array([0.0, 0, 10, 10]), count, np.random.default_rng(0))


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=30))
def test_resampling_gives_each_particle_its_share_of_copies(likelihoods):
    weights, particles = np.array(likelihoods) ** 8, cloud(len(likelihoods))
    weights /= weights.sum()
    particles.boxes[:, 0] = range(len(weights))
    particles.weigh(np.log(weights) - 1e4)  # As plain numbers, these would all be 0.
    assert particles.effective_size == pytest.approx(1 / np.square(weights).sum())
    even = particles.effective_size >= len(weights) / 2
    particles.resample_if_needed()
    copies = np.bincount(particles.boxes[:, 0].astype(int), minlength=len(weights))
    assert np.abs(copies - (1 if even else len(weights) * weights)).max() < 1 + 1e-6


@pytest.mark.parametrize("hopeless", [-np.inf, np.nan])
def test_when_nothing_is_likely_the_weights_stay(hopeless):
    particles = cloud(4)
    particles.weigh(np.full(4, hopeless))
    assert particles.effective_size == pytest.approx(4)


def test_the_cloud_follows_the_evidence_and_can_move_to_a_proposal():
    particles = cloud(500)
    for step in range(1, 11):
        particles.predict(np.zeros(2), shift=3, scale=0)
        particles.weigh(-np.square(centres(particles.boxes) - (5 + 2 * step, 5)).sum(axis=1))
        particles.resample_if_needed()
    assert centres(particles.boxes).mean(axis=0) == pytest.approx((25, 5), abs=0.5)
    particles.join(np.array([[90.0, 0, 10, 10]]))
    particles.weigh(particles.boxes[:, 0])
    particles.resample_if_needed()
    assert particles.boxes[:, 0].tolist() == [90] * 500


def test_the_oldest_positives_leave_first_and_the_first_frames_never():
    runs = [Samples(torch.tensor([start, -1]), 1, 0, np.arange(2)) for start in (0, 100)]
    additions = [Additions(np.array([0, 0]), np.array([3])), Additions(*np.array([[2], [4]]))]
    for frame in (1, 2, 3):
        patches = torch.tensor([frame, 9, 100 + frame, -frame, -9])
        runs = renewed(runs, patches, additions, most=(3, 1))
    assert [one.patches.tolist() for one in runs] == [[0, 3, 3, 2, -3], [100, 103, 102, 101, -9]]
