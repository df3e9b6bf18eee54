"""The CUDA paths, on an emulated GPU. All tests share the one process in which it is installed."""

import io
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from multiprocessing import get_context
from unittest.mock import patch

import pytest
import torch

import sotlab
from benchmarks import device_steps, gpu_check
from sotlab.methods.siamfc import losses, module
from tests import emulated_cuda
from tests.support import REPOSITORY, read_json

CHECKS = dict(gpu_check.checks())
FEW = ["tracker.particles=10", "tracker.negatives=10", "tracker.fallback_steps=2"]
SMALL = {
    "siamfc": gpu_check.SLIM,
    "cfnet": gpu_check.SLIM,
    "particle": FEW,
    "one_stream": gpu_check.METHODS["one_stream"],
}


@pytest.fixture(scope="module")
def on_gpu():
    with ProcessPoolExecutor(1, get_context("spawn"), emulated_cuda.install) as process:
        yield lambda *call: process.submit(*call).result()


def check(name, folder):
    CHECKS[name](folder)


def train_with_labels_on_the_cpu(folder):
    def planted(*arguments):
        return losses.positive_cells(*arguments).cpu()

    with patch.object(module, "positive_cells", planted), pytest.raises(SystemExit):
        gpu_check.train(folder, "siamfc")


def train_by_default(folder):
    settings = [one for one in gpu_check.TRAINING if not one.startswith("data.batch_size")]
    with patch.object(gpu_check, "TRAINING", settings):
        gpu_check.train(folder, "siamfc", "data.min_gpu_batch=32", "data.pairs_per_epoch=32")


def seeds_while_loading():
    before = torch.get_rng_state()
    with patch.object(torch.cuda, "manual_seed_all") as seeding:
        sotlab.load_tracker()
    return seeding.called or not torch.equal(before, torch.get_rng_state())


def test_every_method_has_a_check():
    assert {file.stem for file in REPOSITORY.glob("conf/method/*.yaml")} <= CHECKS.keys()


@pytest.mark.parametrize("name", CHECKS)
def test_it_trains_and_tracks(on_gpu, tmp_path, name):
    on_gpu(check, name, tmp_path / "run")


def test_a_tensor_left_on_the_cpu_fails_it(on_gpu, tmp_path):
    assert "Expected all tensors to be on the same device" in on_gpu(
        printed_by, train_with_labels_on_the_cpu, tmp_path
    )


def printed_by(work, *arguments):
    with redirect_stderr(io.StringIO()) as printed:
        work(*arguments)
    return printed.getvalue()


@pytest.mark.parametrize("name", device_steps.TRACKERS)
def test_a_step_takes_as_many_operations_for_more_runs(on_gpu, name):
    settings = [*device_steps.TRACKERS[name], *SMALL.get(name.partition(",")[0], ())]
    one, two, many = (on_gpu(device_steps.count_step, settings, runs, 1) for runs in (1, 2, 4))
    assert two[:2] == many[:2]
    assert many[1] <= one[1] + 3  # Reshaping a batch of one can do without a copy.
    waits = {"siamfc, fast": 2, "particle, vote": 2, "particle, cascade": 4, "default": 2}
    assert one[0] == many[0] == waits.get(name, 1)
    assert many[2] > one[2] > 0


def test_a_gpu_gets_its_own_batch_rate_and_precision(on_gpu, tmp_path):
    on_gpu(train_by_default, tmp_path)
    identity, metrics = (
        read_json(tmp_path / "run.json")["identity"],
        read_json(tmp_path / "metrics.json"),
    )
    assert (identity["data.batch_size"], identity["optimizer.lr"]) == (32, 2 * 0.01)
    assert identity["trainer.precision"] == identity["runtime.precision"] == "bf16-mixed"
    assert metrics["fps"] is None
    assert metrics["batch_fps"] > 0


def test_loading_a_tracker_leaves_the_callers_generators_alone(on_gpu):
    assert not on_gpu(seeds_while_loading)
