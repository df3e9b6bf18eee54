"""Reads the sequences of the VOT challenges (Kristan et al.), as vot-toolkit downloads them."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import PositiveInt

from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.files import read_text
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import frames_folder
from sotlab.core.region_files import read_regions
from sotlab.core.sequence import Sequence
from sotlab.core.settings import checked
from sotlab.datasets.folders import child, children, existing_folder, find_marked
from sotlab.datasets.labels import frames_in, ground_truth_of, join, read_fields, read_flags
from sotlab.datasets.selection import Targets, by_name, keep_listed, select_targets
from sotlab.datasets.target_tables import target_table


@checked
def read_vot_benchmark(
    root: str | Path,
    label: str,
    videos: PositiveInt | None,
    eao_lengths: tuple[PositiveInt, PositiveInt],
    table: str | None = None,
    targets: Targets = None,
    findings: Findings = STRICT,
) -> Benchmark:
    """`videos` is the number that the challenge has, and `table` has their names if known."""
    folder = existing_folder(root, "benchmark.root")
    folder = inner if (inner := child(folder, "sequences")).is_dir() else folder
    found = by_name(find_marked(folder, {"groundtruth.txt", "color"}.__contains__, 1), findings)
    found = keep_listed(found, child(folder, "list.txt"), findings)
    require(
        bool(found),
        f"benchmark.root={folder} has no VOT sequence. It must hold <video>/groundtruth.txt.",
    )
    require(
        eao_lengths[0] <= eao_lengths[1] <= 10**5,
        f"benchmark.eao_lengths={list(eao_lengths)} is no range of run lengths. Give [least,most].",
    )
    known = target_table(table) if table else {name.lower() for name in found}
    if strangers := [name for name in found if name.lower() not in known]:
        raise SotlabError(
            f"benchmark.root={folder} has {listing(strangers, 3)}, which {label} lacks. Name that "
            "year's sequences, or choose another year or benchmark=vot."
        )
    sequences = []
    for name in select_targets(targets, list(found), folder):
        with findings.noting():
            sequences.append(_read_sequence(found[name], findings))
    label += "" if len(sequences) == videos else f" ({len(sequences)} of {videos or len(found)})"
    return Benchmark("vot", label, sequences, Rules.VOT, False, tuple(found), eao_lengths)


def _read_sequence(video: Path, findings: Findings) -> Sequence:
    ground_truth, folder = ground_truth_of(video), frames_folder(video)
    regions, boxes = read_regions(ground_truth)
    sequence = join(video.name, folder, frames_in(folder), boxes, ground_truth, findings)
    if len(sequence) != len(regions):
        return sequence  # A check has noted the defect.
    tags = (one for one in children(video).values() if one.suffix.lower() in (".tag", ".label"))
    return replace(
        sequence,
        regions=regions,
        attributes=tuple(one.stem for one in tags if "1" in read_fields(one)),
        anchors=_anchors(child(video, "anchor.value"), len(boxes), findings),
        frame_size=_frame_size(video, sequence),
    )


def _anchors(path: Path, frames: int, findings: Findings) -> tuple[tuple[int, int], ...]:
    """A run starts at each frame whose value is not 0, and goes forwards if that is positive."""
    directions = read_flags(path, frames, findings) if path.is_file() else None
    if directions is None:
        return ()
    return tuple(
        (int(at), frames - 1 if directions[at] > 0 else 0) for at in np.flatnonzero(directions)
    )


def _frame_size(video: Path, sequence: Sequence) -> tuple[int, int] | None:
    """VOT cuts regions to the frame, so scores need its size even without the images."""
    path = child(video, "sequence")
    text = read_text(path) if path.is_file() else ""
    stated = dict(re.findall(r"^(width|height) *[=:] *(\d{1,5})\s*$", text, re.MULTILINE))
    if len(stated) == 2:
        return int(stated["width"]), int(stated["height"])
    if not sequence.has_frames:
        return None
    height, width, _ = sequence.frame(0).shape
    return width, height
