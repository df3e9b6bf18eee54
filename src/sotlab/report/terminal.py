"""What the terminal shows of scores."""

from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.table import Table

from sotlab.core.datasets import Rules
from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile
from sotlab.evaluation.comparison import Comparison
from sotlab.evaluation.protocols import protocol_title
from sotlab.evaluation.results import Evaluation
from sotlab.report import blocks
from sotlab.report.arms import as_number
from sotlab.report.blocks import Cell
from sotlab.report.conclusion import advice, conclusion
from sotlab.report.contents import Contents
from sotlab.report.effects import Effects, narrower
from sotlab.report.score_tables import benchmarks_table
from sotlab.report.vocabulary import SCORES, in_a_sentence

SCORE_HEADERS = {
    "success_auc": "success AUC",
    "precision_20px": "precision 20px",
    "success_rate_50": "overlap > 0.5",
}
_ROLES = {"warmup": "end of warm-up"}
_GOT10K_HEADERS = {"ao": "AO", "sr_50": "SR 0.5", "sr_75": "SR 0.75"}
_VOT_HEADERS = {
    "accuracy": "accuracy",
    "robustness": "robustness",
    "failure_rate": "failures in 100 frames",
}
_BEFORE_AUC = {"eao": "EAO", **_VOT_HEADERS, **_GOT10K_HEADERS}


def print_evaluation(evaluation: Evaluation, folder: Path) -> None:
    if evaluation.benchmark.withheld:
        submission = folder / ResultFile.SUBMISSION
        console.print(f"The ground truth of {evaluation.benchmark.label} is withheld.")
        console.print(f"For its scores, upload {submission} to its makers' server.")
        return
    headers = _headers(evaluation)
    table = new_table("target", *headers.values())
    for name in evaluation.by_target:
        table.add_row(name, *cells(evaluation.scores([name]), headers))
    console.detail(table)
    print_result(evaluation, folder)


def print_epochs(epochs: list[dict[str, dict[str, float]]], milestones: dict[str, int]) -> None:
    table = new_table("epoch", "held-out AUC", *SCORE_HEADERS.values())
    for epoch, scores in enumerate(epochs):
        if "benchmark" in scores:
            roles = [_ROLES.get(role, role) for role, at in milestones.items() if at == epoch]
            label = f"{epoch} {', '.join(roles)}"
            table.add_row(label, cells(scores["val"])[0], *cells(scores["benchmark"]))
    console.detail(table)


def print_contents(contents: Contents) -> None:
    for comparison in (benchmarks := contents.benchmarks):
        if not (contents.is_summarised(comparison) and all(one.arm for one in comparison.entries)):
            console.print(comparison.title, style="bold")
            _print_ranking(comparison)
    if len(benchmarks) > 1:
        print_table(benchmarks_table(benchmarks))
    for effects in contents.effects:
        _print_summary(effects)
    for note in contents.notes:
        console.print(note)


def print_table(table: blocks.Table) -> None:
    """Print a table with no number cut. Columns that do not fit continue below."""
    rows = [[one if isinstance(one, str) else one.text for one in row] for row in table.rows]
    widths = [max(map(cell_len, column)) + 2 for column in zip(table.header, *rows, strict=True)]
    parts = [[0]]
    for column in range(1, len(widths)):
        if console.is_terminal and sum(widths[at] for at in (*parts[-1], column)) > console.width:
            parts.append([0])
        parts[-1].append(column)
    for part in parts:
        shown = new_table(*(table.header[at] for at in part))
        shown.padding, shown.width = (0, 1, 0, 0), sum(widths[at] for at in part) + 1
        for row in rows:
            shown.add_row(*(row[at] for at in part))
        console.print(shown, crop=False)
    console.print(table.caption)


