"""A training run in its folder: what it saves, how it resumes, and what it comes to."""

from pathlib import Path

from lightning.pytorch import Callback
from lightning.pytorch.callbacks import LearningRateMonitor, WeightAveraging
from lightning.pytorch.callbacks import ProgressBar as AnyProgressBar
from torch import nn

from sotlab.core.errors import SotlabError
from sotlab.core.progress import console
from sotlab.core.ranks import Ranks
from sotlab.core.run_files import BEST, LAST
from sotlab.data.video_data import VideoDataModule
from sotlab.evaluation.results import SPEEDS, Evaluation
from sotlab.evaluation.storage import write_trajectory
from sotlab.report.terminal import print_epochs, print_result
from sotlab.runs.checkpoints import Checkpoint
from sotlab.runs.log import RunLog
from sotlab.runs.result_log import log_result
from sotlab.runs.results import store_scores
from sotlab.training.callbacks.batches import CountSamples, DrawBatch
from sotlab.training.callbacks.progress_bar import ProgressBar
from sotlab.training.callbacks.saving import SaveCallbackStates, SaveLast
from sotlab.training.callbacks.scoring import ScoreEpochs
from sotlab.training.callbacks.seeding import SeedEpochs
from sotlab.training.history import History
from sotlab.training.module import TrackingModule
from sotlab.training.scorer import Scorers


class TrainingRun:
    """One rank's part in a training run. The first rank must hold the folder's lock."""

    def __init__(
        self, log: RunLog, module: TrackingModule, data: VideoDataModule, scorers: Scorers
    ) -> None:
        self.run, self.module, self.data, self.ranks = log.run, module, data, data.ranks
        path = self.run.folder / LAST
        self.last = self.ranks.run_on_rank_zero(
            lambda: Checkpoint.read(path) if path.exists() else None
        )
        self.history = History(self.run.folder, self.ranks, self.last.epochs if self.last else 0)
        self.logger, self.counts = log.logger, CountSamples(data)
        self.scoring = ScoreEpochs(scorers, self.history, self.logger)
        if self.ranks.is_first:
            self.logger.rewind(self.last.steps if self.last else 0, self.history.scored())
            if not self.last:
                data.sampler.log(self.logger)

    def finish(self) -> None:
        """Store and print the results."""
        milestones, best = self._conclude()
        if self.ranks.is_first:
            self._store(milestones, best)
        print_epochs(self.history.epochs, milestones)
        if self.counts.redrawn:
            console.print(
                f"Pairs drawn again because of an unreadable frame: {self.counts.redrawn}."
            )
            for failure in sorted(self.counts.unreadable)[:5]:
                console.print(f"  {failure}")
        console.detail(
            f"best.ckpt is epoch {milestones['best']}, chosen on held-out training videos."
        )
        print_result(best, self.run.folder)

    def callbacks(self, users: list[Callback]) -> list[Callback]:
        """Order the callbacks: averaging precedes saving, and the user's others follow scoring."""
        averaging = [one for one in users if isinstance(one, WeightAveraging)]
        has_bar = any(isinstance(one, AnyProgressBar) for one in users)
        wants_bar = self.run.config["trainer"].get("enable_progress_bar", True) and not has_bar
        return [
            SeedEpochs(self.run.config["seed"]),
            self.counts,
            DrawBatch(self.logger),
            *averaging,
            SaveLast(self.run.folder, self.history),
            self.scoring,
            *(
                []
                if any(isinstance(one, LearningRateMonitor) for one in users)
                else [LearningRateMonitor()]
            ),
            *([ProgressBar()] if wants_bar else []),
            *(one for one in users if one not in averaging),
            *([SaveCallbackStates(self.run.folder)] if users else []),
        ]

    def resume(self) -> Path | None:
        """Return last.ckpt, if there is one, once its epoch has been scored and logged."""
        if last := self.last:
            max_epochs = self.run.config["trainer"]["max_epochs"]
            console.print(f"Epochs done before: {last.epochs} of {max_epochs}.")
            self.data.first_epoch = last.epochs
            last.load_into(self.module.network)
            values = self.scoring.score(self.module, max_epochs) | self.history.epochs[-1]["train"]
            if self.ranks.is_first:
                self.logger.backfill_epoch(last.epochs - 1, last.steps - 1, values)
        self.ranks.gather(None)  # Here ranks can wait for each other as long as they must.
        return last.path if last else None

    def _conclude(self) -> tuple[dict[str, int], Evaluation]:
        """Score the last and the best epoch where this process has not, and name these epochs."""
        history, module, benchmark = self.history, self.module, self.scoring.benchmark
        best, last = history.best(module.warmup_epochs), len(history.epochs) - 1
        if best is None:
            raise SotlabError(
                "Training stopped before any epoch could become best.ckpt. Let it run longer."
            )
        if last != best and "benchmark" not in history.epochs[last]:
            history.note(last, {"benchmark": benchmark.evaluate(module.network).scores_and_speed()})
        if (evaluation := self.scoring.best) is None:
            evaluation = benchmark.evaluate(with_best_weights(module, self.run.folder, self.ranks))
            history.note(best, {"benchmark": evaluation.scores_and_speed()})
        warmup = {"warmup": module.warmup_epochs - 1} if module.warmup_epochs else {}
        return {**warmup, "best": best, "last": last}, evaluation

    def _store(self, milestones: dict[str, int], best: Evaluation) -> None:
        epochs = {}
        for role, epoch in milestones.items():
            scores = self.history.epochs[epoch]
            epochs[role] = {
                "epoch": epoch,
                "val_success_auc": scores["val"]["success_auc"],
                **{key: value for key, value in scores["benchmark"].items() if key not in SPEEDS},
            }
            self.logger.summarise(role, epochs[role])
        log_result(self.run, self.logger, best)
        for trajectory in best.trajectories:
            write_trajectory(self.run.folder, trajectory, best.benchmark.rules)
        store_scores(self.run, best, self.run.choices["tracker"], epochs=epochs)


def with_best_weights(module: TrackingModule, folder: Path, ranks: Ranks) -> nn.Module:
    ranks.run_on_rank_zero(lambda: Checkpoint.read(folder / BEST)).load_into(module.network)
    return module.network
