"""ILSVRC VID, in the layout of its archive."""

import os
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from sotlab.core.boxes import has_area
from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import SotlabError, require
from sotlab.core.frames import numbered_files
from sotlab.core.progress import progress
from sotlab.core.sequence import Sequence
from sotlab.datasets.folders import existing_folder, visible

_LAYOUT = (
    "Annotations/VID/{train,val}/.../<video>/000000.xml and "
    "Data/VID/{train,val}/.../<video>/000000.JPEG"
)


def read_vid(root: str | Path) -> TrainingVideos:
    folder = existing_folder(root, "data.root")
    return TrainingVideos(train=_read_split(folder, "train"), val=_read_split(folder, "val"))


def _read_split(root: Path, split: str) -> list[Sequence]:
    annotations, images = root / "Annotations/VID" / split, root / "Data/VID" / split
    for folder in (annotations, images):
        if not folder.is_dir():
            inner = next(root.glob("*/Annotations/VID"), None)
            remedy = f"Try data.root={inner.parents[1]}" if inner else f"It must hold {_LAYOUT}."
            raise SotlabError(
                f"data.root={root} is not in the VID layout: {folder.relative_to(root)} is "
                f"missing. {remedy}"
            )
    tracks = [
        track
        for video in progress(f"Indexing {split}", _find_videos(annotations), unit="video")
        for track in _read_video(annotations / video, images / video, video.as_posix())
    ]
    require(
        bool(tracks),
        f"{annotations} has no object with a box in two frames. data.root must hold {_LAYOUT}.",
    )
    return tracks


def _find_videos(annotations: Path) -> list[Path]:
    """The folders with XML files, at any depth: train has one level more than val."""
    videos = []
    for folder, children, files in os.walk(annotations, followlinks=True):
        children[:] = filter(visible, children)
        if any(name.lower().endswith(".xml") for name in files):
            videos.append(Path(folder).relative_to(annotations))
    return sorted(videos)


def _read_video(annotations: Path, images: Path, name: str) -> list[Sequence]:
    require(
        images.is_dir(),
        f"{annotations} has no frames: {images} is missing. Restore it, or remove the annotations.",
    )
    frames = numbered_files(images)
    tracks: dict[str, dict[int, list[float]]] = defaultdict(dict)
    for number, file in numbered_files(annotations, (".xml",)).items():
        for track_id, box in _read_objects(annotations / file).items():
            require(
                number in frames,
                f"{annotations / file} has no frame in {images}. Restore the frame, or remove "
                "the annotation.",
            )
            tracks[track_id][number] = box

    sequences = []
    for track_id, track in sorted(tracks.items()):
        boxes = np.array(list(track.values()))
        usable = has_area(boxes)
        numbers = np.array(list(track))[usable]
        if len(numbers) >= 2:
            files = np.array([frames[number] for number in numbers])
            sequences.append(Sequence(f"{name}#{track_id}", images, files, numbers, boxes[usable]))
    return sequences


def _read_objects(path: Path) -> dict[str, list[float]]:
    """One frame's boxes by track. VID's corners are 0-based and inclusive."""
    remedy = "Restore the file, or remove it to skip its frame."
    try:
        objects = ElementTree.parse(path).findall("object")
    except ElementTree.ParseError as error:
        raise SotlabError(f"{path} is not valid XML ({error}). {remedy}") from error
    boxes = {}
    for element in objects:
        numbers = []
        for tag in ("trackid", "bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax"):
            try:
                numbers.append(float(element.findtext(tag, "")))
            except ValueError as error:
                raise SotlabError(f"{path}: an object has no number in {tag}. {remedy}") from error
        track, left, top, right, bottom = numbers
        track_id = f"{track:g}"
        require(track_id not in boxes, f"{path}: two objects have trackid {track_id}. {remedy}")
        boxes[track_id] = [left, top, right - left + 1, bottom - top + 1]
    return boxes
