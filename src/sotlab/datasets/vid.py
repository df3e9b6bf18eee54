"""ILSVRC VID, in the layout of its archive."""

from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import SotlabError, require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import frame_files
from sotlab.core.sequence import Sequence
from sotlab.datasets.folders import existing_folder, find_marked
from sotlab.datasets.index import Video, index
from sotlab.datasets.labels import frames_in
from sotlab.datasets.tracks import with_given_split

_LAYOUT = (
    "Annotations/VID/{train,val}/.../<video>/000000.xml and "
    "Data/VID/{train,val}/.../<video>/000000.JPEG"
)
# The archive's train has two levels and its val one. The bound ends a loop of links.
_MAX_DEPTH = 8


def read_vid(
    root: str | Path, cache_dir: str | None = None, findings: Findings = STRICT
) -> TrainingVideos:
    folder = existing_folder(root, "data.root")
    splits: dict[str, list[Sequence]] = {"train": [], "val": []}
    for split in splits:
        with findings.noting():
            splits[split] = _read_split(folder, split, cache_dir, findings)
    return with_given_split(splits["train"], splits["val"], folder, findings)


def _read_split(
    root: Path, split: str, cache_dir: str | None, findings: Findings
) -> list[Sequence]:
    annotations, images = root / "Annotations/VID" / split, root / "Data/VID" / split
    for folder in (annotations, images):
        if not folder.is_dir():
            inner = next(root.glob("*/Annotations/VID"), None)
            remedy = f"Try data.root={inner.parents[1]}" if inner else f"It must hold {_LAYOUT}."
            raise SotlabError(
                f"data.root={root} is not in the VID layout: {folder.relative_to(root)} is "
                f"missing. {remedy}"
            )
    folders = find_marked(annotations, lambda name: name.endswith(".xml"), _MAX_DEPTH)
    names = [folder.relative_to(annotations).as_posix() for folder in folders]
    videos = [Video(name, annotations / name, images / name) for name in names]
    return index(annotations, videos, _read_video, cache_dir, findings)


def _read_video(video: Video, findings: Findings) -> list[Sequence]:
    name, annotations, images = video
    has_images = images.is_dir()
    if not has_images:
        findings.defect(
            f"{annotations} has no frames: {images} is missing. Restore it, or remove the "
            "annotations."
        )
    frames = frames_in(images)
    tracks: dict[str, dict[int, list[float]]] = defaultdict(dict)
    for number, file in frame_files(annotations, (".xml",), labelled=True).items():
        with findings.noting():
            objects = _read_objects(annotations / file)
            if number in frames:
                for track_id, box in objects.items():
                    tracks[track_id][number] = box
            elif objects and has_images:
                raise SotlabError(
                    f"{annotations / file} has no frame in {images}. Restore the frame, or remove "
                    "the annotation."
                )
    return [
        Sequence(
            name=f"{name}#{track_id}",
            folder=images,
            files=np.array([frames[number] for number in track]),
            frame_numbers=np.array(list(track)),
            boxes=np.array(list(track.values())),
        )
        for track_id, track in sorted(tracks.items())
    ]


def _read_objects(path: Path) -> dict[str, list[float]]:
    """Read one frame's boxes by track. VID's corners are 0-based and inclusive."""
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
