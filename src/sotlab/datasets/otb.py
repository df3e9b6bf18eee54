"""Reads OTB (Wu, Lim and Yang, 2013 and 2015), in the layout of its archives."""

import os
import re
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

import numpy as np

from sotlab.core.box_files import read_boxes
from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import frames_folder
from sotlab.core.progress import console
from sotlab.core.sequence import Sequence
from sotlab.core.settings import checked
from sotlab.core.spelling import name_key, words
from sotlab.datasets.folders import children, existing_folder, visible
from sotlab.datasets.labels import frames_in, join, read_fields
from sotlab.datasets.otb_table import SET_LABELS, KnownTarget, SetName, known_targets, members
from sotlab.datasets.selection import Targets, select_targets

_LAYOUT = "<Video>/img/0001.jpg and <Video>/groundtruth_rect.txt"
_GROUND_TRUTH = re.compile(r"groundtruth_rect(?:\.(\d+))?\.txt")


def read_otb(root: str | Path, targets: Targets = None, findings: Findings = STRICT) -> Benchmark:
    """Read the targets under `root`, and label them with how much of OTB-100 they are."""
    folder = existing_folder(root, "benchmark.root")
    files = _find_ground_truth(folder, findings, for_set=False)
    own_names = {_official(name, files): name for name in files}
    chosen = [own_names[name] for name in select_targets(targets, list(own_names), folder)]
    sequences = _read_targets({name: files[name] for name in chosen}, findings, for_set=False)
    known = sum(bool(sequence.attributes) for sequence in sequences)  # Only OTB's have any.
    others = len(sequences) - known
    if not known:
        label = f"custom videos ({others}, none of the benchmark's)"
    elif others:
        label = f"custom videos ({others}) mixed with {known} of OTB's 100"
    else:
        label = f"OTB ({known} of 100)"
    unread = tuple(name for name in files if name not in chosen)
    return Benchmark("otb" if known and not others else "custom", label, sequences, unread=unread)


@checked
def read_otb_set(
    root: str | Path, subset: SetName, targets: Targets = None, findings: Findings = STRICT
) -> Benchmark:
    """Read a named set. Each of its targets must be there, unless `targets` narrows it."""
    folder, whole = existing_folder(root, "benchmark.root"), members(subset)
    found = _find_ground_truth(folder, findings, for_set=True)
    files = {_official(name, found): path for name, path in found.items()}
    names = select_targets(targets, whole, f"benchmark={subset}")
    if missing := [name for name in names if name not in files]:
        findings.defect(
            f"benchmark.root={folder} lacks {len(missing)} of the {len(names)} targets of "
            f"{subset}: {listing(missing)}. Add them, or score what is there with benchmark=otb."
        )
    chosen = {name: files[name] for name in names if name in files}
    sequences = _read_targets(chosen, findings, for_set=True)
    if subset == "otb2013":
        sequences = [
            replace(one, attributes=known_targets()[name_key(one.name)].attributes_otb2013)
            for one in sequences
        ]
    label = SET_LABELS[subset]
    if subset in ("paper10", "otb15"):
        label += f" ({len(sequences)} of 100)"
    elif len(sequences) < len(whole):
        label += f" ({len(sequences)} of {len(whole)})"
    unread = tuple(name for name in files if name not in chosen)
    return Benchmark("otb", label, sequences, unread=unread)


def _find_ground_truth(root: Path, findings: Findings, for_set: bool) -> dict[str, Path]:
    """Find each target's file, by the name that its folder gives it."""
    files: dict[str, Path] = {}
    folders = (root / name for name in sorted(os.listdir(root)) if visible(name))
    for video in filter(Path.is_dir, folders):
        own = _targets_in(video)
        if not own and "img" in children(video) and not for_set and not (root / "img").is_dir():
            findings.defect(
                f"{video} has frames but no groundtruth_rect.txt. Restore it, or remove the folder."
            )
        for name, path in own.items():
            # A copy may keep Jogging beside Jogging-1 and Jogging-2.
            if not _are_alike(files.setdefault(name, path), path):
                findings.defect(f"{files[name]} and {path} are both {name}. Keep one.")
    if not files:
        inner = next(root.glob("*/*/groundtruth_rect*.txt"), None)
        better = root.parent if (root / "img").is_dir() else inner and inner.parents[1]
        remedy = f"Try benchmark.root={better}" if better else f"It must hold {_LAYOUT}."
        raise SotlabError(f"benchmark.root={root} has no video in the OTB layout. {remedy}")
    return files


