import os
import time

import pytest
import torch

from sotlab.data.spare_time import loaded_in_spare_time
from tests.support import TINY_RUN


@pytest.fixture
def unhindered(monkeypatch):
    """Other tests keep the cores busy, and would leave the helpers no time."""
    monkeypatch.setattr(os, "sched_setscheduler", lambda *_: None)


def test_helpers_make_batches_that_arrive_in_order(unhindered):
    def make(number):
        time.sleep(0.01)
        return number, os.getpid(), bytes(1000 * (number % 7))

    numbers, makers, payloads = zip(*loaded_in_spare_time(make, 60, helpers=2), strict=True)
    assert numbers == tuple(range(60))
    assert list(map(len, payloads)) == [1000 * (number % 7) for number in range(60)]
    assert set(makers) - {os.getpid()}


@pytest.mark.parametrize("trouble", [lambda: time.sleep(600), lambda: 1 / 0, lambda: os._exit(9)])
def test_training_does_without_helpers_that_stall_or_fail(unhindered, trouble):
    main = os.getpid()

    def make(number):
        return number if os.getpid() == main else trouble()

    assert list(loaded_in_spare_time(make, 30, helpers=2)) == list(range(30))


def test_a_samplers_error_is_raised_in_the_training_process(unhindered):
    with pytest.raises(ZeroDivisionError):
        list(loaded_in_spare_time(lambda number: 1 / (number - 5), 9, helpers=2))


def test_helpers_do_not_change_the_weights(sotlab, monkeypatch, tmp_path, unhindered):
    settings = ["trainer.max_epochs=2", "data.batch_size=2", "data.pairs_per_epoch=100"]
    sotlab(*TINY_RUN, *settings, "data.workers=0", "output_dir=alone").succeeded()
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    sotlab(*TINY_RUN, *settings, "output_dir=helped").succeeded()
    alone, helped = (
        torch.load(tmp_path / name / "checkpoints/last.ckpt")["state_dict"]
        for name in ("alone", "helped")
    )
    torch.testing.assert_close(helped, alone, rtol=0, atol=0)
