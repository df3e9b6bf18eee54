"""Reads a user's own videos: a folder of frames with its labels for each."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sotlab.core.box_files import read_boxes
from sotlab.core.datasets import Benchmark, Rules, TrainingVideos
from sotlab.core.errors import require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import IMAGE_SUFFIXES, frames_folder
from sotlab.core.sequence import Sequence
from sotlab.core.settings import configured
from sotlab.datasets.folders import child, children, existing_folder, is_output, visible
from sotlab.datasets.labels import frames_in, join
from sotlab.datasets.multi_object import labels_file, read_tracks
from sotlab.datasets.selection import Targets, select_targets
from sotlab.datasets.tracks import HeldOutShare, hold_out, with_given_split

_LAYOUT = "<video>/0001.jpg and <video>/groundtruth.txt"
_DEEPEST_VIDEO = 4
_GROUND_TRUTH = re.compile(r"groundtruth(?:[-_.](.+))?\.(?:txt|csv)", re.IGNORECASE)


@configured("data/plain")
def read_plain_videos(
    root: str | Path, held_out: HeldOutShare, findings: Findings = STRICT
) -> TrainingVideos:
    """Read training videos. Folders train and val, if there are both, decide what is held out."""
    folder = existing_folder(root, "data.root")
    splits = [child(folder, "train"), child(folder, "val")]
    if all(split.is_dir() and not any(map(_marks_video, children(split))) for split in splits):
        train, val = (_read_tracks(split, findings) for split in splits)
        return with_given_split(train, val, folder, findings)
    return hold_out(_read_tracks(folder, findings), held_out, folder, findings)


@configured("benchmark/plain")
def read_plain_benchmark(
    root: str | Path, targets: Targets, findings: Findings = STRICT
) -> Benchmark:
    folder = existing_folder(root, "benchmark.root")
    files = _find(folder, "benchmark.root", findings)
    names = select_targets(targets, list(files), folder)
    sequences = _read({name: files[name] for name in names}, findings)
    label = f"{folder.resolve().name} ({len(sequences)} of {len(files)})"
    return Benchmark("custom", label, sequences, Rules.PLAIN, unread=tuple(files))


def _marks_video(name: str) -> bool:
    return name == "img" or name.endswith(IMAGE_SUFFIXES) or bool(_GROUND_TRUTH.fullmatch(name))


def _is_labelled(folder: Path) -> bool:
    return any(map(_GROUND_TRUTH.fullmatch, children(folder)))


def _videos_at(folder: Path, depth: int) -> list[Path]:
    """Find the videos. A labelling tool's export is one, unless it lies above labelled videos."""
    is_root = depth == _DEEPEST_VIDEO
    if _is_labelled(folder) or (not is_root and any(map(_marks_video, children(folder)))):
        return [folder]
    names = sorted(filter(visible, os.listdir(folder))) if depth else []
    inner = filter(Path.is_dir, (folder / name for name in names))
    below = [video for one in inner for video in _videos_at(one, depth - 1)]
    return [folder] if labels_file(folder) and not any(map(_is_labelled, below)) else below


def _find(root: Path, setting: str, findings: Findings) -> dict[str, Path | Sequence]:
    """Find each target's file, or its track in a file of many. The root may itself be a video."""
    videos = _videos_at(root, _DEEPEST_VIDEO)
    if is_video := videos == [root]:
        videos = [root.resolve()]
    videos = [one for one in videos if _is_labelled(one) or not is_output(one, root)]
    require(bool(videos), f"{setting}: {root} has no video. It must hold {_LAYOUT}.")
    files: dict[str, Path | Sequence] = {}
    for video in videos:
        matches = [_GROUND_TRUTH.fullmatch(path.name) for path in children(video).values()]
        parts = (video.name,) if is_video else video.relative_to(root).parts
        if not any(matches) and (tracks := labels_file(video)):
            with findings.noting():
                for track in read_tracks("-".join(parts), video, tracks):
                    is_new = files.setdefault(track.name, track) is track
                    require(is_new, f"{root} has two targets {track.name}. Rename {video}.")
        elif not any(matches):
            findings.defect(f"{video} has no groundtruth.txt. Add it, or remove the folder.")
        for match in filter(None, matches):
            path, target = video / match[0], match[1]
            name = "-".join(filter(None, (*parts, target)))
            if target and target.lower().startswith("rect"):
                findings.defect(
                    f"{path} is in OTB's layout, which counts pixels from 1. Use benchmark=otb, or "
                    "name the file groundtruth.txt if it counts from 0."
                )
            if files.setdefault(name, path) != path:
                findings.defect(f"{files[name]} and {path} are both {name}. Keep one.")
    return files


def _read(files: dict[str, Path | Sequence], findings: Findings) -> list[Sequence]:
    sequences = []
    for name, ground_truth in files.items():
        if isinstance(ground_truth, Sequence):
            sequences.append(ground_truth)
            continue
        with findings.noting():
            folder = frames_folder(ground_truth.parent)
            frames = frames_in(folder)
            boxes = read_boxes(ground_truth, origin=0, findings=findings, frames=frames)
            sequences.append(join(name, folder, frames, boxes, ground_truth, findings))
    return sequences


def _read_tracks(root: Path, findings: Findings) -> list[Sequence]:
    """Read tracks whose frames follow each other, whatever steps the images' names take."""
    return [
        replace(track, frame_numbers=np.arange(len(track)))
        if np.ptp(track.frame_numbers) >= len(track)
        else track
        for track in _read(_find(root, "data.root", findings), findings)
    ]
