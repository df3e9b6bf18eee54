"""Finds trackers' results in the trees of folders that toolkits leave."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from sotlab.core.datasets import Benchmark
from sotlab.core.run_files import RecordFile
from sotlab.core.spelling import squeezed
from sotlab.evaluation.exchange.matching import rivals_in
from sotlab.evaluation.protocols import ChosenBenchmark

_DEPTH = 3
_REPETITION = re.compile(r"_\d{3}$")
_SUFFIX = "_tracking_result"  # LaSOT's toolkit wants it after each tracker's name.
# These sets have the same names for other frames, so a folder of one never serves another.
_NAMESAKES = {"uav123", "uav12310fps", "uav20l", "nfs", "nfs240"}
_EXPERIMENTS = {
    "ope": ("unsupervised", "longterm", "baseline", "resultsope"),
    "tre": ("resultstre",),
    "sre": ("resultssre",),
    "multistart": ("baseline",),
    "reset": ("baseline",),
}
"""The folders in which VOT's and OTB's toolkits keep each protocol's results, by preference."""


class Source(NamedTuple):
    """One tracker's results on one benchmark."""

    name: str
    folders: list[Path]
    """One for each repetition."""
    in_file_names: str | None = None
    """The tracker's name in its files, if they lie among those of others."""


def folder_names(benchmark: Benchmark) -> set[str]:
    """Return the squeezed names by which a folder of results may call a benchmark."""
    return {squeezed(benchmark.name), squeezed(benchmark.label.partition(" (")[0])}


def find_sources(
    place: Path, chosen: ChosenBenchmark, key: str = "", others: Collection[str] = ()
) -> list[Source]:
    """Find the trackers at or under a place, which has a folder for each or for each benchmark.

    `key` is the user's name for the benchmark, and `others` are the folder names of the
    benchmarks that are scored with it.
    """
    benchmark, protocol = chosen
    own = [*{squeezed(key)} - {""}, *sorted(folder_names(benchmark))]
    foreign, signposts = set(others) - set(own), [*own, *_EXPERIMENTS[protocol]]
    around = {squeezed(part) for part in place.parts[-2:]}
    if around & foreign and not around & {*own}:
        return []
    # Benchmarks share a few names, so that a stray match says nothing among several.
    fewest = len(benchmark.targets) // 2 + 1 if others else 1
    top = place.parent.name if others and squeezed(place.name) in own else place.name
    top = top.removesuffix(_SUFFIX) if others else top

    def walk(folder: Path, trail: tuple[str, ...], depth: int) -> Iterator[Source]:
        rivals = [name for name, count in rivals_in(folder, benchmark).items() if count >= fewest]
        for rival in rivals:
            yield Source(rival or "/".join(trail) or top, [folder], rival or None)
        inner = {} if rivals or not depth else _folders_in(folder)
        if signpost := next((inner[name] for name in signposts if name in inner), None):
            yield from walk(signpost, trail, depth - 1)
            return
        for one in (one for name, one in inner.items() if name not in foreign | _NAMESAKES):
            word = _REPETITION.sub("", one.name).removesuffix(_SUFFIX)
            yield from walk(one, trail if word == "default" else (*trail, word), depth - 1)

    return _with_repetitions_joined(list(walk(place, (), _DEPTH)))


def _folders_in(folder: Path) -> dict[str, Path]:
    """List the folders by their squeezed names, or by their own where two would be alike."""
    found: dict[str, Path] = {}
    for one in sorted(folder.iterdir()):
        if one.is_dir() and one.name[0] != "." and not (one / RecordFile.RUN).exists():
            found[f"{one.name}/" if squeezed(one.name) in found else squeezed(one.name)] = one
    return found


def _with_repetitions_joined(sources: list[Source]) -> list[Source]:
    joined: dict[tuple[str, Path], Source] = {}
    for source in sources:
        (folder,) = source.folders
        unnumbered = Path(*(_REPETITION.sub("_", part) for part in folder.parts))
        joined.setdefault((source.name, unnumbered), source._replace(folders=[])).folders.append(
            folder
        )
    return list(joined.values())
