"""What every Trainer is told, so that Lightning leaves processes, signals and files to sotlab."""

import io
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO
from lightning_utilities import apply_to_collection

from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.files import write_bytes


def trainer_options(
    callbacks: list[Callback], rank: int = 0, devices: int = 1, entries: Mapping[str, Any] = {}
) -> dict[str, Any]:
    """Return the Trainer's arguments. `entries` are added to every checkpoint that it saves."""
    return {
        "callbacks": [_KeepSigterm(), *callbacks],
        "plugins": [_StartedAlready(rank, devices), _WholeCheckpoints(entries)],
        "enable_checkpointing": any(isinstance(one, Checkpoint) for one in callbacks),
        "use_distributed_sampler": False,
    }


def fit(trainer: Trainer, module: LightningModule, **options: Any) -> None:
    try:
        trainer.fit(module, weights_only=True, **options)
    except MisconfigurationException as error:
        raise SotlabError(f"A trainer setting is wrong: {error}") from error
    except RuntimeError as error:
        if str(error).startswith("Early stopping conditioned on"):
            raise SotlabError(str(error)) from error
        raise
    except SystemExit as stop:
        # Lightning's answer to Ctrl-C. Any other exit is a launcher's, whose status must stay.
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from stop
        raise


def write_tensors(path: Path, content: dict[str, Any]) -> None:
    # Through memory, since torch.save hides the cause of a failed write.
    torch.save(content, packed := io.BytesIO())
    packed.seek(0)
    unsafe = torch.serialization.get_unsafe_globals_in_checkpoint(packed)
    require(
        not unsafe,
        f"{path} would hold {listing(sorted(unsafe))}, and could not be read without running code. "
        "Keep only tensors and plain values in the state of your module and your callbacks.",
    )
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
        """Leave the environment's variables alone."""


class _WholeCheckpoints(TorchCheckpointIO):
    """Writes checkpoints whole. Lightning's own class passes over a PermissionError in silence."""

    def __init__(self, entries: Mapping[str, Any]) -> None:
        self.entries = entries

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        # The run's config has the hyperparameters. As objects, they could not be read safely.
        kept = {key: one for key, one in checkpoint.items() if not key.endswith("hyper_parameters")}
        kept = apply_to_collection(kept, np.generic, np.generic.item)
        write_tensors(Path(path), kept | dict(self.entries))


class _KeepSigterm(Callback):
    """Lightning's handler starts a collective, and ends a job that submitit is about to requeue."""

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        self._handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        signal.signal(signal.SIGTERM, self._handler)
