"""Gives the effects behind the pages on the papers' claims, from finished runs.

    python benchmarks/claims.py 'BASELINE_RUNS' 'OTHER_RUNS' ...

Each pattern matches one arm's seeds. There is a row for the 33 targets, for each benchmark, and for
OTB's attributes. Intervals are those of a sweep, for one comparison at a time.
"""

import glob
import math
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from sotlab.evaluation.ablation import Difference, estimate
from sotlab.evaluation.explanation import explain
from sotlab.runs.reading import open_run

MARGIN = 0.02
TOGETHER = {"otb", "extra"}
ATTRIBUTES = ("BC", "DEF", "FM", "IV", "MB", "OCC", "SV")


def scores(pattern: str) -> dict[str, dict[int, list[float]]]:
    """Return each group's values by seed and target. Higher is better in all."""
    groups = defaultdict(lambda: defaultdict(list))
    for run in (open_run(Path(one), "") for one in sorted(glob.glob(pattern))):
        for evaluation in (entry.evaluation for entry in run.entries):
            benchmark, values = evaluation.benchmark, evaluation.per_target()["success_auc"].values
            name = benchmark.name if benchmark.name == "otb" else benchmark.label.split()[0]
            groups[name][run.seed] += list(values)
            if name in TOGETHER:
                groups["33 targets"][run.seed] += list(values)
                (sizes,) = explain([evaluation], benchmark.targets)
                groups["size error, negated"][run.seed] += list(-np.nan_to_num(sizes.size_error))
            for tag in filter(evaluation.attributes.get, ATTRIBUTES):
                tagged = evaluation.per_target(evaluation.attributes[tag])
                groups[tag][run.seed] += list(tagged["success_auc"].values)
    return groups


def cell(difference: Difference) -> str:
    low, high = difference.interval or (np.nan, np.nan)
    return f"[{low:+.3f}, {high:+.3f}] {difference.verdict(MARGIN)}"


def main(*patterns: str) -> None:
    baseline, *arms = map(scores, patterns)
    for pattern, arm in zip(patterns[1:], arms, strict=True):
        print(f"{pattern}\nGroup | Means | Effect | Here | On such videos | Seeds for {MARGIN}")
        for name in sorted(baseline.keys() & arm.keys()):
            pair = [
                {seed: np.array(one) for seed, one in own[name].items()} for own in (baseline, arm)
            ]
            (effect,) = estimate(pair, [{1: 1, 0: -1}])
            here = effect.on_benchmark
            means = " to ".join(f"{np.mean([*one.values()]):.3f}" for one in pair)
            seeds = math.ceil(effect.seeds * (here.least_detectable / MARGIN) ** 2)
            cells = f"{here.mean:+.3f}", cell(here), cell(effect.on_videos)
            print(name, means, *cells, seeds, sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])