def _targets_in(video: Path) -> dict[str, Path]:
    files = _numbered_ground_truth(video)
    named = _one_targets_copy(video, files) or {
        f"{video.name}-{one}" if one else video.name: path for one, path in files.items()
    }
    # The benchmark ships this file empty.
    return {name: path for name, path in named.items() if name.lower() != "human4-1"}


def _numbered_ground_truth(video: Path) -> dict[str, Path]:
    matches = ((_GROUND_TRUTH.fullmatch(name), path) for name, path in children(video).items())
    return {match[1] or "": path for match, path in matches if match}


def _one_targets_copy(video: Path, files: dict[str, Path]) -> dict[str, Path]:
    """Find the one target of a folder such as pysot's Jogging-2, which has Jogging-1's file too."""
    for number in filter(None, files):
        if parts := re.fullmatch(rf"(.+?)([-_. (]*){number}(\)?)", video.name):
            stem, opening, closing = parts.groups()
            siblings = (video.with_name(f"{stem}{opening}{one}{closing}") for one in files if one)
            alike = [
                _are_alike(path, files[one])
                for sibling in siblings
                if sibling != video and sibling.is_dir()
                for one, path in _numbered_ground_truth(sibling).items()
                if one and one in files
            ]
            is_otb = _known(f"{stem}-2") is not None
            if all(alike) and (alike or is_otb or len(files) == 1):
                return {f"{stem}-{number}" if is_otb else video.name: files[number]}
    return {}


def _are_alike(one: Path, other: Path) -> bool:
    return one == other or read_fields(one) == read_fields(other)


def _known(name: str) -> KnownTarget | None:
    """Find OTB's target of this name. jogging_1 is Jogging-1, but Dog_1 is not Dog1."""
    known = known_targets().get(name_key(name))
    return known if known and len(words(name)) <= len(words(known.name)) else None


def _official(name: str, names: Container[str]) -> str:
    """Spell a name as OTB does, unless another folder has that spelling."""
    known = _known(name)
    return known.name if known and known.name not in names else name


def _read_targets(files: dict[str, Path], findings: Findings, for_set: bool) -> list[Sequence]:
    sequences: dict[str, Sequence] = {}
    for name, ground_truth in files.items():
        with findings.noting():
            sequence = _read_target(name, ground_truth, findings, for_set)
            first = sequences.setdefault(sequence.name, sequence)
            require(
                np.array_equal(first.boxes, sequence.boxes, equal_nan=True),
                f"{first.folder} and {sequence.folder} are both {sequence.name}. Keep one.",
            )
    return [sequences[name] for name in sorted(sequences)]


def _read_target(name: str, ground_truth: Path, findings: Findings, for_set: bool) -> Sequence:
    folder, known = frames_folder(ground_truth.parent), _known(name)
    frames = frames_in(folder)
    expected = frames or (known.images if known else ())
    boxes = read_boxes(ground_truth, findings=findings, frames=expected)
    # Some videos come with more images than are scored, and Tiger1 with more rows too.
    if known is None or len(boxes) not in (len(known.images), known.images[-1]):
        # Other data sets have a car2 and a Basketball of their own.
        if known:
            report = findings.defect if for_set else console.notice
            report(
                f"{ground_truth} has {len(boxes)} rows, but OTB's {known.name} is images "
                f"{known.images[0]} to {known.images[-1]}. Restore what is missing, or else it is "
                "a custom video, which only benchmark=otb scores."
            )
        return join(name, folder, frames, boxes, ground_truth, findings)
    frames, boxes = _scored_frames(known, frames), boxes[-len(known.images) :]
    sequence = join(known.name, folder, frames, boxes, ground_truth, findings)
    return replace(
        sequence,
        frame_numbers=np.arange(len(sequence)) + known.images[0],
        attributes=known.attributes,
        no_start=known.no_tre_start,
    )


def _scored_frames(known: KnownTarget, frames: dict[int, str]) -> dict[int, str]:
    if all(number in frames for number in known.images):
        return {number: frames[number] for number in known.images}
    if len(frames) == len(known.images):
        # A copy may be renumbered, but a gap means that surplus images stand in for lost ones.
        first = min(frames)
        lost = [number for number in range(first, first + len(frames)) if number not in frames]
        require(not lost, f"{known.name} lacks images {lost[:5]}. Restore them.")
    return frames
