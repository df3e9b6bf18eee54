import gc
import os
import sys
from pathlib import Path

# Exact comparisons need float32 on one kind of device, whatever else the machine offers.
os.environ["ATEN_CPU_CAPABILITY"] = "avx2"
os.environ["CUDA_VISIBLE_DEVICES"] = ""

import pytest
import torch
from hypothesis import settings

from sotlab.cli import main
from tests.support import REPOSITORY, TINY_RUN, Finished
from tests.wandb_server import serving

PERSONAL = ("WANDB_", "SLURM_", "SOTLAB_ROOT")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# The tests' tensors are tiny, and threads that wait on a busy machine cost far more than they save.
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(PERSONAL)]:
            patch.delenv(name)
        for name in ("SOTLAB_CACHE_DIR", "WANDB_DATA_DIR", "WANDB_CACHE_DIR", "XDG_CONFIG_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("cache")))
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("PYTHONPATH", str(REPOSITORY))  # For `tests.spies`, in other processes.
        yield


@pytest.fixture(autouse=True)
def seeded_torch():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def quick_collections():
    """A sweep collects garbage after each job, and would go through all that the tests imported."""
    gc.collect()
    gc.freeze()


def pytest_unconfigure():
    gc.unfreeze()  # Triton would list its frozen objects as leaks.


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SOTLAB_TEST_DATA")
    if not folder:
        pytest.skip("SOTLAB_TEST_DATA is not set")
    return Path(folder)


def call_main(arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["sotlab", *map(str, arguments)])
        try:
            main()
        except SystemExit as stop:
            return stop.code
    return 0


@pytest.fixture
def sotlab(capsys, monkeypatch, tmp_path):
    """The real command line, run in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Finished(call_main(arguments), *capsys.readouterr())

    return run


@pytest.fixture
def wandb_server(monkeypatch, tmp_path):
    """A stand-in server, which the client takes for W&B's. The home folder is empty."""
    import wandb

    (home := tmp_path / "home").mkdir()
    with serving() as server, monkeypatch.context() as patch:
        wandb.teardown()  # The client reads its variables once.
        for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR"):
            patch.delenv(name)
        for name, value in (server.environment | {"HOME": str(home)}).items():
            patch.setenv(name, value)
        yield server
        wandb.teardown()


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The folder of a tiny finished run. Tests must not change it."""
    folder = tmp_path_factory.mktemp("trained")
    settings = ["tracker.window_weight=0.3", "report.enabled=true", f"output_dir={folder}"]
    assert call_main([*TINY_RUN, *settings]) == 0
    return folder
