from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import torch

from sotlab import SotlabError
from sotlab.launch.cluster import find_start
from sotlab.launch.gpu_slots import reserve_gpus
from tests.support import TINY_RUN

SLURM = {"SLURM_JOB_ID": "7", "SLURM_NODELIST": "gpu[03-04]", "SLURM_PROCID": "1"}
SLURM["SLURM_NTASKS"] = "8"
TORCHRUN = {"LOCAL_RANK": "1", "RANK": "5", "WORLD_SIZE": "8"}
BY_HAND = {"MASTER_ADDR": "gpu03", "MASTER_PORT": "1234", "NODE_RANK": "1"}


@pytest.fixture
def environment(monkeypatch):
    return lambda values: [monkeypatch.setenv(*item) for item in values.items()]


@pytest.mark.parametrize(
    ("variables", "nodes", "ranks", "rendezvous"),
    [
        ({}, 1, range(4), None),
        (SLURM, 1, range(4), None),
        ({**SLURM, "SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"}, 1, range(4), None),
        ({**SLURM, "SLURM_STEP_NUM_TASKS": "2"}, 2, range(4, 8), "tcp://gpu03:15007"),
        ({**SLURM, "SLURM_STEP_NUM_TASKS": "8"}, 2, range(1, 2), "tcp://gpu03:15007"),
        ({**SLURM, "SLURM_STEP_NUM_TASKS": "2", **TORCHRUN}, 2, range(5, 6), "env://"),
        (BY_HAND, 2, range(4, 8), "env://"),
    ],
)
def test_a_process_answers_for_its_own_ranks(environment, variables, nodes, ranks, rendezvous):
    environment(variables)
    assert find_start(devices=4, nodes=nodes) == (ranks, rendezvous)


def test_processes_that_do_not_fit_the_settings_are_refused(environment):
    environment(TORCHRUN)
    with pytest.raises(SotlabError, match="8 processes were started for a job of 1 rank"):
        find_start(devices=1, nodes=1)


def test_ranks_that_were_started_apart_do_not_each_run_a_sweep(sotlab, environment):
    environment(TORCHRUN)
    sotlab("-m", *TINY_RUN, "trainer.devices=8").refused("Start the sweep once")


def test_jobs_get_gpus_of_their_own_and_wait_for_one(tmp_path):
    def one_more():
        with reserve_gpus(tmp_path, gpus=5, wanted=2, jobs=-1) as gpus:
            return gpus

    with ThreadPoolExecutor() as pool, reserve_gpus(tmp_path, 5, 2, -1) as first:
        with reserve_gpus(tmp_path, 5, 2, -1) as second:
            third = pool.submit(one_more)
            with pytest.raises(TimeoutError):
                third.result(timeout=0.3)
        assert (first, second, third.result()) == ([0, 1], [2, 3], [2, 3])


def test_jobs_that_want_different_numbers_of_gpus_do_not_share(tmp_path):
    with reserve_gpus(tmp_path, 3, 1, -1) as one, reserve_gpus(tmp_path, 3, 2, -1) as two:
        assert (one, two) == ([0], [1, 2])


def test_more_jobs_at_once_than_gpus_share_them_evenly(tmp_path):
    with ExitStack() as held:
        taken = [held.enter_context(reserve_gpus(tmp_path, 2, 1, jobs=4)) for _ in range(4)]
    assert taken == [[0], [1], [0], [1]]


def test_a_joblib_job_is_placed_on_the_gpu_that_is_free(sotlab, tmp_path, monkeypatch):
    cuda = "lightning.pytorch.accelerators.cuda"
    for module in (cuda, "lightning.fabric.accelerators.cuda"):
        monkeypatch.setattr(f"{module}.num_cuda_devices", lambda: 2)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr("sotlab.launch.gpu_probe.gpu_problem", lambda _: None)
    devices = []
    monkeypatch.setattr("sotlab.tasks.train._train", lambda _, on: devices.append(str(on.device)))
    # With one worker, joblib stays in this process.
    command = ["-m", "hydra/launcher=joblib", "hydra.launcher.n_jobs=1", "output_dir=sweep"]
    with reserve_gpus(tmp_path / "sweep/.locks", 2, 1, jobs=1):
        sotlab(*command).succeeded()
    assert devices == ["cpu", "cuda:1"]  # The first is the dry run's.
