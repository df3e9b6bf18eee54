"""Reads a video's tracks from the files of labelling tools: CVAT's XML, and MOTChallenge's rows."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from sotlab.core.boxes import Floats, bounds, centres, has_area, shifted
from sotlab.core.cells import numeric_cells
from sotlab.core.errors import SotlabError, require
from sotlab.core.files import read_text
from sotlab.core.frame_files import frames_folder
from sotlab.core.sequence import Sequence
from sotlab.datasets.folders import child
from sotlab.datasets.labels import frames_in

_MOST_FRAMES = 20_000_000
_MOT17_COLUMNS = 9
_NUMBER = re.compile(r"-?[\d.]+")


class _Label(NamedTuple):
    track: str
    position: int
    """The frame's place among the video's images, from 0."""
    box: Floats


def labels_file(video: Path) -> Path | None:
    inner = child(video, "gt")
    places = [child(video, "annotations.xml"), child(inner if inner.is_dir() else video, "gt.txt")]
    return next(filter(Path.is_file, places), None)


def read_tracks(name: str, video: Path, path: Path) -> list[Sequence]:
    """Return each track that has two boxes, from its first to its last, as NAME-TRACK."""
    folder = frames_folder(video)
    frames = frames_in(folder)
    labels = _in_cvat(path, frames) if path.suffix.lower() == ".xml" else _in_mot(path)
    tracks: dict[str, dict[int, Floats]] = defaultdict(dict)
    for track, position, box in labels:
        require(
            0 <= position < (len(frames) or _MOST_FRAMES),
            f"{path} has a box on image {position + 1}, and {folder} has {len(frames)} images. "
            "Export the labels together with all their images.",
        )
        require(
            position not in tracks[track],
            f"{path} has two boxes of {track} on image {position + 1}. Make each object a track.",
        )
        if has_area(box):
            tracks[track][position] = box
    spans = {track: range(min(own), max(own) + 1) for track, own in tracks.items() if len(own) > 1}
    require(bool(spans), f"{path} has no object with a box in two frames. Label one as a track.")
    require(
        sum(map(len, spans.values())) <= _MOST_FRAMES,
        f"The tracks in {path} span over {_MOST_FRAMES:,} frames in all. Split the video.",
    )
    files, numbers = np.array(list(frames.values()), np.str_), np.array(list(frames))
    sequences = []
    for track, span in spans.items():
        boxes, own = np.full((len(span), 4), np.nan), slice(span.start, span.stop)
        boxes[np.array(list(tracks[track])) - span.start] = list(tracks[track].values())
        counted = numbers[own] if frames else np.array(span) + 1
        sequences.append(Sequence(f"{name}-{track}", folder, files[own], counted, boxes))
    return sequences


def _in_mot(path: Path) -> Iterator[_Label]:
    """Read frame, id, x, y, w, h, and where they are given, a flag, a class and the visibility."""
    # CVAT's export, which has labels.txt, counts pixels from 0 and calls partly covered boxes 0.
    is_from_cvat, has_begun = child(path.parent, "labels.txt").is_file(), False
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        fields = numeric_cells(line)
        is_title = not has_begun and sum(bool(_NUMBER.fullmatch(one)) for one in fields) < 3
        if is_title or not fields:
            continue
        try:
            cells = np.array(fields, np.float64)
        except ValueError:
            cells = np.empty(0)
        require(
            len(cells) >= 6 and bool(np.isfinite(cells).all()) and not (cells[:2] % 1).any(),
            f"{path}, line {number}: {line.strip()[:60]!r} is not frame, id, x, y, w, h. A file "
            "with one box a frame must be named groundtruth.txt.",
        )
        require(cells[0] > 0, f"{path}, line {number}: frames count from 1 in MOT's format.")
        has_begun, is_ignored = True, len(cells) > 6 and cells[6] == 0
        is_hidden = len(cells) == _MOT17_COLUMNS and cells[-1] == 0 and not is_from_cvat
        if not (is_ignored or is_hidden or cells[1] < 0):
            box = shifted(cells[2:6], 0 if is_from_cvat else -1)
            yield _Label(f"{cells[1]:.0f}", int(cells[0]) - 1, box)


def _in_cvat(path: Path, frames: dict[int, str]) -> Iterator[_Label]:
    """Read "CVAT for video" by its tracks, or "CVAT for images" with a track for each label."""
    try:
        root = ElementTree.fromstring(read_text(path).strip())
        first = int(root.findtext("meta/*/start_frame") or 0)
        step = int((root.findtext("meta/*/frame_filter") or "step=1").removeprefix("step="))
        # CVAT names a video's images after their frames, and leaves out those that were deleted.
        is_own_export = frames.get(first, "").lower().startswith("frame_") and min(frames) == first
        numbered = {number: at for at, number in enumerate(frames)} if is_own_export else {}
        named = {Path(file).stem.lower(): at for at, file in enumerate(frames.values())}

        def position(frame: str, name: str = "") -> int:
            if name and frames:  # CVAT numbers images in an order of its own.
                stem = Path(name).stem.lower()
                require(stem in named, f"{path} labels {name}, which is missing. Restore it.")
                return named[stem]
            return (
                numbered.get(int(frame), len(frames)) if numbered else (int(frame) - first) // step
            )

        shapes = [
            (f"{track.get('label')}-{track.attrib['id']}", (shape.attrib["frame"], ""), shape)
            for track in root.findall("track")
            for shape in track
        ] + [
            (shape.attrib["label"], (image.attrib["id"], image.get("name", "")), shape)
            for image in root.findall("image")
            for shape in image
        ]
        for track, place, shape in shapes:
            if shape.tag in ("box", "polygon") and shape.get("outside") != "1":
                yield _Label(re.sub(r"\W+", "-", track), position(*place), _box_of(shape))
    except (ElementTree.ParseError, KeyError, ValueError, ZeroDivisionError) as error:
        raise SotlabError(
            f"{path} is damaged, or not CVAT's ({error}). Export it as CVAT for video 1.1."
        ) from error


def _box_of(shape: ElementTree.Element) -> Floats:
    """Return the upright box around a polygon, or around a box that may be turned."""
    if shape.tag == "polygon":
        return bounds([point.split(",") for point in shape.attrib["points"].split(";")])
    box = bounds([[shape.attrib[axis + corner] for axis in "xy"] for corner in ("tl", "br")])
    if not (angle := np.radians(float(shape.get("rotation", 0)))):
        return box
    size = abs(np.cos(angle)) * box[2:] + abs(np.sin(angle)) * box[:1:-1]
    return np.append(centres(box) - size / 2, size)
