"""Still images with boxes in the JSON format of COCO (Lin et al., 2014)."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from sotlab.core.boxes import Floats, bounds, overlaps
from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.files import exists
from sotlab.core.findings import STRICT, Findings
from sotlab.core.sequence import Sequence
from sotlab.core.settings import configured
from sotlab.datasets.folders import existing_folder
from sotlab.datasets.index import Video, index
from sotlab.datasets.stills import StillObject, split_stills, still_tracks
from sotlab.datasets.tracks import HeldOutShare

# COCO's own training file takes 470 MB.
_MAX_MEGABYTES = 2000


@configured("data/coco")
def read_coco(
    root: str | Path,
    annotations: str | Path,
    held_out: HeldOutShare,
    cache_dir: str | None = None,
    findings: Findings = STRICT,
) -> TrainingVideos:
    images, path = existing_folder(root, "data.root"), Path(annotations).expanduser()
    require(
        exists(path) and path.is_file(),
        f"data.annotations={path} is not a file. Name COCO's JSON file.",
    )
    require(
        path.stat().st_size <= _MAX_MEGABYTES * 10**6,
        f"data.annotations={path} is over {_MAX_MEGABYTES} MB. Split it, and use data=mixture.",
    )
    whole = Video(path.name, path.parent, images.absolute())
    tracks = index(path, [whole], _read_objects, cache_dir, findings)
    return split_stills(tracks, held_out, images, findings)


def _read_objects(whole: Video, findings: Findings) -> list[Sequence]:
    """Read the objects, leaving out crowds and missing images, as in a part of the data set."""
    path, objects = whole.labels / whole.name, defaultdict(list)
    try:
        content = json.loads(path.read_bytes())
        files = {image["id"]: image["file_name"].replace("\\", "/") for image in content["images"]}
        sizes = {files[one["id"]]: _size_of(one) for one in content["images"]}
        for one in content["annotations"]:
            if not float(one.get("iscrowd") or 0) and one["bbox"]:
                box = np.array(one["bbox"], np.float64).reshape(4)
                objects[files[one["image_id"]]].append(StillObject(box, _outline(one, box)))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SotlabError(
            f"{path} is not in COCO's format ({error!r}). It needs images with an id and a "
            "file_name, and annotations with an image_id and a bbox."
        ) from error
    tracks, missing = [], []
    for name in sorted(objects):
        if file := _inside(whole.frames, name):
            with findings.noting():
                _require_size(whole.frames / file, sizes[name], path)
                tracks += still_tracks(whole.frames, file, objects[name])
        else:
            missing.append(name)
    if missing:
        message = f"{whole.frames} lacks images of {path}: {listing(missing, 3)}."
        require(bool(tracks), f"{message} Set data.root to the folder of its images.")
        findings.notice(message)
    return tracks


def _outline(annotation: dict[str, Any], box: Floats) -> tuple[NDArray[np.float32], ...]:
    """Return an object's polygons. Run-length masks, and polygons that miss the box, give none."""
    with suppress(ValueError, TypeError, KeyError):
        outline = tuple(
            np.array(one, np.float32).reshape(-1, 2) for one in annotation["segmentation"]
        )
        if min(map(len, outline)) >= 3 and overlaps(bounds(np.vstack(outline)), box) > 0.5:
            return outline
    return ()


def _size_of(image: dict[str, Any]) -> list[float]:
    return [float(image.get(side) or 0) for side in ("width", "height")]


def _require_size(image: Path, stated: list[float], labels: Path) -> None:
    """Refuse a resized or turned image, whose boxes would be misplaced."""
    # An unreadable image is dealt with when it is sampled.
    with suppress(OSError, PIL.Image.DecompressionBombError), PIL.Image.open(image) as opened:
        require(
            not all(stated) or stated == [*opened.size],
            f"{image} is {opened.width}x{opened.height}, and {labels} has boxes for "
            f"{stated[0]:g}x{stated[1]:g}. Use the images that were labelled.",
        )


def _inside(folder: Path, name: str) -> str | None:
    """Find an image under the user's folder, wherever the file says that it once was."""
    path = PurePosixPath(name)
    stays_inside = not (path.is_absolute() or ".." in path.parts or ":" in name)
    places = [name, path.name] if stays_inside else [path.name]
    return next((one for one in places if (folder / one).is_file()), None)
