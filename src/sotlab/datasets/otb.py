"""OTB (Wu, Lim and Yang, 2013 and 2015), in the layout of its archives."""

import csv
import re
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path

import numpy as np

from sotlab.core.box_files import read_boxes
from sotlab.core.boxes import Floats
from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, require, suggest
from sotlab.core.frames import numbered_files
from sotlab.core.sequence import Sequence
from sotlab.datasets.folders import children, existing_folder

_LAYOUT = "<Video>/img/0001.jpg and <Video>/groundtruth_rect.txt"
_GROUND_TRUTH = re.compile(r"groundtruth_rect(?:\.(\d+))?\.txt")


@dataclass(frozen=True)
class KnownTarget:
    name: str
    images: range
    attributes: tuple[str, ...]


def read_otb(root: str | Path, targets: list[str] | str | None = None) -> Benchmark:
    """The targets found under `root`, labelled with how much of OTB-100 they are."""
    sequences = read_otb_layout(root, targets)
    known = sum(_key(sequence.name) in known_targets() for sequence in sequences)
    others = len(sequences) - known
    if not known:
        return Benchmark("custom", f"custom videos ({others}, none of the benchmark's)", sequences)
    if others:
        label = f"custom videos ({others}) mixed with {known} of OTB's 100"
        return Benchmark("custom", label, sequences)
    return Benchmark("otb", f"OTB ({known} of 100)", sequences)


def read_otb_layout(root: str | Path, targets: list[str] | str | None = None) -> list[Sequence]:
    folder = existing_folder(root, "benchmark.root")
    files = _find_ground_truth(folder)
    if not files:
        inner = next(folder.glob("*/*/groundtruth_rect*.txt"), None)
        better = folder.parent if (folder / "img").is_dir() else inner and inner.parents[1]
        remedy = f"Try benchmark.root={better}" if better else f"It must hold {_LAYOUT}."
        raise SotlabError(f"benchmark.root={folder} has no video in the OTB layout. {remedy}")
    names = list(files) if targets is None else _select(targets, list(files), folder)
    return [_read_target(name, files[name]) for name in names]


@cache
def known_targets() -> dict[str, KnownTarget]:
    table = resources.files(__package__).joinpath("otb_targets.csv").read_text(encoding="utf-8")
    return {
        _key(row["target"]): KnownTarget(
            row["target"],
            range(int(row["first_image"]), int(row["last_image"]) + 1),
            tuple(row["attributes"].split()),
        )
        for row in csv.DictReader(table.splitlines())
    }


def _key(name: str) -> str:
    """The same for Jogging-1, Jogging.1 and jogging_1."""
    key = re.sub(r"[._](\d+)$", r"-\1", name.lower())
    return "human4-2" if key == "human4" else key


def _find_ground_truth(root: Path) -> dict[str, Path]:
    """Each target's file, by the benchmark's spelling of its name."""
    files: dict[str, Path] = {}
    for video in filter(Path.is_dir, children(root).values()):
        entries = children(video)
        matches = [match for match in map(_GROUND_TRUTH.fullmatch, entries) if match]
        require(
            bool(matches) or "img" not in entries or (root / "img").is_dir(),
            f"{video} has frames but no groundtruth_rect.txt. Restore it, or remove the folder.",
        )
        for match in matches:
            path = entries[match[0]]
            name = f"{video.name}-{match[1]}" if match[1] else video.name
            if _key(name) == "human4-1":  # The benchmark ships this file empty.
                continue
            if known := known_targets().get(_key(name)):
                name = known.name
            require(name not in files, f"{files.get(name)} and {path} are both {name}. Keep one.")
            files[name] = path
    return dict(sorted(files.items()))


def _select(targets: list[str] | str, found: list[str], root: Path) -> list[str]:
    wanted = [str(target) for target in (np.atleast_1d(targets))]
    require(bool(wanted), "benchmark.targets is empty. Name a target, or leave the setting out.")
    found_keys = {_key(name) for name in found}
    for target in wanted:
        if _key(target) not in found_keys:
            raise SotlabError(
                f"benchmark.targets: {root} has no target {target}. {suggest(target, found)}"
            )
    wanted_keys = set(map(_key, wanted))
    return [name for name in found if _key(name) in wanted_keys]


def _read_target(name: str, ground_truth: Path) -> Sequence:
    video = ground_truth.parent
    folder = children(video).get("img", video / "img")
    require(folder.is_dir(), f"{folder} is missing. The OTB layout is {_LAYOUT}.")
    frames, boxes = numbered_files(folder), read_boxes(ground_truth)
    known = known_targets().get(_key(name))
    if known:
        frames, boxes = _scored_part(known, frames, boxes)
    expected = f" {name} is images {known.images[0]} to {known.images[-1]}." if known else ""
    require(
        0 < len(frames) == len(boxes) == len(known.images if known else frames),
        f"{video} has {len(frames)} frames and {len(boxes)} rows in {ground_truth.name}.{expected} "
        "Each frame needs one row: restore what is missing.",
    )
    files, numbers = np.array(list(frames.values())), np.array(list(frames))
    return Sequence(name, folder, files, numbers, boxes, known.attributes if known else ())


def _scored_part(
    known: KnownTarget, frames: dict[int, str], boxes: Floats
) -> tuple[dict[int, str], Floats]:
    """Some videos come with more images than are scored, and Tiger1 with more rows too."""
    if len(boxes) == known.images[-1]:
        boxes = boxes[-len(known.images) :]
    if all(number in frames for number in known.images):
        frames = {number: frames[number] for number in known.images}
    elif len(frames) == len(known.images):
        # A copy may be renumbered, but a gap means that surplus images stand in for lost ones.
        lost = sorted(set(range(min(frames), max(frames))) - set(frames))
        require(not lost, f"{known.name} lacks images {lost[:5]}. Restore them.")
    return frames, boxes
