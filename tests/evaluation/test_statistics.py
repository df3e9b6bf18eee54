import numpy as np
import pytest
from scipy import stats

from sotlab.evaluation.statistics import PerTarget


def alike(values):
    return PerTarget(np.array(values, dtype=float), np.ones(len(values)))


def test_for_many_targets_the_interval_is_students():
    values = np.random.default_rng(0).normal(0.5, 0.2, 100)
    expected = stats.t.interval(0.95, 99, values.mean(), stats.sem(values))
    assert alike(values).interval() == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(("targets", "least"), [(5, 0.89), (15, 0.92)])
def test_the_interval_covers_the_true_mean_about_as_often_as_it_says(targets, least):
    # Skewed, as scores are: most targets are tracked and some are lost.
    samples = np.random.default_rng(1).beta(2, 1.2, (400, targets))
    intervals = [alike(sample).interval() for sample in samples]
    assert least <= np.mean([low < 2 / 3.2 < high for low, high in intervals]) <= 0.98


def test_too_few_targets_get_no_interval():
    assert alike([0.1, 0.5, 0.6, 0.9]).interval() is None


def test_pairing_finds_a_small_steady_gain_among_unequal_targets():
    worse = np.linspace(0.1, 0.8, 8)
    assert alike(worse + 0.01).minus(alike(worse)).interval() == pytest.approx((0.01, 0.01))


def test_pooled_scores_weigh_targets_by_their_frames():
    assert PerTarget(np.array([1.0, 0, 0.5]), np.array([3.0, 1, 0])).mean() == 0.75
