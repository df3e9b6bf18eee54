"""What a training run came to: the scores of its epochs, and which of them matter."""

from dataclasses import dataclass
from pathlib import Path

from sotlab.core.errors import SotlabError
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.storage import write_boxes, write_metrics
from sotlab.methods.module import TrackingModule
from sotlab.tasks.checkpoints import Checkpoint
from sotlab.training.callbacks.saving import SaveBest
from sotlab.training.callbacks.scoring import ScoreTracking
from sotlab.training.logbook import Logbook


@dataclass(frozen=True)
class Outcome:
    validation: dict[int, Evaluation]
    benchmark: dict[int, Evaluation]
    milestones: dict[str, int]
    """The epochs "best" and "last", and "warmup" for the last one of a warm-up."""

    @property
    def best(self) -> Evaluation:
        return self.benchmark[self.milestones["best"]]

    def store(self, folder: Path, logbook: Logbook, tracker: str) -> None:
        epochs = {}
        for role, epoch in self.milestones.items():
            epochs[role] = {
                "epoch": epoch,
                "val_success_auc": self.validation[epoch].overall.scores()["success_auc"],
                **self.benchmark[epoch].overall.scores(),
            }
            logbook.summarise(role, epochs[role])
        for trajectory in self.best.trajectories:
            write_boxes(folder, trajectory)
        write_metrics(folder, self.best, {"tracker": tracker, "epochs": epochs})


def conclude(
    module: TrackingModule, validation: ScoreTracking, benchmark: ScoreTracking, best: SaveBest
) -> Outcome:
    """Scores the last and the best epoch where the callback passed over them."""
    if best.epoch is None:
        raise SotlabError(
            "Training stopped before any epoch could become best.ckpt. Lift the trainer's limits."
        )
    scored, last = dict(benchmark.history), max(validation.history)
    if last not in scored:
        scored[last] = benchmark.evaluate(module.network)
    if best.epoch not in scored:
        Checkpoint.read(best.path).load_into(module.network)
        scored[best.epoch] = benchmark.evaluate(module.network)
    warmup = {"warmup": module.warmup_epochs - 1} if module.warmup_epochs else {}
    return Outcome(validation.history, scored, {**warmup, "best": best.epoch, "last": last})
