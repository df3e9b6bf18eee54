import numpy as np
import pytest

from sotlab.evaluation.grid import Grid


def applied(contrasts, scores):
    return {
        name: sum(weight * scores[at] for at, weight in one.items())
        for name, one in contrasts.items()
    }


def test_a_full_grids_contrasts_are_those_of_its_table_of_means():
    table = np.random.default_rng(0).random((2, 3))
    # The baseline's ratio is not the lowest.
    grid = Grid([{"loss": loss, "ratio": ratio} for loss in "ab" for ratio in "105"])
    by_ratio, gain = table.mean(axis=0), table[1] - table[0]
    assert applied(
        grid.main_effects() | grid.trends() | grid.interactions(), table.ravel()
    ) == pytest.approx(
        {
            "loss=b against a": gain.mean(),
            "ratio=0 against 1": by_ratio[1] - by_ratio[0],
            "ratio=5 against 1": by_ratio[2] - by_ratio[0],
            "Trend of ratio, from 0 to 5": 2 * np.polyfit([1, 0, 2], by_ratio, 1)[0],
            "Interaction of loss=b with ratio=0": gain[1] - gain[0],
            "Interaction of loss=b with ratio=5": gain[2] - gain[0],
        }
    )


def test_a_setting_counts_only_where_it_applies():
    grid = Grid([{"ratio": "0"}, {"ratio": "5", "latent": "2"}, {"ratio": "5", "latent": "16"}])
    assert grid.main_effects() == {
        "ratio=5 against 0": {0: -1, 1: 0.5, 2: 0.5},
        "latent=16 against 2": {1: -1, 2: 1},
    }
    assert grid.interactions() == grid.trends() == {}


def test_a_failed_job_leaves_its_partner_out_and_biases_nothing():
    cells = [{"loss": loss, "ratio": ratio} for loss in "ab" for ratio in "015"][:-1]
    additive = [0.1 * (one["loss"] == "b") + float(one["ratio"]) for one in cells]
    grid = Grid(cells)
    assert list(applied(grid.main_effects(), additive).values()) == pytest.approx([0.1, 1, 5])
    assert list(applied(grid.interactions(), additive).values()) == pytest.approx([0])


@pytest.mark.parametrize(
    "arms",
    [
        [{"a": "1", "b": "1"}, {"a": "2", "b": "2"}],
        [{}, {}],
        [{"a": "1"}, {"a": "2"}, {"a": "2"}],
        [{"a": "1"}, {"a": "2"}, {}],
    ],
)
def test_arms_that_are_no_grid_have_no_main_effects(arms):
    assert Grid(arms).main_effects() == {}
