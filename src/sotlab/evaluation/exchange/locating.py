"""Finds trackers' results in the trees of folders that toolkits leave."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from sotlab.core.datasets import Benchmark
from sotlab.core.run_files import RecordFile
from sotlab.core.spelling import squeezed
from sotlab.evaluation.exchange.matching import rivals_in
from sotlab.evaluation.protocols import ChosenBenchmark

_DEPTH = 3
_NUMBERED = re.compile(r"(.*_)(\d{3})")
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
    top = place.parent.name if others and squeezed(place.name) in own else place.name
    top = top.removesuffix(_SUFFIX) if others else top
    found: dict[tuple[str, tuple[str, ...]], Source] = {}

    def walk(folder: Path, trail: tuple[str, ...], is_own: bool) -> None:
        """`trail` has the folders' names on the way, with repetitions under one name."""
        # Benchmarks share a few names, so a stray match says nothing outside their own folders.
        fewest = 1 if is_own or not others else len(benchmark.targets) // 2 + 1
        rivals = [name for name, count in rivals_in(folder, benchmark).items() if count >= fewest]
        words = (one.removesuffix("_").removesuffix(_SUFFIX) for one in trail)
        path = "/".join(one for one in words if one not in ("", "default"))
        for rival in rivals:
            source = Source(rival or path or top, [], rival or None)
            found.setdefault((rival, trail), source).folders.append(folder)
        inner = {} if rivals or len(trail) == _DEPTH else _folders_in(folder)
        if signpost := next((name for name in signposts if name in inner), None):
            walk(inner[signpost], (*trail, ""), is_own or signpost in own)
            return
        repetitions = _repetitions(inner.values())
        for one in (one for name, one in inner.items() if name not in foreign | _NAMESAKES):
            walk(one, (*trail, repetitions.get(one, one.name)), is_own)

    walk(place, (), is_own=bool(around & {*own}))
    return list(found.values())


def _folders_in(folder: Path) -> dict[str, Path]:
    """List the folders by their squeezed names, or by their own where two would be alike."""
    found: dict[str, Path] = {}
    for one in sorted(folder.iterdir()):
        if one.is_dir() and one.name[0] != "." and not (one / RecordFile.RUN).exists():
            found[f"{one.name}/" if squeezed(one.name) in found else squeezed(one.name)] = one
    return found


def _repetitions(folders: Iterable[Path]) -> dict[Path, str]:
    """Give run_000 and run_001 the name run_. OSTrack_256 and OSTrack_384 are no such series."""
    series: dict[str, dict[int, Path]] = defaultdict(dict)
    for folder in folders:
        if match := _NUMBERED.fullmatch(folder.name):
            series[match[1]][int(match[2])] = folder
    return {
        folder: name
        for name, own in series.items()
        if min(own) <= 1 and max(own) <= 2 * len(own)  # A failed repetition may have been removed.
        for folder in own.values()
    }
