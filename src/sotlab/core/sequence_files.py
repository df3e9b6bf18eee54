"""Stores sequences as one NumPy archive of plain arrays. Reading it runs no code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sotlab.core.files import read_arrays, write_arrays
from sotlab.core.sequence import Sequence


def save_sequences(path: Path, sequences: list[Sequence], header: Mapping[str, Any]) -> None:
    polygons = [polygon for one in sequences for polygon in one.outline]
    descriptions = [
        {
            "name": one.name,
            "folder": str(one.folder.absolute()),
            "frames": len(one),
            "files": len(one.files),
            "attributes": one.attributes,
            "no_start": one.no_start,
            "frame_size": one.frame_size,
            "anchors": one.anchors,
            "outline": [len(polygon) for polygon in one.outline],
            **({} if one.regions is None else {"regions": one.regions.tolist()}),
        }
        for one in sequences
    ]
    write_arrays(
        path,
        header=np.array(json.dumps({**header, "sequences": descriptions}).encode()),
        files=np.concatenate([np.empty(0, np.str_), *(one.files for one in sequences)]),
        numbers=np.concatenate([np.empty(0, np.int64), *(one.frame_numbers for one in sequences)]),
        boxes=np.concatenate([np.empty((0, 4)), *(one.boxes for one in sequences)]),
        **{"corners": np.concatenate(polygons)} if polygons else {},
    )


def load_sequences(path: Path) -> tuple[list[Sequence], dict[str, Any]]:
    """Return the sequences, and the header that they were saved with."""
    arrays = read_arrays(path, "header", "files", "numbers", "boxes")
    header = json.loads(arrays["header"].item())
    lengths = [length for one in header["sequences"] for length in one.get("outline", ())]
    corners = read_arrays(path, "corners")["corners"] if lengths else np.empty(0)
    polygons = iter(np.split(corners, np.cumsum(lengths, dtype=np.int64)))
    sequences, frame, file = [], 0, 0
    for one in header.pop("sequences"):
        frames, files = slice(frame, frame + one["frames"]), slice(file, file + one["files"])
        frame, file = frames.stop, files.stop
        sequences.append(
            Sequence(
                name=one["name"],
                folder=Path(one["folder"]),
                files=arrays["files"][files],
                frame_numbers=arrays["numbers"][frames],
                boxes=arrays["boxes"][frames],
                attributes=tuple(one["attributes"]),
                no_start=tuple((first, last) for first, last in one["no_start"]),
                frame_size=one["frame_size"] and tuple(one["frame_size"]),
                anchors=tuple((first, last) for first, last in one.get("anchors", ())),
                outline=tuple(next(polygons) for _ in one.get("outline", ())),
                regions=np.array(one["regions"], object) if "regions" in one else None,
            )
        )
    return sequences, header
