"""Finds and scores the outside results that a paper is given."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import require
from sotlab.core.progress import progress
from sotlab.datasets.folders import visible
from sotlab.datasets.otb_table import members
from sotlab.evaluation.comparison import Entry
from sotlab.evaluation.exchange.matching import ByTarget, trackers_in
from sotlab.evaluation.exchange.salvaging import protocol_of, salvage
from sotlab.evaluation.protocols import Protocol
from sotlab.report.paper.material import TRAINED_ON, Result
from sotlab.tasks.stored_runs import is_run

_PROTOCOL_IN_NAME = re.compile(r"(?<=.)[-_ .](ope|tre|sre)$", re.IGNORECASE)


class _Source(NamedTuple):
    tracker: str
    folder: Path
    results: ByTarget
    protocol: Protocol


def read_published(
    places: list[Path], benchmark: Benchmark, protocols: list[Protocol]
) -> tuple[list[Result], list[str]]:
    """With a sentence on each folder or file that could not be used."""
    faults: list[str] = []
    sources = [source for place in dict.fromkeys(places) for source in _sources_at(place, faults)]
    results = []
    for source in progress("Reading results", _one_each(sources, protocols), unit="tracker"):
        tracker, folder, found, protocol = source
        evaluation, problems = salvage(found, benchmark, protocol)
        # A page is passed on, so it names no more of a path than it must.
        faults += [problem.replace(f"{folder.parent}{os.sep}", "") for problem in problems]
        name = f"{tracker} (published)"
        if evaluation is None:
            faults.append(f"{name} has none of these targets under {protocol.upper()}.")
            continue
        facts = {TRAINED_ON: "unknown", "Folder": folder.name, "Made by": "outside results"}
        results.append(Result(tracker, Entry(name, evaluation, evaluation.fps, facts)))
    return results, faults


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
    """Several, where a folder holds many trackers' files, as OTB's own archives do."""
    boxes = folder / "boxes" if is_run(folder) and (folder / "boxes").is_dir() else folder
    trackers = trackers_in(boxes, members("otb100"))
    own_name = _PROTOCOL_IN_NAME.sub("", folder.name)
    for spelt, results in trackers.items():
        name = spelt if spelt and len(trackers) > 1 else own_name
        yield _Source(name, folder, results, protocol_of(results))


def _one_each(sources: list[_Source], protocols: list[Protocol]) -> list[_Source]:
    """Of each tracker under each protocol. As in OTB's toolkit, TRE's first run can be OPE."""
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
    return [source for source in chosen.values() if source.protocol in protocols]
