"""A user's own videos: a folder of frames and a groundtruth.txt for each."""

import re
from pathlib import Path

import numpy as np

from sotlab.core.box_files import read_boxes
from sotlab.core.datasets import Benchmark, Rules, TrainingVideos
from sotlab.core.errors import require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frames import IMAGE_SUFFIXES
from sotlab.core.sequence import Sequence
from sotlab.core.settings import checked
from sotlab.datasets.folders import child, children, existing_folder, find_marked
from sotlab.datasets.labels import frames_in, join
from sotlab.datasets.selection import Targets, select_targets
from sotlab.datasets.tracks import HeldOutShare, holding_out, with_given_split

_LAYOUT = "<video>/0001.jpg and <video>/groundtruth.txt"
_DEEPEST_VIDEO = 4
_GROUND_TRUTH = re.compile(r"groundtruth(?:[-_.](.+))?\.(?:txt|csv)", re.IGNORECASE)


@checked
def read_plain_videos(
    root: str | Path, held_out: HeldOutShare = 0.2, findings: Findings = STRICT
) -> TrainingVideos:
    """Folders named train and val, if there are both, decide what is held out."""
    folder = existing_folder(root, "data.root")
    splits = [child(folder, "train"), child(folder, "val")]
    if all(split.is_dir() and not any(map(_marks_video, children(split))) for split in splits):
        train, val = (_read(_find(split, "data.root", findings), findings) for split in splits)
        return with_given_split(train, val, folder, findings)
    tracks = _read(_find(folder, "data.root", findings), findings)
    return holding_out(tracks, held_out, folder, findings)


@checked
def read_plain_benchmark(
    root: str | Path, targets: Targets = None, findings: Findings = STRICT
) -> Benchmark:
    folder = existing_folder(root, "benchmark.root")
    files = _find(folder, "benchmark.root", findings)
    names = select_targets(targets, list(files), folder)
    sequences = _read({name: files[name] for name in names}, findings)
    label = f"{folder.resolve().name} ({len(sequences)} of {len(files)})"
    return Benchmark("custom", label, sequences, Rules.PLAIN)


def _marks_video(name: str) -> bool:
    return name == "img" or name.endswith(IMAGE_SUFFIXES) or bool(_GROUND_TRUTH.fullmatch(name))


def _find(root: Path, setting: str, findings: Findings) -> dict[str, Path]:
    """Each target's ground truth, by its name. The root may itself be the one video."""
    is_video = any(map(_GROUND_TRUTH.fullmatch, children(root)))
    videos = [root.resolve()] if is_video else find_marked(root, _marks_video, _DEEPEST_VIDEO)
    require(bool(videos), f"{setting}: {root} has no video. It must hold {_LAYOUT}.")
    files: dict[str, Path] = {}
    for video in videos:
        matches = [_GROUND_TRUTH.fullmatch(path.name) for path in children(video).values()]
        if not any(matches):
            findings.defect(f"{video} has no groundtruth.txt. Add it, or remove the folder.")
        for match in filter(None, matches):
            path, target = video / match[0], match[1]
            parts = (video.name,) if is_video else video.relative_to(root).parts
            name = "-".join(filter(None, (*parts, target)))
            if target and target.lower().startswith("rect"):
                findings.defect(
                    f"{path} is in OTB's layout, which counts pixels from 1. Use benchmark=otb, or "
                    "name the file groundtruth.txt if it counts from 0."
                )
            if files.setdefault(name, path) != path:
                findings.defect(f"{files[name]} and {path} are both {name}. Keep one.")
    return files


def _read(files: dict[str, Path], findings: Findings) -> list[Sequence]:
    sequences = []
    for name, ground_truth in files.items():
        with findings.noting():
            inner = child(ground_truth.parent, "img")
            folder = inner if inner.is_dir() else ground_truth.parent
            boxes = read_boxes(ground_truth, origin=0, findings=findings)
            if 0 < np.nanmax(boxes, initial=0) <= 1:
                findings.defect(f"{ground_truth} holds fractions of the frame. Convert to pixels.")
            sequences.append(join(name, folder, frames_in(folder), boxes, ground_truth, findings))
    return sequences
