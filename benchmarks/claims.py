"""Gives the effects behind the pages on the papers' claims, from finished runs.

    python benchmarks/claims.py 'BASELINE_RUNS' 'OTHER_RUNS' ...

Each pattern matches one arm's seeds. There is a row for otb and extra together, for each benchmark
and for OTB's attributes. Only benchmarks that all runs have count.
Intervals are a sweep's. Those of the attributes hold together.
"""

import glob
import itertools
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.special import ndtri, stdtrit

from sotlab.evaluation.ablation import FEWEST_SEEDS, POWER, Difference, Effect, estimate
from sotlab.evaluation.explanation import explain
from sotlab.runs.reading import StoredRun, open_run

MARGIN = 0.02
TOGETHER = ("otb", "extra")
ATTRIBUTES = ("BC", "DEF", "FM", "IV", "MB", "OCC", "SV")


def groups_of(arms: list[list[StoredRun]]) -> dict[str, list[dict[int, list[float]]]]:
    """Return each group's values by arm, seed and target. Higher is better in all."""
    groups = defaultdict(lambda: [defaultdict(list) for _ in arms])
    places = [(at, run.seed) for at, arm in enumerate(arms) for run in arm]
    # Published boxes cover only the first benchmark.
    for entries in zip(*(run.entries for arm in arms for run in arm), strict=False):
        evaluations = [entry.evaluation for entry in entries]
        benchmark = evaluations[0].benchmark
        name = benchmark.name if benchmark.name == "otb" else benchmark.label.split()[0]
        causes = explain(evaluations, benchmark.targets)
        for (at, seed), evaluation, cause in zip(places, evaluations, causes, strict=True):
            members = {name: None} | ({"together": None} if name in TOGETHER else {})
            members |= {tag: own for tag in ATTRIBUTES if (own := evaluation.attributes.get(tag))}
            for group, targets in members.items():
                groups[group][at][seed] += [*evaluation.per_target(targets)["success_auc"].values]
            if name in TOGETHER:
                sizes = cause.size_error
                groups["size error, negated"][at][seed] += [*-sizes[np.isfinite(sizes)]]
    return groups


def seeds_needed(effect: Effect) -> int:
    """Return the seeds that would detect MARGIN on these targets, at the spread that was seen."""
    levels = [0.975, POWER]
    spread = effect.on_benchmark.least_detectable / ndtri(levels).sum() * effect.seeds**0.5
    counts = itertools.count(FEWEST_SEEDS)
    return next(n for n in counts if stdtrit(n - 1, levels).sum() * spread / n**0.5 <= MARGIN)


def cell(difference: Difference) -> str:
    low, high = difference.interval or (np.nan, np.nan)
    return f"[{low:+.3f}, {high:+.3f}] {difference.verdict(MARGIN)}"


def runs_matching(pattern: str) -> list[StoredRun]:
    runs = [open_run(Path(one), "") for one in sorted(glob.glob(pattern))]
    return runs or sys.exit(f"No run matches {pattern}.")


def main(*patterns: str) -> None:
    baseline, *arms = map(runs_matching, patterns)
    for pattern, arm in zip(patterns[1:], arms, strict=True):
        print(f"{pattern}\nGroup | Targets | Means | Effect | Here | On such videos | Seeds needed")
        for name, values in sorted(groups_of([baseline, arm]).items()):
            pair = [{seed: np.array(one) for seed, one in own.items()} for own in values]
            family = len(ATTRIBUTES) if name in ATTRIBUTES else 1
            (effect,) = estimate(pair, [{1: 1, 0: -1}], [0] if len(baseline) == 1 else [], family)
            tables = [np.array([*one.values()]) for one in pair]
            means = " to ".join(f"{table.mean():.3f}" for table in tables)
            here, elsewhere = effect.on_benchmark, effect.on_videos
            cells = f"{here.mean:+.3f}", cell(here), cell(elsewhere), seeds_needed(effect)
            print(name, tables[0].shape[1], means, *cells, sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])
