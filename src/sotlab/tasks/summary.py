"""What the terminal shows when a run ends."""

from pathlib import Path

from rich import box
from rich.table import Table

from sotlab.core.progress import console
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.scores import Curves
from sotlab.tasks.outcome import Outcome

_SCORES = ("success AUC", "precision 20px", "overlap > 0.5")
_ROLES = {"warmup": "end of warm-up", "best": "best", "last": "last"}


def print_evaluation(evaluation: Evaluation, folder: Path) -> None:
    table = _table("target", *_SCORES)
    for name, curves in evaluation.by_target.items():
        table.add_row(name, *_cells(curves))
    console.print(table)
    _print_result(evaluation, folder)


def print_training(outcome: Outcome, failures: list[str], folder: Path) -> None:
    table = _table("epoch", "held-out AUC", *_SCORES)
    for epoch, evaluation in sorted(outcome.benchmark.items()):
        roles = [_ROLES[role] for role, at in outcome.milestones.items() if at == epoch]
        held_out = _cells(outcome.validation[epoch].overall)[0]
        table.add_row(f"{epoch} {', '.join(roles)}", held_out, *_cells(evaluation.overall))
    console.print(table)
    if failures:
        console.print(f"Pairs drawn again because of an unreadable frame: {len(failures)}.")
        for failure in sorted(set(failures))[:5]:
            console.print(f"  {failure}")
    best = outcome.milestones["best"]
    console.print(f"best.ckpt is epoch {best}, chosen on held-out training videos.")
    _print_result(outcome.best, folder)


def _print_result(evaluation: Evaluation, folder: Path) -> None:
    auc, precision, _ = _cells(evaluation.overall)
    console.print(
        f"{evaluation.benchmark.label}, OPE: success AUC {auc}, precision {precision}, "
        f"{evaluation.fps:.0f} fps",
        style="bold",
    )
    console.print(f"Output: {folder}")


def _table(first: str, *numeric: str) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD)
    for header in numeric:
        table.add_column(header, justify="right")
    return table


def _cells(curves: Curves) -> list[str]:
    return [f"{score:.3f}" for score in curves.scores().values()]
