"""What a training run came to: the scores of its epochs, and which of them matter."""

from dataclasses import dataclass
from pathlib import Path

from sotlab.core.errors import SotlabError
from sotlab.core.progress import console
from sotlab.core.run_files import BEST
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.storage import write_trajectory
from sotlab.methods.module import TrackingModule
from sotlab.tasks.checkpoints import Checkpoint
from sotlab.tasks.job import Job
from sotlab.tasks.publishing import store_scores
from sotlab.tasks.summary import SCORE_HEADERS, cells, new_table, print_result
from sotlab.training.callbacks.batches import CountPairs
from sotlab.training.callbacks.scoring import ScoreEpochs
from sotlab.training.history import Epoch
from sotlab.training.logbook import Logbook

_ROLES = {"warmup": "end of warm-up", "best": "best", "last": "last"}


@dataclass(frozen=True)
class Outcome:
    epochs: list[Epoch]
    milestones: dict[str, int]
    """The epochs "best" and "last", and "warmup" for the last one of a warm-up."""
    best: Evaluation

    def store(self, job: Job, logbook: Logbook, tracker: str) -> None:
        epochs = {}
        for role, epoch in self.milestones.items():
            scores = self.epochs[epoch]
            epochs[role] = {
                "epoch": epoch,
                "val_success_auc": scores["val"]["success_auc"],
                **{key: value for key, value in scores["benchmark"].items() if key != "fps"},
            }
            logbook.summarise(role, epochs[role])
        for trajectory in self.best.trajectories:
            write_trajectory(job.folder, trajectory, self.best.benchmark.rules)
        store_scores(job, self.best, tracker, {"epochs": epochs})

    def summarise(self, pairs: CountPairs, folder: Path) -> None:
        table = new_table("epoch", "held-out AUC", *SCORE_HEADERS.values())
        for epoch, scores in enumerate(self.epochs):
            if "benchmark" in scores:
                roles = [_ROLES[role] for role, at in self.milestones.items() if at == epoch]
                held_out = cells(scores["val"])[0]
                table.add_row(f"{epoch} {', '.join(roles)}", held_out, *cells(scores["benchmark"]))
        console.print(table)
        if redrawn := pairs.counts["redrawn"]:
            console.print(f"Pairs drawn again because of an unreadable frame: {redrawn}.")
            for failure in sorted(pairs.unreadable)[:5]:
                console.print(f"  {failure}")
        best = self.milestones["best"]
        console.print(f"best.ckpt is epoch {best}, chosen on held-out training videos.")
        print_result(self.best, folder)


def conclude(module: TrackingModule, scoring: ScoreEpochs) -> Outcome:
    """Scores the last and the best epoch where this process has not."""
    history, benchmark, evaluation = scoring.history, scoring.benchmark, scoring.best
    best, last = history.best(module.warmup_epochs), len(history.epochs) - 1
    if best is None:
        raise SotlabError(
            "Training stopped before any epoch could become best.ckpt. Lift the trainer's limits."
        )
    if last != best and "benchmark" not in history.epochs[last]:
        history.note(last, {"benchmark": benchmark.evaluate(module.network).scores_and_speed()})
    if evaluation is None:
        checkpoint = benchmark.ranks.first_does(lambda: Checkpoint.read(scoring.folder / BEST))
        checkpoint.load_into(module.network)
        evaluation = benchmark.evaluate(module.network)
        history.note(best, {"benchmark": evaluation.scores_and_speed()})
    warmup = {"warmup": module.warmup_epochs - 1} if module.warmup_epochs else {}
    return Outcome(history.epochs, {**warmup, "best": best, "last": last}, evaluation)
