"""Sentences that say what a table covers, since its files are passed on without the page."""

from collections.abc import Iterable

from sotlab.evaluation.comparison import Comparison
from sotlab.evaluation.statistics import FEWEST_TARGETS
from sotlab.report.blocks import Number


def has_seeds(comparison: Comparison) -> bool:
    """Tell whether some arm has several seeds."""
    return any(entry.arm and len(entry.arm.seeds) > 1 for entry in comparison.entries)


def has_runs(comparison: Comparison) -> bool:
    """Tell whether some target has several runs, as under TRE and SRE or with repetitions."""
    entries = comparison.entries
    return any(one.run.of > 1 for entry in entries for one in entry.evaluation.trajectories)


def coverage(comparison: Comparison) -> str:
    """Name the benchmark and the protocol, and what is pooled."""
    kinds = {"seeds": has_seeds(comparison), "runs": has_runs(comparison)}
    pooled = " and ".join(kind for kind, several in kinds.items() if several)
    return f"{comparison.title}, over all {pooled}." if pooled else f"{comparison.title}."


def interval_note(scores: Iterable[Number]) -> str:
    """Explain the intervals that these scores have, and why any of them has none."""
    found = {score.interval is not None for score in scores}
    sentences = {
        True: "In brackets: 95% bootstrap intervals over targets.",
        False: f"Scores on fewer than {FEWEST_TARGETS} targets have no interval.",
    }
    return " ".join(sentence for has_one, sentence in sentences.items() if has_one in found)
