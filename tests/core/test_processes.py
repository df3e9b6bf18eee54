import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from sotlab.core.errors import SotlabError, require
from sotlab.core.processes import cores, forked_map


def test_each_item_is_done_once_in_another_process():
    found = dict(forked_map(lambda item: (item**2, os.getpid()), range(20), processes=2))
    assert [found[at][0] for at in range(20)] == [at**2 for at in range(20)]
    assert os.getpid() not in {pid for _, pid in found.values()}


def test_a_failure_keeps_its_message_and_ends_the_other_processes():
    def work(item):
        require(item != 1, "The second is bad.")
        time.sleep(600)

    before = set(psutil.Process().children())
    with pytest.raises(SotlabError, match="The second is bad") as raised:
        list(forked_map(work, range(2), processes=2))
    assert str(raised.value) == "The second is bad."
    for child in set(psutil.Process().children()) - before:
        child.wait(10)


def test_a_killed_process_is_reported_and_not_waited_for():
    with pytest.raises(SotlabError, match="ended with status -9"):
        list(forked_map(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(2), processes=2))


class OddError(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def test_an_error_that_cannot_be_pickled_keeps_its_text():
    def work(item):
        raise OddError("this", "that")

    with pytest.raises(RuntimeError, match="OddError: this and that"):
        list(forked_map(work, range(2), processes=2))


def test_a_program_ends_though_it_never_closed_the_results():
    program = "import time; from sotlab.core.processes import forked_map as m\n"
    program += "results = m(time.sleep, [0, 600, 600], 2); next(results)"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_slurms_grant_limits_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert cores() == 1
