"""How a video's frames are numbered, or how often they are labelled, must not change a run."""

from pathlib import Path

import numpy as np
import pytest

from sotlab.core.sequence import Sequence
from tests.conftest import call_main
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_TRAINING,
    load,
    read_log,
    same_weights,
    smooth_noise,
    write_image,
    write_plain,
    write_rows,
)


def train(folder, numbers, unlabelled=()):
    for seed, video in enumerate("abc"):
        rows = {number: ["nan"] * 4 for number in unlabelled}
        for step, number in enumerate(numbers):
            rows[number] = [40 + 3 * step, 40, 30, 30]
        for number, row in rows.items():
            shift = 0 if number in unlabelled else row[0]
            write_image(
                folder / f"{video}/{number}.png", np.roll(smooth_noise(seed), shift, axis=1)
            )
        write_rows(folder / video / "groundtruth.txt", [rows[one] for one in sorted(rows)])
    settings = [*TINY_TRAINING, *TINY_BENCHMARK, NO_WANDB, "trainer.max_epochs=1"]
    data = ["data=plain", f"data.root={folder}", f"output_dir={folder}/run"]
    assert call_main([*settings, *data]) == 0
    return folder / "run"


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return train(tmp_path_factory.mktemp("steps"), range(5))


@pytest.mark.parametrize(
    ("numbers", "unlabelled"),
    [
        (range(0, 1000, 200), ()),
        ([7, 40, 41, 300, 333], ()),
        (range(0, 10, 2), range(1, 10, 2)),
    ],
)
def test_other_steps_train_and_score_the_same(reference, tmp_path, numbers, unlabelled):
    run = train(tmp_path, numbers, unlabelled)
    assert same_weights(load(run, "last"), load(reference, "last"))
    assert (
        read_log(run, "val/success_auc") == read_log(reference, "val/success_auc") != {0: 20 / 21}
    )


@pytest.mark.parametrize(
    ("numbers", "steps"),
    [
        ([0, 5, 10, 15, 100, 105, 108], [0, 1, 2, 3, 20, 21, 22]),
        ([0, 4, 10, 13, 20, 24], [0, 1, 2, 3, 4, 5]),
        ([0, 2, 5, 7, 10, 50, 52], [0, 1, 2, 3, 4, 24, 25]),
        ([0, 1, 3, 4, 6, 7, 9], [0, 1, 2, 3, 4, 5, 6]),
        ([0, 5, 10, 15, 25, 30], [0, 1, 2, 3, 5, 6]),
        ([0, 1, 100, 300], [0, 1, 100, 300]),
        ([0, 33, 67, 100], [0, 1, 2, 3]),
        ([3, 4, 5, 200, 201], [3, 4, 5, 200, 201]),
    ],
)
def test_real_gaps_remain_gaps(numbers, steps):
    numbers = np.array(numbers)
    track = Sequence("a", Path(), numbers.astype(str), numbers, np.ones((len(numbers), 4)))
    assert track.in_unit_steps().frame_numbers.tolist() == steps


@pytest.mark.parametrize("later", [[], [["nan"] * 4] * 2])
def test_a_first_frame_alone_is_never_scored(sotlab, tmp_path, later):
    write_plain(tmp_path / "mine", "a", [(10, 11, 20, 16), *later])
    settings = ["benchmark=plain", "benchmark.root=mine", NO_REPORT]
    sotlab("task=evaluate", "tracker=kcf", *settings).refused("a has no true box after its first")
    assert "after its first frame" in sotlab("task=check", *settings).out
