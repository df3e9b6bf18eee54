import numpy as np
import pytest

from sotlab.core.ranks import ALONE
from sotlab.training.history import History

LUCK = 0.2 * np.array([1, -1] * 5)


def best_of(folder, epochs, warmup=0):
    history = History(folder, ALONE, trained=0)
    for epoch, scores in enumerate(epochs):
        history.note(
            epoch, {"val": {}, "val_targets": dict(zip("abcdefghij", scores, strict=False))}
        )
    return history.best(warmup)


@pytest.mark.parametrize(
    ("epochs", "best"),
    [
        ([0.52 + LUCK, 0.5 - LUCK], 1),
        ([0.52 + LUCK, 0.5 + LUCK], 0),
        ([0.52 + LUCK, 0.5 - LUCK, 0.1 + LUCK], 1),
        ([0.8 + LUCK, 0.7 - LUCK, 0.6 + LUCK, 0.3 - LUCK], 1),
        ([0.5 + LUCK, 0.5 + LUCK], 1),
        ([[0.52, 0.6], [0.5, 0.6]], 0),
    ],
    ids=["by chance", "on every video", "a collapse", "a slow decline", "a tie", "two videos"],
)
def test_an_earlier_epoch_is_best_only_if_the_later_ones_are_clearly_worse(tmp_path, epochs, best):
    assert best_of(tmp_path, epochs) == best


def test_the_warm_up_neither_wins_nor_rules_out_later_epochs(tmp_path):
    assert best_of(tmp_path, [0.7 + LUCK, 0.3 + LUCK], warmup=1) == 1
    assert best_of(tmp_path, [0.7 + LUCK], warmup=1) is None
