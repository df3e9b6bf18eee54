"""Gathers runs that differ only in their seed into arms, named by what sets them apart."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from sotlab.core.errors import listing, require
from sotlab.evaluation.comparison import Arm, Entry
from sotlab.evaluation.results import Evaluation
from sotlab.runs.reading import StoredRun
from sotlab.sweeps.values import as_typed, parse_baseline

_NOT_AXES = ("seed", "task", "name", "output_dir", "cache_dir")
_NOT_AXIS_GROUPS = ("benchmark", "wandb", "report", "sweep", "hydra")
_VIDEOS = (
    "the training videos",
    "the training frames",
    "the held-out videos",
    "the held-out frames",
)
# What changes with a setting as a matter of course.
_FOLLOW = {
    "backbone": ("network",),
    "checkpoint": ("the checkpoint",),
    "trainer.max_epochs": ("schedule.cycles",),
}


def gather(runs: list[StoredRun], baseline: str | None, notes: list[str]) -> list[Entry]:
    """Return an entry for each arm or outside result: the baseline, then the rest in order."""
    groups = _group(runs)
    arms = [group[0] for group in groups if group[0].experiment]
    axes = _axes(arms)
    if unnamed := _unnamed_differences(arms, list(axes)):
        notes.append(f"Beyond what their names say, the arms differ in {listing(unnamed)}.")
    entries = _named([_pooled(group, axes) for group in groups], [group[0] for group in groups])
    return _baseline_first(entries, baseline) if baseline else entries


def _group(runs: list[StoredRun]) -> list[list[StoredRun]]:
    groups: list[list[StoredRun]] = []
    for run in runs:
        experiment = run.experiment
        alike = [group for group in groups if experiment and experiment == group[0].experiment]
        if any(_repeats(run, one) for group in alike for one in group):
            continue
        # The same seed with another result, as on other hardware, is not one more seed.
        fitting = (group for group in alike if all(one.seed != run.seed for one in group))
        if group := next(fitting, None):
            group.append(run)
        else:
            groups.append([run])
    return groups


def _repeats(run: StoredRun, other: StoredRun) -> bool:
    mine, theirs = (one.entry.evaluation.trajectories for one in (run, other))
    return run.seed == other.seed and all(
        np.array_equal(first.boxes, second.boxes, equal_nan=True)
        for first, second in zip(mine, theirs, strict=True)
    )


def _axes(arms: list[StoredRun]) -> dict[str, dict[str, str]]:
    """Return the typed settings that vary, each with the short forms of its values."""
    axes = {}
    for key in dict.fromkeys(key for arm in arms for key in arm.asked):
        having = [arm for arm in arms if key in arm.settings]
        values = list(dict.fromkeys(as_typed(arm.settings[key]) for arm in having))
        if len(values) > 1 and key not in _NOT_AXES and key.split(".")[0] not in _NOT_AXIS_GROUPS:
            axes[key] = dict(zip(values, _distinct_tails(list(map(Path, values))), strict=True))
    return axes


def _unnamed_differences(arms: list[StoredRun], axes: list[str]) -> list[str]:
    """Note differences that nobody typed, as when the code was edited between two arms."""
    if {"experiment", "method"} & set(axes):
        return []
    named = {*axes, *(word for axis in axes for word in _FOLLOW.get(axis, ()))}
    named |= set(_VIDEOS) if any(axis.partition(".")[0] == "data" for axis in axes) else set()
    if any(f"{axis.partition('.')[0]}.root" in arm.settings for axis in axes for arm in arms):
        named.add("the training images")
    experiments = [arm.experiment or {} for arm in arms]
    unnamed = []
    for key in dict.fromkeys(key for one in experiments for key in one):
        first, *others = (one[key] for one in experiments if key in one)
        group = key.removeprefix("the code of the ").split(".")[0]
        expected = {key, group} & named or key == "name" or "benchmark" in key
        if not expected and any(other != first for other in others):
            unnamed.append(key)
    return unnamed


def _pooled(group: list[StoredRun], axes: dict[str, dict[str, str]]) -> Entry:
    first = group[0]
    if not first.experiment:
        return first.entry
    seeds = {run.seed: run.entry.evaluation for run in group}
    trajectories = [one for evaluation in seeds.values() for one in evaluation.trajectories]
    settings = {
        key: axes[key][as_typed(first.settings[key])] for key in axes if key in first.settings
    }
    facts = {
        key: listing(dict.fromkeys(run.entry.facts.get(key, "") for run in group), separator="; ")
        for key in first.entry.facts
    }
    speeds = [run.entry.fps for run in group if run.entry.fps]
    evaluation = first.entry.evaluation
    return replace(
        first.entry,
        evaluation=Evaluation(evaluation.benchmark, trajectories, evaluation.protocol),
        fps=float(1 / np.mean(np.reciprocal(speeds))) if speeds else None,
        facts=facts | ({"Folder": first.folder.parent.name} if len(group) > 1 else {}),
        arm=Arm(settings, seeds, trained=first.settings["task"] == "train"),
    )


def _named(entries: list[Entry], runs: list[StoredRun]) -> list[Entry]:
    """Tell entries of one name apart by their settings, or else by their folders."""
    protocols = [entry.evaluation.protocol for entry in entries]
    names = [entry.name for entry in entries]
    for index, entry in enumerate(entries):
        label = " ".join(map("=".join, entry.arm.settings.items())) if entry.arm else ""
        if label and len({one.name for one in entries}) == 1:
            names[index] = label
        elif label and sum(one.name == entry.name for one in entries) > 1:
            names[index] = f"{entry.name} {label}"
    for clash, times in Counter(zip(names, protocols, strict=True)).items():
        places = [i for i, pair in enumerate(zip(names, protocols, strict=True)) if pair == clash]
        tails = _distinct_tails([runs[index].folder for index in places])
        for index, tail in zip(places, tails, strict=True):
            names[index] += f" ({tail})" if times > 1 else ""
    return [replace(entry, name=name) for entry, name in zip(entries, names, strict=True)]


def _distinct_tails(paths: list[Path]) -> list[str]:
    """Shorten paths to as few last parts as tell them apart."""
    for depth in range(1, max(len(path.parts) for path in paths)):
        tails = ["/".join(path.parts[-depth:]) for path in paths]
        if len(set(tails)) == len(paths):
            return tails
    return list(map(str, paths))


def _baseline_first(entries: list[Entry], baseline: str) -> list[Entry]:
    """Move every entry that fits the baseline to the front, since each protocol needs one."""
    wanted = parse_baseline(baseline)
    varied = {key for entry in entries if entry.arm for key in entry.arm.settings}

    def fit(entry: Entry) -> int:
        if entry.name == baseline:
            return len(wanted) + 1
        # A setting that does not apply to an arm, as latent size at ratio 0, cannot rule it out.
        settings = entry.arm.settings if entry.arm and wanted.keys() <= varied else {}
        matches = [settings[key] == value for key, value in wanted.items() if key in settings]
        return len(matches) if all(matches) else 0

    arms = listing((entry.name for entry in entries if entry.arm), limit=20, separator="; ")
    require(any(map(fit, entries)), f"sweep.baseline={baseline} is none of these arms: {arms}.")
    return sorted(entries, key=fit, reverse=True)
