"""Finds each target's result in a folder, under any usual spelling of its name."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.spelling import name_key, words

TEXT_SUFFIXES = (".txt", ".csv")

# What toolkits write beside the boxes, as the last word of a file's name.
_SIDE_FILES = {"time", "times", "fps", "speed", "confidence", "score", "scores"}

ByTarget = dict[str, list[Path]]


def match_results(folder: Path, benchmark: Benchmark, tracker: str | None) -> dict[str, Path]:
    """A file or a folder of runs for every target. `tracker` picks among several trackers."""
    names = [target.name for target in benchmark.targets]
    by_tracker = _sort_entries(folder, names)
    if not by_tracker:
        raise SotlabError(
            f"{folder} has no result for any target of {benchmark.label}, such as {names[0]}.txt "
            f"or {names[0]}_Tracker.mat. Name one tracker's folder, and its benchmark= and "
            "benchmark.root=."
        )
    # Also where only other targets' files mention it, so that it never gets a rival's boxes.
    if tracker and any(_mentions(Path(entry).stem, tracker) for entry in os.listdir(folder)):
        found = by_tracker[name_key(tracker)]
    else:
        found = _only_tracker(by_tracker, names, folder)
    paths = {name: only_result(name, found[name]) for name in names if name in found}
    if missing := [name for name in names if name not in found]:
        present = ",".join(name for name in names if name in found)
        raise SotlabError(
            f"{folder} has no result for {len(missing)} of the {len(names)} targets: "
            f"{listing(missing)}. No target is dropped unasked, since that would flatter a tracker "
            f"that crashed. Add the results, or score the rest with 'benchmark.targets=[{present}]'"
        )
    return paths


def trackers_in(folder: Path, names: list[str]) -> dict[str, ByTarget]:
    """Whatever results there are for these targets, by tracker as the files spell it."""
    spellings = {name_key(tracker): tracker for tracker, _, _ in _entries(folder, names)}
    return {spellings[key]: dict(found) for key, found in _sort_entries(folder, names).items()}


def only_result(target: str, paths: list[Path]) -> Path:
    require(len(paths) == 1, f"{listing(paths)} are all results for {target}. Keep one.")
    return paths[0]


def is_side_file(stem: str) -> bool:
    return any(word.casefold() in _SIDE_FILES for word in words(stem)[-1:])


def _sort_entries(folder: Path, names: list[str]) -> dict[str, ByTarget]:
    """By the tracker that the entries' names mention, which is "" for none."""
    by_tracker: dict[str, ByTarget] = defaultdict(lambda: defaultdict(list))
    for tracker, name, path in _entries(folder, names):
        by_tracker[name_key(tracker)][name].append(path)
    return by_tracker


def _entries(folder: Path, names: list[str]) -> Iterator[tuple[str, str, Path]]:
    """Each result's tracker, target and path."""
    by_key = {name_key(name): name for name in names}
    for entry in sorted(os.listdir(folder)):
        path = folder / entry
        is_file = path.suffix.lower() in (*TEXT_SUFFIXES, ".mat")
        if entry.startswith(".") or not (is_file or path.is_dir()):
            continue
        stem = path.stem if is_file else entry
        name, tracker = (stem, "") if stem in names else _split(stem, by_key)
        if name and not is_side_file(tracker):
            yield tracker, name, path


def _split(stem: str, by_key: dict[str, str]) -> tuple[str | None, str]:
    """The longest target's name at either end, and the rest."""
    parts = words(stem)
    for size in range(len(parts), 0, -1):
        for target, rest in ((parts[:size], parts[size:]), (parts[-size:], parts[:-size])):
            # Skating2-1 is no result for a target Skating2 by a tracker called 1.
            if (name := by_key.get(name_key("-".join(target)))) and not "".join(rest[:1]).isdigit():
                return name, "-".join(rest)
    return None, ""


def _mentions(stem: str, tracker: str) -> bool:
    parts = words(stem)
    ends = (end for size in range(1, len(parts)) for end in (parts[:size], parts[-size:]))
    return name_key(tracker) in (name_key("".join(end)) for end in ends)


def _only_tracker(by_tracker: dict[str, ByTarget], names: list[str], folder: Path) -> ByTarget:
    if len(by_tracker.get("", ())) == len(names):
        return by_tracker[""]
    require(
        len(by_tracker) == 1,
        f"{folder} holds results of several trackers: "
        f"{listing((name or 'one without a name' for name in sorted(by_tracker)), 40)}. "
        "Choose one with name=NAME.",
    )
    return next(iter(by_tracker.values()))
