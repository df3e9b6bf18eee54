"""Tracks the held-out videos and the benchmark after each epoch, and keeps best.ckpt."""

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import WeightAveraging

from sotlab.core.files import copy_file
from sotlab.core.run_files import BEST, LAST
from sotlab.evaluation.results import Evaluation
from sotlab.training.history import Epoch, History, Values
from sotlab.training.module import TrackingModule
from sotlab.training.run_logger import RunLogger
from sotlab.training.scorer import Scorers


class ScoreEpochs(Callback):
    """Scores each epoch after `SaveLast`, so that a failure while tracking costs no training."""

    def __init__(self, scorers: Scorers, history: History, logger: RunLogger) -> None:
        self.held_out, self.benchmark = scorers
        self.history, self.logger, self.folder = history, logger, logger.folder
        logger.by_epoch |= {scorer.name for scorer in scorers}
        self.best: Evaluation | None = None
        """The best epoch's on the benchmark, if this process has made it."""

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, TrackingModule)
        # A checkpoint holds the averaged weights, so those are the ones to score.
        averages = [one for one in trainer.callbacks if isinstance(one, WeightAveraging)]  # type: ignore[attr-defined]
        for average in averages:
            average.on_validation_epoch_start(trainer, pl_module)
        # Without SyncBatchNorm, each rank has its own statistics. last.ckpt has the first's.
        for buffer in pl_module.buffers() if trainer.world_size > 1 else ():
            torch.distributed.broadcast(buffer, src=0)
        for key, value in self.score(pl_module, trainer.max_epochs).items():
            pl_module.log(key, value, prog_bar=key.endswith("/success_auc"))
        for average in averages:
            average.on_validation_epoch_end(trainer, pl_module)

    def score(self, module: TrackingModule, max_epochs: int | None) -> Values:
        """Score the epoch in last.ckpt, unless that is done, and return the values to log."""
        history, is_first = self.history, self.benchmark.ranks.is_first
        epoch, done = len(history.epochs) - 1, len(history.epochs)
        evaluations: dict[str, Evaluation] = {}
        if epoch not in history.scored():
            evaluations["val"] = self.held_out.evaluate(module.network)
            milestone = done in (max_epochs, module.warmup_epochs)
            if milestone or done % self.benchmark.every_n_epochs == 0:
                evaluations["benchmark"] = self.benchmark.evaluate(module.network)
            for evaluation in evaluations.values() if is_first else ():
                self.logger.curves(evaluation.benchmark.name, evaluation.curves(), epoch)
            scores: Epoch = {kind: one.scores_and_speed() for kind, one in evaluations.items()}
            by_target = evaluations["val"].by_target.items()
            scores["val_targets"] = {name: one.scores()["success_auc"] for name, one in by_target}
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
