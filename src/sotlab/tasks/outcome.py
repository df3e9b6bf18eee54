"""What a training run came to: the scores of its epochs, and which of them matter."""

from dataclasses import dataclass
from pathlib import Path

from sotlab.core.errors import SotlabError
from sotlab.core.progress import console
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.storage import write_trajectory
from sotlab.methods.module import TrackingModule
from sotlab.tasks.checkpoints import Checkpoint
from sotlab.tasks.job import Job
from sotlab.tasks.publishing import store_scores
from sotlab.tasks.summary import SCORE_HEADERS, cells, new_table, print_result
from sotlab.training.callbacks.saving import SaveBest
from sotlab.training.callbacks.scoring import ScoreTracking
from sotlab.training.logbook import Logbook

_ROLES = {"warmup": "end of warm-up", "best": "best", "last": "last"}


@dataclass(frozen=True)
class Outcome:
    validation: dict[int, Evaluation]
    benchmark: dict[int, Evaluation]
    milestones: dict[str, int]
    """The epochs "best" and "last", and "warmup" for the last one of a warm-up."""

    @property
    def best(self) -> Evaluation:
        return self.benchmark[self.milestones["best"]]

    def store(self, job: Job, logbook: Logbook, tracker: str) -> None:
        epochs = {}
        for role, epoch in self.milestones.items():
            epochs[role] = {
                "epoch": epoch,
                "val_success_auc": self.validation[epoch].scores()["success_auc"],
                **self.benchmark[epoch].scores(),
            }
            logbook.summarise(role, epochs[role])
        for trajectory in self.best.trajectories:
            write_trajectory(job.folder, trajectory, self.best.benchmark.rules)
        store_scores(job, self.best, tracker, {"epochs": epochs})

    def summarise(self, failures: list[str], folder: Path) -> None:
        table = new_table("epoch", "held-out AUC", *SCORE_HEADERS.values())
        for epoch, evaluation in sorted(self.benchmark.items()):
            roles = [_ROLES[role] for role, at in self.milestones.items() if at == epoch]
            held_out = cells(self.validation[epoch].scores())[0]
            table.add_row(f"{epoch} {', '.join(roles)}", held_out, *cells(evaluation.scores()))
        console.print(table)
        if failures:
            console.print(f"Pairs drawn again because of an unreadable frame: {len(failures)}.")
            for failure in sorted(set(failures))[:5]:
                console.print(f"  {failure}")
        best = self.milestones["best"]
        console.print(f"best.ckpt is epoch {best}, chosen on held-out training videos.")
        print_result(self.best, folder)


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
