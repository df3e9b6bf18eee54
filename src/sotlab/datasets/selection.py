"""Chooses among a data set's videos by name."""

from collections.abc import Iterable
from pathlib import Path

from sotlab.core.errors import SotlabError, counted, listing, require, suggest
from sotlab.core.findings import Findings
from sotlab.core.spelling import Names
from sotlab.datasets.labels import read_fields

Targets = list[str | int] | str | int | None


def select_targets(targets: Targets, available: list[str], source: object) -> list[str]:
    """Return the available names that `benchmark.targets` asks for, in any spelling."""
    if targets is None:
        return available
    wanted = list(map(str, targets if isinstance(targets, list) else [targets]))
    require(bool(wanted), "benchmark.targets is empty. Name a target, or leave the setting out.")
    names, chosen = Names(available), set()
    for target in wanted:
        if (name := names.find(target)) is None:
            raise SotlabError(
                f"benchmark.targets: {source} has no target {target}. {suggest(target, available)}"
            )
        chosen.add(name)
    return [name for name in available if name in chosen]


def by_name(videos: Iterable[Path], findings: Findings) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for video in videos:
        if named.setdefault(video.name, video) != video:
            findings.defect(f"{named[video.name]} and {video} have the same name. Rename one.")
    return named


def listed_names(path: Path) -> set[str]:
    """Read the lower-case names in a data set's list of videos."""
    names = {name.lower() for name in read_fields(path)}
    require(bool(names), f"{path} names no video. Restore it, or remove it.")
    return names


def keep_listed(videos: dict[str, Path], path: Path, findings: Findings) -> dict[str, Path]:
    """Keep the videos that a list names, or all of them if the data set came without it."""
    if not path.is_file():
        return videos
    names = listed_names(path)
    if absent := sorted(names - {name.lower() for name in videos}):
        count = counted(len(absent), "video")
        findings.notice(f"{path} lists {count} that cannot be found: {listing(absent)}.")
    return {name: folder for name, folder in videos.items() if name.lower() in names}
