"""The scores that GOT-10k's and VOT's toolkits add to success and precision, by target."""

from collections.abc import Mapping

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.datasets import Benchmark
from sotlab.core.region_files import FAILURE
from sotlab.evaluation import vot
from sotlab.evaluation.anchors import has_whole_runs
from sotlab.evaluation.scores import got10k_overlaps
from sotlab.evaluation.trajectory import Trajectory

Weighted = dict[str, tuple[float | Floats, float | Floats]]
"""A target's scores, each with its weight."""
ByTarget = Mapping[str, list[Trajectory]]


def got10k_scores(runs: list[Trajectory]) -> Weighted:
    """Return AO and SR, each with its frames as weight, since GOT-10k pools all frames."""
    pairs = ((one.boxes, one.run.sequence) for one in runs)
    each = [got10k_overlaps(boxes, target.boxes, target.frame_size) for boxes, target in pairs]
    overlaps = np.concatenate(each)
    frames = len(overlaps)
    hits = {"ao": overlaps, "sr_50": overlaps > 0.5, "sr_75": overlaps > 0.75}
    return {key: (float(one.sum()) / max(frames, 1), frames) for key, one in hits.items()}


def multistart_scores(benchmark: Benchmark, runs: ByTarget) -> dict[str, Weighted]:
    """Return VOT's measures. EAO would be meaningless for runs that are short, or cut short."""
    least, most = benchmark.eao_lengths
    longest = max(len(one.boxes) for own in runs.values() for one in own)
    with_eao = longest > least and all(map(has_whole_runs, benchmark.targets))
    table: dict[str, Weighted] = {}
    for target in benchmark.targets:
        own = [vot.vot_run(one.pixel_overlaps, one.run.sequence.boxes) for one in runs[target.name]]
        table[target.name] = {
            **({"eao": vot.expected_overlaps(own, np.arange(least, most + 1))} if with_eao else {}),
            "accuracy": vot.accuracy(own),
            "robustness": (vot.robustness(own), len(target)),
        }
    return table


def reset_scores(benchmark: Benchmark, runs: ByTarget) -> dict[str, Weighted]:
    """Return VOT's measures of runs with resets. Targets weigh by their length, except in EAO."""
    coded = {
        name: [(one.pixel_overlaps, one.regions) for one in own if one.regions is not None]
        for name, own in runs.items()
    }
    parts = {
        name: [part for one in own for part in vot.between_resets(*one)]
        for name, own in coded.items()
    }
    # The toolkit's curve ends with the longest stretch without a failure.
    longest = max(part.progress for own in parts.values() for part in own)
    least, most = benchmark.eao_lengths
    lengths = np.arange(least, np.clip(longest - 1, least, most) + 1)
    with_eao = max(map(len, benchmark.targets)) > least
    table: dict[str, Weighted] = {}
    for target in benchmark.targets:
        own, frames = coded[target.name], len(target)
        failures = float(np.mean([(rows == FAILURE).sum() for _, rows in own]))
        eao = vot.expected_overlaps(parts[target.name], lengths, is_multistart=False)
        table[target.name] = {
            **({"eao": eao} if with_eao else {}),
            "accuracy": (float(np.mean([vot.accuracy_with_resets(*one) for one in own])), frames),
            "failure_rate": (100 * failures / frames, frames),
            "failures": (failures, frames),
        }
    return table
