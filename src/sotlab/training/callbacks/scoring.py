"""Tracks the held-out videos and the benchmark after each epoch, and keeps best.ckpt."""

from pathlib import Path

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from sotlab.core.files import copy_file
from sotlab.core.run_files import BEST, LAST
from sotlab.evaluation.results import Evaluation
from sotlab.methods.module import TrackingModule
from sotlab.training.history import Epoch, History, Values
from sotlab.training.logbook import Logbook
from sotlab.training.scorer import Scorer


class ScoreEpochs(Callback):
    """It follows `SaveLast`, so that a failure or a kill while tracking costs no training."""

    def __init__(
        self, held_out: Scorer, benchmark: Scorer, history: History, logbook: Logbook, folder: Path
    ) -> None:
        self.held_out = held_out
        self.benchmark = benchmark
        self.history = history
        self.logbook = logbook
        self.folder = folder
        self.best: Evaluation | None = None
        """The best epoch's on the benchmark, if this process has made it."""

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, TrackingModule)
        # Without SyncBatchNorm, each rank has its own statistics. last.ckpt has the first's.
        for buffer in pl_module.buffers() if trainer.world_size > 1 else ():
            torch.distributed.broadcast(buffer, src=0)
        for key, value in self.score(pl_module, trainer.max_epochs).items():
            pl_module.log(key, value, prog_bar=key.endswith("/success_auc"))

    def score(self, module: TrackingModule, max_epochs: int | None) -> Values:
        """Whatever is left to do for the epoch in last.ckpt. Returns its scores, as logged."""
        history, is_first = self.history, self.benchmark.ranks.is_first
        epoch, done = len(history.epochs) - 1, len(history.epochs)
        evaluations: dict[str, Evaluation] = {}
        if epoch not in history.scored():
            evaluations["val"] = self.held_out.evaluate(module.network)
            milestone = done in (max_epochs, module.warmup_epochs)
            if milestone or done % self.benchmark.every_n_epochs == 0:
                evaluations["benchmark"] = self.benchmark.evaluate(module.network)
            for evaluation in evaluations.values() if is_first else ():
                self.logbook.curves(evaluation.benchmark.name, evaluation.curves(), epoch)
            scores: Epoch = {kind: one.scores_and_speed() for kind, one in evaluations.items()}
            history.note(epoch, scores)
        if history.best(module.warmup_epochs) == epoch:
            self.best = evaluations.get("benchmark")
            if is_first:
                copy_file(self.folder / LAST, self.folder / BEST)
        return {
            f"{scorer.name}/{key}": value
            for kind, scorer in (("val", self.held_out), ("benchmark", self.benchmark))
            for key, value in history.epochs[epoch].get(kind, {}).items()
        }
