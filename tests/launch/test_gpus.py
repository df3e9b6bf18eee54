"""Choosing GPUs and sizing the work for them, on machines that are described and not emulated."""

from unittest.mock import Mock

import joblib
import pytest
import submitit
import torch
from lightning.pytorch.accelerators import MPSAccelerator

from sotlab.config.batches import with_batch_for
from sotlab.config.job import Job
from sotlab.config.launching import one_device
from sotlab.launch import capacity, gpu_probe
from sotlab.speed.cases import Cases, Plan
from tests.support import NO_REPORT, NO_WANDB, TINY_BENCHMARK, TINY_DATA, TINY_VAE

KCF = ["task=evaluate", "tracker=kcf", *TINY_BENCHMARK, NO_WANDB, NO_REPORT, "output_dir=run"]
SLURM = ["-m", "hydra/launcher=slurm", *TINY_DATA, *TINY_BENCHMARK, *TINY_VAE, "seed=0,1"]
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12040). Please update."


@pytest.fixture
def machine(monkeypatch):
    def describe(capability=(9, 0), failure=None, gpus=1):
        def start():
            if failure:
                raise RuntimeError(failure)

        monkeypatch.setattr(torch.cuda, "init", start)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: not failure)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_80", "sm_90a"])

    yield describe
    gpu_probe.gpu_problem.cache_clear()
    gpu_probe._say_once.cache_clear()


@pytest.mark.parametrize(
    ("kind", "phrase"),
    [({"failure": OLD_DRIVER}, "too old (found version 12040)"), ({"capability": (7, 0)}, "sm_70")],
)
def test_a_gpu_that_cannot_work_is_passed_over_or_refused(sotlab, machine, kind, phrase):
    machine(**kind)
    printed = sotlab(*KCF, "tracker=anchor_free").succeeded().out
    assert printed.count("Running on the CPU") == 1
    assert phrase in printed
    for asked in ("trainer=gpu", "trainer=ddp"):
        sotlab(*KCF, asked, "output_dir=other").refused(phrase, "TORCH_BUILD=cu126")


@pytest.mark.parametrize(
    ("capability", "works"), [((8, 9), True), ((9, 0), True), ((7, 2), False), ((10, 0), False)]
)
def test_code_runs_on_the_later_cards_of_its_generation(machine, capability, works):
    machine(capability)
    assert (gpu_probe.default_device().type == "cuda") == works


def test_apple_silicon_takes_the_cpu(monkeypatch):
    monkeypatch.setattr(MPSAccelerator, "is_available", staticmethod(lambda: True))
    assert one_device(Job.of_command([])).device.type == "cpu"


def test_timings_are_made_on_the_gpu_that_is_named(machine):
    job = Job.of_command(["task=speed", "trainer.devices=[2,3]", *TINY_DATA, *TINY_BENCHMARK])
    cases = Cases(job, Plan(**job.config["speed"]))
    machine(gpus=4)
    case = next(cases.all(None))
    for timed in (case.plain, case.tuned):
        assert one_device(timed).devices == ["cuda:2"]


@pytest.mark.parametrize(
    ("settings", "gpus", "batch", "rate"),
    [
        ([], 0, 8, 0.01),
        ([], 1, 8, 0.01),
        ([], 16, 128, 0.04),
        (["optimizer.lr=0.5"], 4, 32, 0.5),
        (["data.batch_size=8"], 4, 8, 0.01),
        (["experiment=one_stream_full"], 3, 129, 4e-4 * (129 / 128) ** 0.5),
    ],
)
def test_the_batch_and_the_rate_grow_with_the_gpus(settings, gpus, batch, rate):
    config = with_batch_for(Job.of_command(settings), gpus).config
    assert (config["data"]["batch_size"], config["optimizer"]["lr"]) == (batch, pytest.approx(rate))


def test_workers_fit_the_granted_cores_and_the_memory(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 96)
    monkeypatch.setattr(capacity.psutil, "virtual_memory", lambda: Mock(available=2**40))
    monkeypatch.setattr(capacity.Path, "read_text", lambda _: "max")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "10")
    assert capacity.loader_workers(capacity.granted_cores() // 4, cache_mb=0) == 1
    assert capacity.loader_workers(capacity.granted_cores(), cache_mb=3000) == 9
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "2000")
    assert capacity.loader_workers(10, cache_mb=3000) == 4
    assert capacity.loader_workers(5, cache_mb=3000) == 2


@pytest.fixture
def submitted(monkeypatch):
    executor = Mock(**{"map_array.return_value": []})
    monkeypatch.setattr(submitit, "AutoExecutor", lambda **_: executor)
    return executor.update_parameters.call_args_list


@pytest.mark.parametrize(
    ("settings", "cpus"),
    [
        (["trainer=ddp", "hydra.launcher.gpus_per_node=4"], 40),
        (["trainer=multi_node", "hydra.launcher.gpus_per_node=8"], 80),
        (["hydra.launcher.gpus_per_node=null"], 10),
        (["trainer=ddp", "hydra.launcher.gpus_per_node=8", "hydra.launcher.tasks_per_node=8"], 10),
    ],
)
def test_the_documented_requests_are_submitted(sotlab, submitted, settings, cpus):
    sotlab(*SLURM, *settings).succeeded()
    assert [one.kwargs["cpus_per_task"] for one in submitted] == [cpus]


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        (["trainer=multi_node", "data.batch_size=8"], "all 16 ranks"),
        (["trainer=ddp", "data.workers=8", "hydra.launcher.cpus_per_task=10"], "the 10 CPUs"),
        (["trainer=ddp", "data.pairs_per_epoch=32"], "data.batch_size=64"),
        ([], "uses 1 GPU"),
    ],
)
def test_a_request_that_cannot_work_never_joins_the_queue(sotlab, submitted, settings, phrase):
    sotlab(*SLURM, "hydra.launcher.gpus_per_node=8", *settings).refused(phrase)
    assert not submitted
