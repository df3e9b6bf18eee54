"""Reads any benchmark that is described by a table of targets, a layout of files and rules."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from sotlab.core.box_files import read_boxes
from sotlab.core.boxes import has_area
from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.errors import SotlabError, counted, listing, require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import frames_folder
from sotlab.core.progress import console, progress
from sotlab.core.sequence import Sequence
from sotlab.core.settings import checked
from sotlab.datasets.folders import child, children, existing_folder, find_by_pattern
from sotlab.datasets.labels import frames_in, join, mask_flagged
from sotlab.datasets.nfs import fit_to_frames, read_nfs_boxes
from sotlab.datasets.selection import Targets, listed_names, select_targets
from sotlab.datasets.target_tables import TargetRow, target_table

Pattern = Annotated[str, Field(pattern=r"\{name\}")]


class Layout(BaseModel, extra="forbid"):
    """Where a copy keeps its files. {name} is the target's name, and * is any text."""

    boxes: Pattern
    frames: Pattern | None = None
    """The folder of a video, whose frames may lie in its img or the like."""
    absent: list[str] = []
    """Files with 1 for each frame that does not show the target, from the folder of `boxes`."""


class _Files(NamedTuple):
    row: TargetRow
    boxes: Path
    frames: Path
    absent: list[str]


@checked
def read_tabled_benchmark(
    root: str | Path,
    label: str,
    table: str,
    rules: Rules,
    layouts: Annotated[list[Layout], Field(min_length=1)],
    targets: Targets = None,
    target_list: str | None = None,
    row_format: Literal["boxes", "nfs"] = "boxes",
    findings: Findings = STRICT,
) -> Benchmark:
    """Read the table's targets under `root`, and label them with how much of it they are.

    A file `target_list` in the root chooses the targets instead, if there is one.
    """
    folder, known = existing_folder(root, "benchmark.root"), target_table(table)
    found = _find(folder, layouts, known, findings)
    listed = child(folder, target_list) if target_list else None
    wanted = listed_names(listed) if listed and listed.is_file() else known.keys()
    chosen = {one.row.target: one for key, one in found.items() if key in wanted}
    if not chosen and not target_list:  # Other videos may be laid out as the benchmark's are.
        chosen = {one.row.target: one for one in _find(folder, layouts[:1], {}, findings).values()}
    if not chosen:
        raise _nothing_found(folder, label, layouts, known)

    sequences, names = [], select_targets(targets, list(chosen), f"{label} in {folder}")
    for name in progress(f"Reading {label}", names, unit="target"):
        with findings.noting():
            sequences.append(_read_target(chosen[name], rules, row_format, findings))
    others = {key: one.row for key, one in found.items()} | known
    unread = tuple(one.target for one in others.values() if one.target not in names)
    if not {name.lower() for name in names} <= known.keys():
        kind = f"videos of {target_list}" if target_list else "custom videos"
        return Benchmark("custom", f"{kind} ({len(names)})", sequences, rules, unread=unread)
    label += "" if len(names) == len(known) else f" ({len(names)} of {len(known)})"
    label += ", altered" * _has_other_lengths(sequences, known)
    return Benchmark(Path(table).stem, label, sequences, rules, unread=unread)


def _find(
    root: Path, layouts: list[Layout], known: dict[str, TargetRow], findings: Findings
) -> dict[str, _Files]:
    """Find each target's files by its lower-case name, in the first layout that has its boxes."""
    found: dict[str, _Files] = {}
    unlabelled: dict[str, _Files] = {}
    for layout in layouts:
        videos = _by_name(find_by_pattern(root, layout.frames) if layout.frames else ())
        own: dict[str, _Files] = {}
        for name, path in find_by_pattern(root, layout.boxes):
            row = known.get(name.lower(), TargetRow(target=name))
            video = row.video or name
            usual = root / layout.frames.replace("{name}", video) if layout.frames else path
            files = _Files(row, path, videos.get(video.lower(), usual), layout.absent)
            if (first := own.setdefault(name.lower(), files).boxes) != path:
                findings.defect(f"{first} and {path} are both {name}. Keep one.")
        found = own | found
        # A video that has lost its boxes is reported when it is read, and not left out.
        for key in videos.keys() & known.keys() - unlabelled.keys():
            boxes = layout.boxes.replace("{name}", videos[key].name)
            unlabelled[key] = _Files(known[key], root / boxes, videos[key], layout.absent)
    return dict(sorted((unlabelled | found).items())) if found else {}


def _by_name(videos: Iterable[tuple[str, Path]]) -> dict[str, Path]:
    return {name.lower(): path for name, path in videos if path.is_dir()}


def _read_target(files: _Files, rules: Rules, row_format: str, findings: Findings) -> Sequence:
    row, path = files.row, files.boxes
    require(path.is_file(), f"{path} is missing. Restore it, or remove {files.frames}.")
    folder = frames_folder(files.frames) if files.frames.is_dir() else files.frames
    frames = frames_in(folder)
    numbers = range(row.first_image or 1, (row.first_image or 1) + (row.frames or 0))
    if row_format == "nfs":
        boxes = read_nfs_boxes(path, findings)
        boxes = fit_to_frames(boxes, len(frames) or len(numbers))
    else:
        # A folder with no more than the target's frames has been cut out of the video already.
        if len(frames) > len(numbers) > 0 and all(number in frames for number in numbers):
            frames = {number: frames[number] for number in numbers}
        boxes = read_boxes(path, rules.origin, findings, frames or numbers)
    for pattern in files.absent:
        *inner, name = pattern.replace("{name}", path.stem).split("/")
        mask_flagged(boxes, path.parent.joinpath(*inner), name, findings)
    if rules is Rules.LASOT and not files.absent:
        boxes[~has_area(boxes)] = np.nan
    sequence = join(row.target, folder, frames, boxes, path, findings)
    if not frames:
        sequence = replace(sequence, frame_numbers=np.arange(len(boxes)) + numbers.start)
    return replace(sequence, attributes=tuple(row.attributes.split()))


def _has_other_lengths(sequences: list[Sequence], known: dict[str, TargetRow]) -> bool:
    altered = [
        f"{one.name} has {counted(len(one), 'frame')} and not {usual:,}"
        for one in sequences
        if (usual := known[one.name.lower()].frames) and usual != len(one)
    ]
    if altered:
        console.notice(f"These are not the benchmark's own labels: {listing(altered, 3)}.")
    return bool(altered)


def _nothing_found(
    root: Path, label: str, layouts: list[Layout], known: dict[str, TargetRow]
) -> SotlabError:
    def has_targets(folder: Path) -> bool:
        found = (name for one in layouts for name, _ in find_by_pattern(folder, one.boxes))
        return any(name.lower() in known for name in found)

    better = next(filter(has_targets, children(root).values()), None)
    example = layouts[0].boxes.replace("{name}", next((one.target for one in known.values()), ""))
    remedy = f"Try benchmark.root={better}" if better else f"It must hold files such as {example}."
    return SotlabError(f"benchmark.root={root} has no target of {label}. {remedy}")
