"""The Fourier-domain solutions, held to dense linear algebra on small grids."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sotlab.methods.correlation.fourier import gaussian_labels, restore, transform
from sotlab.methods.correlation.kcf import KCFTracker
from sotlab.methods.correlation.peaks import find_peak
from sotlab.methods.correlation.regularised import RegularisedFilter, quadratic_penalty
from tests.support import shift_matrix

SHAPES = [(6, 5), (5, 8)]


def samples(count, shape):
    return np.random.default_rng(0).random((count, 3, *shape), np.float32)


@pytest.mark.parametrize("shape", SHAPES)
def test_kcf_is_kernel_ridge_regression_on_all_shifts(shape):
    seen, new = samples(2, shape)
    labels, tracker = gaussian_labels(shape, 1.0), KCFTracker(kernel_sigma=0.5, ridge=0.01)

    def kernel(first, second):
        distances = cdist(shift_matrix(first), shift_matrix(second), "sqeuclidean")
        return np.exp(-distances / seen.size / 0.5**2)

    expected = np.linalg.solve(kernel(seen, seen) + 0.01 * np.eye(labels.size), labels.ravel())
    duals = tracker.solve(transform(seen), transform(labels), shape)
    assert restore(duals, shape).ravel() == pytest.approx(expected, abs=1e-4)
    response = restore(duals * tracker.kernel(transform(seen), transform(new), shape), shape)
    assert response.ravel() == pytest.approx(kernel(new, seen) @ expected, abs=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_srdcfs_solver_reaches_the_minimum_of_its_objective(shape):
    labels, penalty = (
        gaussian_labels(shape, 1.0),
        quadratic_penalty(shape, np.array([3, 4]), 0.1, 3),
    )
    model, seen = RegularisedFilter(3, labels, penalty), samples(3, shape)
    for sample, rate in zip(seen, (1, 0.5, 0.2), strict=True):
        model.learn(transform(sample), rate)
    roots = np.sqrt([0.4, 0.4, 0.2])
    rows = [root * shift_matrix(sample) for root, sample in zip(roots, seen, strict=True)]
    matrix = np.vstack([*rows, np.diag(np.tile(penalty.ravel(), 3))])
    goal = np.concatenate([*np.outer(roots, labels), np.zeros(seen[0].size)])
    best = np.linalg.lstsq(matrix, goal)[0]

    def objective(weights):
        return np.square(matrix @ weights.ravel() - goal).sum()

    values = []
    for iterations in (2, 2, 200):
        model.solve(iterations)
        values.append(objective(restore(model.filter, shape)))
    assert values[0] > values[1] > values[2] == pytest.approx(objective(best), rel=1e-5)
    assert restore(model.filter, shape).ravel() == pytest.approx(best, abs=1e-3)
    response = restore(model.respond(transform(seen[0])), shape)
    assert response.ravel() == pytest.approx(shift_matrix(seen[0]) @ best, abs=1e-3)


def test_the_penalty_is_least_in_the_middle_and_reaches_its_edge_value_at_the_targets_sides():
    penalty = quadratic_penalty((9, 13), np.array([8.0, 4.0]), 0.1, 3.0)
    assert [penalty[4, 6], penalty[4, 10], penalty[2, 6]] == pytest.approx([0.1, 3, 3])


@pytest.mark.parametrize("move", [(0, 0), (2.3, -1.6), (-4.5, 3.25)])
def test_a_peak_is_found_between_the_cells(move):
    y, x = np.ogrid[:15, :20]
    distances = ((x - move[0] + 10) % 20 - 10) ** 2 + ((y - move[1] + 7.5) % 15 - 7.5) ** 2
    peak = find_peak(np.exp(-distances / 4).astype(np.float32))
    assert (*peak.move, peak.height) == pytest.approx((*move, 1), abs=0.03)
