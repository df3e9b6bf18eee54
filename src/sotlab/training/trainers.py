"""What every Trainer is told, so that Lightning leaves processes, signals and files to sotlab."""

import io
import signal
from pathlib import Path
from typing import Any

import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO

from sotlab.core.errors import SotlabError
from sotlab.core.files import write_bytes


def trainer_options(callbacks: list[Callback], rank: int = 0, devices: int = 1) -> dict[str, Any]:
    return {
        "callbacks": [_KeepSigterm(), *callbacks],
        "plugins": [_StartedAlready(rank, devices), _WholeCheckpoints()],
        "enable_checkpointing": False,
        "use_distributed_sampler": False,
    }


def fit(trainer: Trainer, module: LightningModule, **options: Any) -> None:
    try:
        trainer.fit(module, weights_only=True, **options)
    except MisconfigurationException as error:
        raise SotlabError(f"A trainer setting is wrong: {error}") from error
    except SystemExit as stop:
        # Lightning's answer to Ctrl-C. Any other exit is a launcher's, whose status must stay.
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from stop
        raise


def write_tensors(path: Path, content: dict[str, Any]) -> None:
    # Through memory, since torch.save hides the cause of a failed write.
    torch.save(content, packed := io.BytesIO())
    write_bytes(path, packed.getvalue())


class _StartedAlready(LightningEnvironment):
    """Lightning would start ranks of its own, and requeue a Slurm job beside submitit."""

    def __init__(self, rank: int, devices: int) -> None:
        super().__init__()
        self._node, self._local_rank = divmod(rank, devices)

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return self._local_rank

    def node_rank(self) -> int:
        return self._node

    def teardown(self) -> None:
        """Leaves the environment's variables alone."""


class _WholeCheckpoints(TorchCheckpointIO):
    """Lightning's own passes over a PermissionError in silence."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        write_tensors(Path(path), checkpoint)


class _KeepSigterm(Callback):
    """Lightning's handler starts a collective, and ends a job that submitit is about to requeue."""

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        self._handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        signal.signal(signal.SIGTERM, self._handler)
