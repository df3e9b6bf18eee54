"""A sweep's result in three sentences: what helped, by how much, and why."""

import math
from collections import defaultdict

import numpy as np

from sotlab.core.errors import counted, listing
from sotlab.evaluation.ablation import FEWEST_SEEDS, Difference
from sotlab.evaluation.grid import INTERACTION
from sotlab.evaluation.statistics import FEWEST_TARGETS
from sotlab.report.arms import as_number
from sotlab.report.effects import MEASURES, ON_BENCHMARK, ON_VIDEOS, Effects, narrower
from sotlab.report.vocabulary import in_a_sentence

_VERBS = {"better": "helped", "worse": "hurt"}


def conclusion(effects: Effects) -> str:
    summary = effects.summary
    baseline = next(iter(summary.arms))
    if not summary.differences:
        means = summary.official.means(baseline)
        return f"{baseline}: {np.mean(means):.3f}, the mean of {counted(len(means), 'seed')}."
    if not effects.is_tested:
        return (
            f"No arm can be told from {baseline}: that takes {FEWEST_TARGETS} targets, and a "
            f"seed that both arms have, or {FEWEST_SEEDS} after training."
        )
    tested = {name: narrower(one) for name, one in effects.main.items() if one.on_videos.interval}
    name = max(tested, key=lambda key: (tested[key].verdict() in _VERBS, abs(tested[key].mean)))
    kind = "clear effect" if tested[name].verdict() in _VERBS else "difference"
    amount = as_number(tested[name]).full_text
    amount += f" in {in_a_sentence(summary.score_title)}"
    if summary.ope:
        title = in_a_sentence(summary.ope.score_title)
        amount += f" ({as_number(effects.under_ope[name]).text} in {title} under OPE)"
    size = f"The largest {kind} is {amount}, for {name}."
    return f"{_what(effects)} {size} {_why(effects.causes[name])}"


def advice(effects: Effects) -> str:
    """Say where the noise comes from, and what would bring the undecided effects to the margin."""
    margin = effects.summary.margin
    undecided = [
        one
        for one in effects.main.values()
        if one.on_videos.detectable and one.on_videos.verdict(margin) == "cannot tell"
    ]
    if not (undecided and margin):
        return ""
    effect = max(undecided, key=lambda one: one.on_videos.detectable or 0)

    def needed(count: int, difference: Difference, share: float = 1) -> int:
        return math.ceil(count * max(share * (difference.least_detectable / margin) ** 2, 1))

    count = len(effects.summary.pool.targets)
    targets = needed(count, effect.on_videos, effect.target_share)
    seeds = needed(effect.seeds, effect.on_benchmark)
    ways = [f"{seeds:,} seeds {ON_BENCHMARK.lower()}"] if effect.on_benchmark.interval else []
    ways += [f"{targets:,} targets {ON_VIDEOS.lower()}"] if targets > count else []
    remedy = f" To detect {margin:g} would take at least {', and '.join(ways)}." if ways else ""
    return (
        f"Of the variance {ON_VIDEOS.lower()}, {effect.target_share:.0%} comes from the choice of "
        f"targets, and the rest from seeds.{remedy}"
    )


def _what(effects: Effects) -> str:
    margin, main = effects.summary.margin, effects.main
    inferences = {
        ON_BENCHMARK: {name: one.on_benchmark for name, one in main.items()},
        ON_VIDEOS: {name: one.on_videos for name, one in main.items()},
    }
    clauses = [
        f"{inference.lower()}, {_findings(differences, margin)}"
        for inference, differences in inferences.items()
        if any(one.interval for one in differences.values())
    ]
    interactions = [
        name.removeprefix(INTERACTION)
        for name, one in effects.shape.items()
        if name.startswith(INTERACTION) and narrower(one).verdict() in _VERBS
    ]
    if interactions:
        clauses.append(f"but these averages hide an interaction of {listing(interactions, 2)}")
    if opposed := [
        name
        for name, one in effects.under_ope.items()
        if name in main and one.verdict() in _VERBS
        if narrower(main[name]).verdict(margin) not in (one.verdict(), "cannot tell")
    ]:
        clauses.append(f"but OPE disagrees about {listing(opposed, 3)}")
    sentence = "; ".join(clauses)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _findings(differences: dict[str, Difference], margin: float) -> str:
    names = defaultdict(list)
    for name, one in differences.items():
        if (verdict := one.verdict(margin)) in _VERBS:
            small = f" by less than {margin:g}" if one.is_within(margin) else ""
            names[_VERBS[verdict] + small].append(name)
        elif verdict == "equivalent":
            names[f"made no difference beyond ±{margin:g}"].append(name)
    findings = [f"{listing(some, 3)} {verb}" for verb, some in names.items()]
    if not findings:
        sizes = [one.detectable for one in differences.values() if one.detectable is not None]
        findings.append(f"no effect showed, where about {np.median(sizes):.3f} was detectable")
    if untested := [name for name, one in differences.items() if not one.interval]:
        findings.append(f"{listing(untested, 3)} had too few seeds to test")
    return ", and ".join(findings)


def _why(causes: dict[str, Difference]) -> str:
    titles = {key: MEASURES[key].title.lower() for key in causes}
    changes = [
        f"{titles[key]} by {as_number(one, MEASURES[key].digits).full_text}"
        for key, one in causes.items()
        if one.verdict() in _VERBS
    ]
    if not changes:
        return f"No clear change in {_joined([*titles.values()], 'or')} explains it."
    return f"It changed {_joined(changes, 'and')}."


def _joined(items: list[str], conjunction: str) -> str:
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last
