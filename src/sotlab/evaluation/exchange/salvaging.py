"""Takes what can be scored from incomplete results, and says why the rest cannot."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError
from sotlab.evaluation.exchange.formats import read_runs
from sotlab.evaluation.exchange.importing import PROTOCOL_OF, fit_target
from sotlab.evaluation.exchange.matching import ByTarget, only_result
from sotlab.evaluation.protocols import Protocol
from sotlab.evaluation.results import Evaluation

_SAMPLED_TARGETS = 5


def protocol_of(results: ByTarget) -> Protocol:
    """Tell the protocol by the number of runs, since the names of folders follow no rule."""
    votes: Counter[Protocol] = Counter()
    for paths in islice(results.values(), _SAMPLED_TARGETS):
        with suppress(SotlabError, KeyError):  # `salvage` names such a file.
            votes[PROTOCOL_OF[len(read_runs(paths[0], origin=0))]] += 1
    return max(votes, key=votes.__getitem__, default="ope")


def salvage(
    results: ByTarget, benchmark: Benchmark, protocol: Protocol
) -> tuple[Evaluation, list[str]]:
    """Return the evaluation of the sound targets, which may be none, and the others' faults."""
    rules, sound, trajectories, faults = benchmark.rules, [], [], []
    for target in (target for target in benchmark.targets if target.name in results):
        try:
            path = only_result(target.name, results[target.name])
            trajectories += fit_target(path, rules.origin, target, protocol, rules)
            sound.append(target)
        except SotlabError as error:
            faults.append(str(error))
    return Evaluation(replace(benchmark, targets=sound), trajectories, protocol), faults
