"""Finds each target's result in a folder, under any usual spelling of its name."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.spelling import SEPARATORS, Names, name_key, squeezed, words

TEXT_SUFFIXES = (".txt", ".csv")

# What toolkits write beside the boxes, as the last word of a file's name.
_SIDE_FILES = {"time", "times", "fps", "speed", "confidence", "score", "scores"}
_NAMED_MISSES = 8

ByTarget = dict[str, list[Path]]


class _Entry(NamedTuple):
    target: str
    tracker: str
    """The tracker's name. Like the target's, it is "" if the file's name does not mention it."""
    path: Path


def match_results(folder: Path, benchmark: Benchmark, tracker: str | None) -> dict[str, Path]:
    """Find a file or a folder of runs for every target. `tracker` picks among several trackers."""
    names = [target.name for target in benchmark.targets]
    entries = list(_entries(folder, [*names, *benchmark.unread]))
    wanted = set(names)
    by_tracker = _by_tracker(entry for entry in entries if entry.target in wanted)
    if not by_tracker:
        raise SotlabError(
            f"{folder} has no result for any target of {benchmark.label}. There is no result for "
            f"{names[0]}, such as {names[0]}.txt or {names[0]}_Tracker.mat."
            f"{_near_misses(names, entries)} Name one tracker's folder, and its benchmark= and "
            "benchmark.root=."
        )
    # Also where only other targets' files mention it, so that it never gets a rival's boxes.
    if tracker and any(_mentions(entry.path.stem, tracker) for entry in entries):
        found = by_tracker[name_key(tracker)]
    elif (prefix := next(_prefixes(by_tracker, benchmark), None)) is not None:
        found = by_tracker[prefix]
    else:
        found = _only_tracker(by_tracker, names, folder)
    paths = {name: only_result(name, found[name]) for name in names if name in found}
    if missing := [name for name in names if name not in found]:
        present = ",".join(name for name in names if name in found)
        raise SotlabError(
            f"{folder} has no result for {len(missing)} of the {len(names)} targets: "
            f"{listing(missing)}.{_near_misses(missing, entries)} No target is dropped unasked, "
            "since that would flatter a tracker that crashed. Add the results, or score the rest "
            f"with 'benchmark.targets=[{present}]'"
        )
    return paths


def trackers_in(folder: Path, names: list[str]) -> dict[str, ByTarget]:
    """Collect whatever results there are for these targets, by tracker as the files spell it."""
    entries = [entry for entry in _entries(folder, names) if entry.target]
    spellings = {name_key(entry.tracker): entry.tracker for entry in entries}
    return {spellings[key]: dict(found) for key, found in _by_tracker(entries).items()}


def rivals_in(folder: Path, benchmark: Benchmark) -> dict[str, int]:
    """Count the targets of each tracker in a folder. The only one, or the obvious one, is ""."""
    names = [target.name for target in benchmark.targets]
    counts = {
        tracker: count
        for tracker, found in trackers_in(folder, [*names, *benchmark.unread]).items()
        if (count := len(found.keys() & names))
    }
    is_obvious = counts.get("") == len(names) or any(_prefixes(counts, benchmark))
    return {"": max(counts.values())} if is_obvious or len(counts) == 1 else counts


def only_result(target: str, paths: list[Path]) -> Path:
    # One folder may hold OTB's Car2 and LaSOT's car-2.
    own = [path for path in paths if path.stem == target]
    others = (path.stem for path in paths if path.stem != target)
    if len(own) == 1 and all(len(words(one)) != len(words(target)) for one in others):
        return own[0]
    require(len(paths) == 1, f"{listing(paths)} are all results for {target}. Keep one.")
    return paths[0]


def is_side_file(stem: str) -> bool:
    return any(word.casefold() in _SIDE_FILES for word in words(stem)[-1:])


def _prefixes(trackers: Iterable[str], benchmark: Benchmark) -> Iterator[str]:
    """pytracking writes all benchmarks' results to one folder, and marks two by a prefix."""
    return (one for one in trackers if one in ("nfs", "uav") and benchmark.name.startswith(one))


def _by_tracker(entries: Iterable[_Entry]) -> dict[str, ByTarget]:
    by_tracker: dict[str, ByTarget] = defaultdict(lambda: defaultdict(list))
    for target, tracker, path in entries:
        by_tracker[name_key(tracker)][target].append(path)
    return by_tracker


def _entries(folder: Path, names: list[str]) -> Iterator[_Entry]:
    known = Names(names)
    for entry in sorted(os.listdir(folder)):
        path = folder / entry
        is_file = path.suffix.lower() in (*TEXT_SUFFIXES, ".mat")
        if not entry.startswith(".") and (is_file or path.is_dir()):
            target, tracker = _split(path.stem if is_file else entry, known)
            if not is_side_file(tracker):
                yield _Entry(target, tracker, path)


def _split(stem: str, known: Names) -> tuple[str, str]:
    """Split off the longest target's name at either end. It is "" if there is none."""
    gaps = list(SEPARATORS.finditer(stem))
    splits = [(stem, "")]
    for last, first in zip(reversed(gaps), gaps, strict=True):
        splits.append((stem[: last.start()], stem[last.end() :]))
        splits.append((stem[first.end() :], stem[: first.start()]))
    for spelling, rest in splits:
        # Skating2-1 is no result for a target Skating2 by a tracker called 1.
        if (target := known.find(spelling)) and not "".join(words(rest)[:1]).isdigit():
            return target, "-".join(words(rest))
    return "", ""


def _near_misses(missing: list[str], entries: list[_Entry]) -> str:
    """Name the files that belong to no target, but look as if they were meant for one."""
    strays = {squeezed(entry.path.stem): entry.path.name for entry in entries if not entry.target}
    sentences = []
    for name in missing[:_NAMED_MISSES]:
        key = squeezed(name)
        close = [one for one in strays if key in one] or get_close_matches(key, strays, cutoff=0.8)
        if close:
            closest = strays[min(close, key=len)]
            sentences.append(f" If {closest} is the result for {name}, rename it.")
    return "".join(sentences)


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
