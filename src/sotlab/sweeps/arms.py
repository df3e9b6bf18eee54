"""Gathers runs that differ only in their seed into arms."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import harmonic_mean

import numpy as np

from sotlab.core.errors import listing, require
from sotlab.evaluation.comparison import Arm, Entry, can_meet
from sotlab.runs.reading import StoredRun
from sotlab.sweeps.names import distinct_tails, named
from sotlab.sweeps.values import as_typed, parse_baseline

_NOT_AXES = ("seed", "task", "name", "trained", "output_dir", "cache_dir")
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
    "runtime": ("trainer.precision",),
    "runtime.precision": ("trainer.precision",),
    "trainer.max_epochs": ("schedule.cycles",),
}


def gather(
    runs: list[StoredRun], baseline: str | None, short_names: Mapping[str, str], notes: list[str]
) -> list[Entry]:
    """Return each arm's or outside result's entries: the baseline's, then the rest in order."""
    groups = _group(runs)
    arms = [group[0] for group in groups if group[0].experiment]
    axes = _axes(arms)
    if unnamed := _unnamed_differences(arms, list(axes)):
        notes.append(f"Beyond what their names say, the arms differ in {listing(unnamed)}.")
    trackers = [_pooled(group, axes) for group in groups]
    entries = named(trackers, [group[0].folder for group in groups], short_names)
    return _baseline_first(entries, baseline) if baseline else entries


def _group(runs: list[StoredRun]) -> list[list[StoredRun]]:
    groups: list[list[StoredRun]] = []
    for run in runs:
        alike = (one for one in groups if run.experiment and run.experiment == one[0].experiment)
        if group := next((one for one in alike if all(_agree(run, other) for other in one)), None):
            group.append(run)
        else:
            groups.append([run])
    return groups


def _agree(run: StoredRun, other: StoredRun) -> bool:
    """The same seed trained or tracked to another result, as on other hardware, is another arm."""
    if run.seed != other.seed or "trained" in (*run.asked, *other.asked):
        return True
    pairs = product(*([one.evaluation for one in each.entries] for each in (run, other)))
    return all(
        np.array_equal(one.boxes, twin.boxes, equal_nan=True)
        for mine, theirs in pairs
        if can_meet(mine, theirs)
        for name in mine.runs.keys() & theirs.runs.keys()
        for one, twin in zip(mine.runs[name], theirs.runs[name], strict=True)
    )


def _axes(arms: list[StoredRun]) -> dict[str, dict[str, str]]:
    """Return the typed settings that vary, each with the short forms of its values."""
    axes = {}
    for key in dict.fromkeys(key for arm in arms for key in arm.asked):
        having = [arm for arm in arms if key in arm.settings]
        values = list(dict.fromkeys(as_typed(arm.settings[key]) for arm in having))
        if len(values) > 1 and key not in _NOT_AXES and key.split(".")[0] not in _NOT_AXIS_GROUPS:
            axes[key] = dict(zip(values, distinct_tails(list(map(Path, values))), strict=True))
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
        expected = {key, group} & named or key == "name"
        if not expected and any(other != first for other in others):
            unnamed.append(key)
    return unnamed


def _pooled(group: list[StoredRun], axes: dict[str, dict[str, str]]) -> list[Entry]:
    """Return an entry for each benchmark and protocol, with the seeds that it has."""
    first = group[0]
    if not first.experiment:
        return list(first.entries)
    scopes: dict[str, dict[int, Entry]] = defaultdict(dict)
    for run in group:
        for entry in run.entries:
            scopes[entry.evaluation.scope].setdefault(run.seed, entry)
    settings = {
        key: axes[key][as_typed(first.settings[key])] for key in axes if key in first.settings
    }
    is_sequential = any(run.settings.get("sweep.precision") for run in group)
    arm = Arm(settings, {}, first.settings["task"] == "train", is_sequential)
    return [_over_seeds(seeds, arm, first.folder.parent.name) for seeds in scopes.values()]


def _over_seeds(entries: dict[int, Entry], arm: Arm, sweep: str) -> Entry:
    first, seeds = (
        next(iter(entries.values())),
        {seed: one.evaluation for seed, one in entries.items()},
    )
    trajectories = [one for evaluation in seeds.values() for one in evaluation.trajectories]
    facts = {
        key: listing(
            dict.fromkeys(one.facts.get(key, "") for one in entries.values()), separator="; "
        )
        for key in first.facts
    }
    return replace(
        first,
        evaluation=replace(first.evaluation, trajectories=trajectories),
        fps=_mean_speed(one.fps for one in entries.values()),
        batch_fps=_mean_speed(one.batch_fps for one in entries.values()),
        facts=facts | ({"Folder": sweep} if len(entries) > 1 else {}),
        arm=replace(arm, seeds=seeds),
    )


def _mean_speed(speeds: Iterable[float | None]) -> float | None:
    known = list(filter(None, speeds))
    return harmonic_mean(known) if known else None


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

    arms = listing(dict.fromkeys(one.name for one in entries if one.arm), limit=20, separator="; ")
    require(any(map(fit, entries)), f"sweep.baseline={baseline} is none of these arms: {arms}.")
    return sorted(entries, key=fit, reverse=True)
