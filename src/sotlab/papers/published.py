"""Finds and scores the outside results that a paper is given."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import require
from sotlab.core.progress import progress
from sotlab.core.run_files import ResultFile
from sotlab.datasets.folders import visible
from sotlab.datasets.otb_table import members
from sotlab.evaluation.comparison import Entry
from sotlab.evaluation.exchange.matching import ByTarget, trackers_in
from sotlab.evaluation.exchange.salvaging import protocol_of, salvage
from sotlab.evaluation.metrics_file import read_metrics
from sotlab.evaluation.protocols import Protocol
from sotlab.report.paper.results import TRAINED_ON, Result
from sotlab.runs.reading import is_finished, is_run, name_in

_PROTOCOL_IN_NAME = re.compile(r"(?<=.)[-_ .](ope|tre|sre)$", re.IGNORECASE)


class _Source(NamedTuple):
    tracker: str
    folder: Path
    results: ByTarget
    protocol: Protocol
    fps: float | None
    """The speed of a sotlab run, whose boxes come without their times."""


class Published(NamedTuple):
    results: list[Result]
    faults: list[str]
    """A sentence on each folder or file that could not be used."""
    notes: list[str]


def read_published(
    places: Iterable[Path], benchmark: Benchmark, protocols: Collection[Protocol]
) -> Published:
    faults: list[str] = []
    sources = _told_apart([one for place in places for one in _sources_at(place, faults)])
    used = [source for source in _one_each(sources) if source.protocol in protocols]
    results = []
    for tracker, folder, found, protocol, fps in progress("Reading results", used, unit="tracker"):
        evaluation, problems = salvage(found, benchmark, protocol)
        # A page is passed on, so it names no more of a path than it must.
        faults += [problem.replace(f"{folder.parent}{os.sep}", "") for problem in problems]
        name = f"{tracker} (published)"
        if not evaluation.trajectories:
            faults.append(f"{name} has none of these targets under {protocol.upper()}.")
            continue
        facts = {TRAINED_ON: "unknown", "Folder": _shown(folder), "Made by": "outside results"}
        results.append(Result(tracker, Entry(name, evaluation, fps or evaluation.fps, facts)))
    return Published(results, faults, _on_unused(sources, used))


def _on_unused(sources: list[_Source], used: list[_Source]) -> list[str]:
    taken = {(source.tracker, source.folder) for source in used}
    unused = dict.fromkeys(
        f"{_shown(source.folder)} ({source.protocol.upper()})"
        for source in sources
        if (source.tracker, source.folder) not in taken
    )
    cause = "Published results left out, since paper.protocols lacks their protocol"
    return [f"{cause}: {', '.join(unused)}."] if unused else []


def _shown(folder: Path) -> str:
    """Name a folder. A run's gets its parent too, since it is often just ope or a time."""
    return "/".join(folder.parts[-2:]) if is_run(folder) else folder.name


def _sources_at(place: Path, faults: list[str]) -> list[_Source]:
    require(place.is_dir(), f"published: {place} is not a folder. Name folders of results.")
    if sources := list(_sources_in(place)):
        return sources
    for folder in sorted(place.iterdir()):
        if folder.is_dir() and visible(folder.name):
            sources += (found := list(_sources_in(folder)))
            if not found:
                faults.append(f"{place.name}/{folder.name} holds no results for OTB's targets.")
    require(
        bool(sources),
        f"published: neither {place} nor a folder in it has a result for a target of OTB, such "
        "as Skiing.txt or Skiing_KCF.mat. Name folders of results.",
    )
    return sources


def _sources_in(folder: Path) -> Iterator[_Source]:
    """Yield each tracker of a folder. OTB's own archives hold the files of many."""
    stored = folder / ResultFile.BOXES
    boxes = stored if is_run(folder) and stored.is_dir() else folder
    trackers = trackers_in(boxes, members("otb100"))
    own_name, fps = _PROTOCOL_IN_NAME.sub("", _shown(folder)), None
    if is_finished(folder):
        metrics = read_metrics(folder)
        own_name, fps = name_in(metrics), metrics.get("fps")
    for spelt, results in trackers.items():
        name = spelt if spelt and len(trackers) > 1 else own_name
        yield _Source(name, folder, results, protocol_of(results), fps)


def _told_apart(sources: list[_Source]) -> list[_Source]:
    """Tell runs of one name apart by their paths, since a folder's name does not rename them."""
    told = []
    for source in sources:
        key = source.tracker, source.protocol
        namesakes = {one.folder for one in sources if (one.tracker, one.protocol) == key}
        if is_run(source.folder) and len(namesakes) > 1:
            place = source.folder.relative_to(os.path.commonpath(list(namesakes))).as_posix()
            source = source._replace(tracker=f"{source.tracker} in {place}")
        told.append(source)
    return told


def _one_each(sources: list[_Source]) -> list[_Source]:
    """Choose one source for each tracker and protocol. TRE's first run can serve as OPE."""
    chosen: dict[tuple[str, Protocol], _Source] = {}
    for source in sources:
        other = chosen.setdefault((source.tracker, source.protocol), source)
        require(
            other.folder == source.folder,
            f"published: {other.folder} and {source.folder} both hold {source.tracker} under "
            f"{source.protocol.upper()}. Rename one, or leave it out.",
        )
    for source in sources:
        if source.protocol == "tre":
            chosen.setdefault((source.tracker, "ope"), source._replace(protocol="ope"))
    return list(chosen.values())
