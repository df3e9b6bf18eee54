"""OTB (Wu, Lim and Yang, 2013 and 2015), in the layout of its archives."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sotlab.core.box_files import read_boxes
from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.sequence import Sequence
from sotlab.core.settings import checked
from sotlab.core.spelling import name_key, words
from sotlab.datasets.folders import child, children, existing_folder
from sotlab.datasets.labels import frames_in, join
from sotlab.datasets.otb_table import SET_LABELS, KnownTarget, SetName, known_targets, members
from sotlab.datasets.selection import Targets, select_targets

_LAYOUT = "<Video>/img/0001.jpg and <Video>/groundtruth_rect.txt"
_GROUND_TRUTH = re.compile(r"groundtruth_rect(?:\.(\d+))?\.txt")


def read_otb(root: str | Path, targets: Targets = None, findings: Findings = STRICT) -> Benchmark:
    """The targets found under `root`, labelled with how much of OTB-100 they are."""
    sequences = read_otb_layout(root, targets, findings)
    known = sum(_known(sequence.name) is not None for sequence in sequences)
    others = len(sequences) - known
    if not known:
        return Benchmark("custom", f"custom videos ({others}, none of the benchmark's)", sequences)
    if others:
        label = f"custom videos ({others}) mixed with {known} of OTB's 100"
        return Benchmark("custom", label, sequences)
    return Benchmark("otb", f"OTB ({known} of 100)", sequences)


@checked
def read_otb_set(
    root: str | Path, subset: SetName, targets: Targets = None, findings: Findings = STRICT
) -> Benchmark:
    """A named set. Each of its targets must be there, unless `targets` narrows it."""
    folder, whole = existing_folder(root, "benchmark.root"), members(subset)
    files = _find_ground_truth(folder, findings, for_set=True)
    names = select_targets(targets, whole, f"benchmark={subset}")
    if missing := [name for name in names if name not in files]:
        findings.defect(
            f"benchmark.root={folder} lacks {len(missing)} of the {len(names)} targets of "
            f"{subset}: {listing(missing)}. Add them, or score what is there with benchmark=otb."
        )
    sequences = _read_targets({name: files[name] for name in names if name in files}, findings)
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
    return Benchmark("otb", label, sequences)


def read_otb_layout(
    root: str | Path, targets: Targets = None, findings: Findings = STRICT
) -> list[Sequence]:
    folder = existing_folder(root, "benchmark.root")
    files = _find_ground_truth(folder, findings, for_set=False)
    names = select_targets(targets, list(files), folder)
    return _read_targets({name: files[name] for name in names}, findings)


def _find_ground_truth(root: Path, findings: Findings, for_set: bool) -> dict[str, Path]:
    """Each target's file, by the benchmark's spelling of its name."""
    files: dict[str, Path] = {}
    for video in filter(Path.is_dir, children(root).values()):
        entries = children(video)
        matches = [match for match in map(_GROUND_TRUTH.fullmatch, entries) if match]
        if not matches and "img" in entries and not for_set and not (root / "img").is_dir():
            findings.defect(
                f"{video} has frames but no groundtruth_rect.txt. Restore it, or remove the folder."
            )
        for match in matches:
            path = entries[match[0]]
            name = f"{video.name}-{match[1]}" if match[1] else video.name
            if name.lower() == "human4-1":  # The benchmark ships this file empty.
                continue
            if known := _known(name):
                name = known.name
            if files.setdefault(name, path) != path:
                findings.defect(f"{files[name]} and {path} are both {name}. Keep one.")
    if not files:
        inner = next(root.glob("*/*/groundtruth_rect*.txt"), None)
        better = root.parent if (root / "img").is_dir() else inner and inner.parents[1]
        remedy = f"Try benchmark.root={better}" if better else f"It must hold {_LAYOUT}."
        raise SotlabError(f"benchmark.root={root} has no video in the OTB layout. {remedy}")
    return dict(sorted(files.items()))


def _known(name: str) -> KnownTarget | None:
    """A folder Dog_1 is the user's own video, not OTB's Dog1, whereas jogging_1 is Jogging-1."""
    known = known_targets().get(name_key(name))
    return known if known and len(words(name)) <= len(words(known.name)) else None


def _read_targets(files: dict[str, Path], findings: Findings) -> list[Sequence]:
    sequences = []
    for name, ground_truth in files.items():
        with findings.noting():
            sequences.append(_read_target(name, ground_truth, findings))
    return sequences


def _read_target(name: str, ground_truth: Path, findings: Findings) -> Sequence:
    folder = child(ground_truth.parent, "img")
    frames, boxes = frames_in(folder), read_boxes(ground_truth, findings=findings)
    known = _known(name)
    if known is None:
        return join(name, folder, frames, boxes, ground_truth, findings)
    # Some videos come with more images than are scored, and Tiger1 with more rows too.
    images = known.images
    if len(boxes) == images[-1]:
        boxes = boxes[-len(images) :]
    frames = _scored_frames(known, frames)
    sequence = join(name, folder, frames, boxes, ground_truth, findings)
    if len(sequence) != len(images):
        findings.defect(
            f"{ground_truth.parent} has {len(frames)} frames and {len(boxes)} rows, but {name} is "
            f"images {images[0]} to {images[-1]}. Restore what is missing."
        )
        return sequence
    return replace(
        sequence,
        frame_numbers=np.array(images),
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
