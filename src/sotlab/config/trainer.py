"""Builds Lightning's Trainer, with the user's callbacks and loggers beside sotlab's."""

from typing import Any

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import StochasticWeightAveraging
from lightning.pytorch.loggers import Logger

from sotlab.config.checkpoints import stored_parts
from sotlab.config.component import Component
from sotlab.config.job import Job
from sotlab.core.errors import require, suggest
from sotlab.core.run_files import LOGS, ResultFile
from sotlab.evaluation.results import SPEEDS
from sotlab.launch.hardware import Hardware
from sotlab.report.vocabulary import SCORES
from sotlab.runs.checkpoints import checkpoint_entries
from sotlab.training.scorer import Scorers
from sotlab.training.trainers import trainer_options

# Epochs are scored by tracking, and not in Lightning's validation loop.
_VALIDATION = ("check_val_every_n_epoch", "val_check_interval", "limit_val_batches")


class TrainerFactory:
    def __init__(self, job: Job, hardware: Hardware, runtime_precision: str) -> None:
        self.job, self.hardware = job, hardware
        whole = job.use(job.component("trainer"))
        asked = whole.config.get("precision", "auto")
        self.precision: str = runtime_precision if asked == "auto" else asked
        self.callbacks: list[Callback] = self._build_all("callbacks", Callback)
        self.loggers: list[Logger] = self._build_all("logger", Logger)
        require(
            not any(isinstance(one, StochasticWeightAveraging) for one in self.callbacks),
            "StochasticWeightAveraging sets its weights only after the last checkpoint is saved. "
            "Use callbacks=weight_averaging, or Lightning's WeightAveraging.",
        )
        self._component = whole.without("callbacks", "logger", *_VALIDATION)
        for key in _VALIDATION:
            job.usage.mark_idle(f"trainer.{key}", "epochs scored by benchmark.every_n_epochs")
        self(self.callbacks, [])  # Lightning checks its settings now, before any work.

    def __call__(self, callbacks: list[Callback], loggers: list[Logger]) -> Trainer:
        """Build a Trainer. `callbacks` must include the user's, whose loggers are added here."""
        hardware, config = self.hardware, self._component.config
        several, strategy = hardware.ranks.count > 1, config.get("strategy", "auto")
        chosen = {
            # Under Slurm, Lightning would resume from any hpc_ckpt in the working directory.
            "default_root_dir": str(self.job.folder),
            # SyncBatchNorm refuses CPU tensors.
            "sync_batchnorm": several and hardware.device.type == "cuda",
            **config,
            **hardware.placement,
            "precision": self.precision,
            "strategy": ("ddp" if strategy == "auto" else strategy) if several else "auto",
        }
        entries = checkpoint_entries(stored_parts(self.job))
        options = trainer_options(callbacks, hardware.ranks.number, len(hardware.devices), entries)
        trainer: Trainer = Component("trainer", chosen).build(
            logger=[*loggers, *self.loggers], **options
        )
        return trainer

    def check_monitors(self, scorers: Scorers) -> None:
        """Refuse a score that not every epoch has. Lightning would only warn, or fail later."""
        names = {scorer.name: scorer.every_n_epochs == 1 for scorer in scorers}
        keys = (*SCORES, *SPEEDS)
        known = [f"{name}/{key}" for name, always in names.items() if always for key in keys]
        for key in (getattr(one, "monitor", None) for one in self.callbacks):
            require(
                not key or key.partition("/")[0] not in names or key in known,
                f"A callback monitors {key}, which some epochs lack. {suggest(str(key), known)}",
            )

    def _build_all(self, group: str, kind: type) -> list[Any]:
        """Build the group's entries, and any that are given as the Trainer's own argument."""
        own = self.job.config["trainer"].get(group, [])
        listed = own if isinstance(own, list) else [own]
        nodes = {f"{group}.{name}": node for name, node in (self.job.take(group) or {}).items()}
        nodes |= {f"trainer.{group}.{at}": node for at, node in enumerate(listed)}
        built = []
        for key, node in nodes.items():
            if node is None:
                continue
            require(
                isinstance(node, dict),
                f"{key}={node} is not valid. Add one as +{group}.NAME._target_=PATH. sotlab's own "
                "always stay, and wandb.mode=disabled turns W&B off.",
            )
            folder, component = self.job.folder, Component(key, node)
            places = {
                "save_dir": folder / LOGS,
                "dirpath": folder / ResultFile.CHECKPOINTS / key.rpartition(".")[2],
            }
            built.append(
                component.build(
                    **{name: str(one) for name, one in places.items() if name not in node}
                )
            )
            require(
                isinstance(built[-1], kind), f"{key} is not a {kind.__name__} of lightning.pytorch."
            )
        return built
