import numpy as np
import pytest

from sotlab.evaluation.failures import find_failures


@pytest.mark.parametrize(
    ("overlap", "failures"),
    [
        ([1] + [0] * 9 + [1], []),
        ([1] + [0.05] * 10 + [0.4], [(1, 11, 10)]),
        ([1, 1, 0, 0], [(2, None, 2)]),
        ([1] + [np.nan] * 20 + [1], []),
        ([1] + [0] * 5 + [np.nan] * 3 + [0] * 5 + [1, 0], [(1, 14, 10), (15, None, 1)]),
    ],
)
def test_a_failure_is_long_or_final(overlap, failures):
    assert find_failures(np.array(overlap, dtype=float)) == failures