def _print_summary(effects: Effects) -> None:
    def show(columns: dict[str, list[Cell]]) -> None:
        table = new_table(*columns)
        for row in zip(*columns.values(), strict=True):
            table.add_row(*(one if isinstance(one, str) else one.full_text for one in row))
        console.print(table)

    summary, arms = effects.summary, effects.summary.columns()
    console.print(summary.official.pool.title, style="bold")
    shown = [
        "Arm",
        summary.official.score_title,
        "SD",
        summary.score_title if summary.ope else "Difference",
    ]
    show({title: arms[title] for title in shown})
    if effects.is_tested:
        main = effects.main.values()
        show(
            {
                f"Effect on {in_a_sentence(summary.score_title)}": list(effects.main),
                "Size": [as_number(narrower(one)) for one in main],
                "On this\nbenchmark": [one.on_benchmark.verdict(summary.margin) for one in main],
                "On videos\nlike these": [one.on_videos.verdict(summary.margin) for one in main],
            }
        )
    console.print(conclusion(effects), style="bold")
    if effects.is_tested and (sentences := advice(effects)):
        console.print(sentences)


def _print_ranking(comparison: Comparison) -> None:
    headers = _headers(comparison.entries[0].evaluation)
    first, second, _ = headers.values()
    table = new_table("tracker", first, "95% interval", second)
    for entry in comparison.ranked():
        headline, other, _ = cells(entry.evaluation.scores(), headers)
        table.add_row(entry.name, headline, _interval(entry.evaluation, comparison.headline), other)
    console.print(table)


def print_result(evaluation: Evaluation, folder: Path) -> None:
    scores = evaluation.scores()
    title = f"{evaluation.benchmark.label}, {protocol_title(evaluation.protocol)}"
    if console.job:
        headline = in_a_sentence(SCORES[evaluation.headline].title)
        console.print(f"{console.job}: {title}: {headline} {scores[evaluation.headline]:.3f}")
        return
    interval = _interval(evaluation, "success_auc")
    parts = [
        *(f"{name} {scores[key]:.3f}" for key, name in _BEFORE_AUC.items() if key in scores),
        f"success AUC {scores['success_auc']:.3f}" + (interval and f" (95%: {interval})"),
        f"precision {scores['precision_20px']:.3f}",
        *(
            f"{in_a_sentence(SCORES[key].title)} {value:.3f}"
            for key, value in _further_scores(evaluation).items()
        ),
        *([f"{fps:.{0 if fps >= 10 else 1}f} fps"] if (fps := evaluation.fps) else []),
        *([f"{fps:,.0f} fps side by side"] if (fps := evaluation.batch_fps) else []),
    ]
    console.print(f"{title}: {', '.join(parts)}", style="bold")
    console.print(f"Output: {folder}")


def _further_scores(evaluation: Evaluation) -> dict[str, float]:
    """Return the scores that only some benchmarks' papers give."""
    rules, long_term = evaluation.benchmark.rules, evaluation.long_term
    if rules is Rules.LASOT:
        return {"normalised_precision": evaluation.scores()["normalised_precision"]}
    scores = long_term._asdict() if rules is Rules.VOT and long_term else {}
    return {key: value for key, value in scores.items() if key in SCORES}


def new_table(first: str, *numeric: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column(first, overflow="fold")
    for header in numeric:
        table.add_column(header, justify="right", no_wrap=True)
    return table


def cells(scores: dict[str, float], headers: dict[str, str] = SCORE_HEADERS) -> list[str]:
    return [f"{scores[key]:.3f}" for key in headers]


def _headers(evaluation: Evaluation) -> dict[str, str]:
    scores = evaluation.scores()
    if "accuracy" in scores:
        first = (SCORE_HEADERS | _BEFORE_AUC)[evaluation.headline]
        return {evaluation.headline: first} | {k: v for k, v in _VOT_HEADERS.items() if k in scores}
    return _GOT10K_HEADERS if "ao" in scores else SCORE_HEADERS


def _interval(evaluation: Evaluation, key: str) -> str:
    interval = evaluation.per_target()[key].interval()
    return "{:.3f} to {:.3f}".format(*interval) if interval else ""
