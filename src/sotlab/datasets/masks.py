"""Still images with a mask each, as in DUTS and other data sets of salient objects."""

import re
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from scipy.ndimage import find_objects, maximum_filter, minimum_filter

from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import SotlabError, require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import visible_files
from sotlab.core.progress import progress
from sotlab.core.sequence import Sequence
from sotlab.core.settings import configured
from sotlab.datasets.folders import existing_folder
from sotlab.datasets.index import Video, index
from sotlab.datasets.stills import StillObject, split_stills, still_tracks
from sotlab.datasets.tracks import HeldOutShare

_MASK_SUFFIX = re.compile(r"[-_. ](mask|gt|seg|segmentation|label)s?$")
# In PASCAL VOC and DAVIS, this number marks unlabelled borders.
_VOID = 255
# An outline may stray from its mask by this share of the object's side.
_OUTLINE_TOLERANCE = 0.004


@configured("data/masks")
def read_masks(
    root: str | Path,
    masks: str | Path,
    held_out: HeldOutShare,
    cache_dir: str | None = None,
    findings: Findings = STRICT,
) -> TrainingVideos:
    images, labels = existing_folder(root, "data.root"), existing_folder(masks, "data.masks")
    require(
        not images.samefile(labels), "data.masks is data.root. Give the masks their own folder."
    )
    whole = Video(labels.name, labels, images.absolute())
    tracks = index(labels, [whole], _read_objects, cache_dir, findings)
    return split_stills(tracks, held_out, images, findings)


def _read_objects(whole: Video, findings: Findings) -> list[Sequence]:
    masks = {Path(file).stem.casefold(): file for file in sorted(visible_files(whole.labels))}
    masks = {_MASK_SUFFIX.sub("", stem): file for stem, file in masks.items()} | masks
    tracks = []
    for file in progress("Reading masks", sorted(visible_files(whole.frames)), unit="image"):
        with findings.noting():
            image, mask = whole.frames / file, masks.get(Path(file).stem.casefold())
            if mask is None:
                raise SotlabError(
                    f"{image} has no mask in {whole.labels}. Add it, or remove the image."
                )
            tracks += still_tracks(
                whole.frames, file, _objects_in(whole.labels / mask, image, findings)
            )
    return tracks


def _objects_in(path: Path, image_path: Path, findings: Findings) -> list[StillObject]:
    try:
        with PIL.Image.open(path) as mask, PIL.Image.open(image_path) as image:
            require(
                mask.size == image.size,
                f"{path} is {mask.width}x{mask.height}, its image {image.width}x{image.height}. "
                "Give them one size.",
            )
            objects = _numbered_objects(mask)
    except (OSError, PIL.Image.DecompressionBombError) as error:
        raise SotlabError(f"{path} or {image_path} cannot be read. Restore it.") from error
    if objects[[0, 0, -1, -1], [0, -1, 0, -1]].all():
        findings.notice(f"{path} is left out: no corner is black, as the background must be.")
        return []
    return [
        _still_object(objects[extent] == number, extent[1].start, extent[0].start)
        for number, extent in enumerate(find_objects(objects), start=1)
        if extent
    ]


def _still_object(mask: np.ndarray, left: int, top: int) -> StillObject:
    """Describe an object by its mask, which is cut to its box."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    polygons = (
        cv2.approxPolyDP(one, _OUTLINE_TOLERANCE * max(mask.shape), True) for one in contours
    )
    # Contours run through the centres of pixels.
    corner = np.array([left, top], np.float32) + 0.5
    outline = tuple(one[:, 0].astype(np.float32) + corner for one in polygons if len(one) >= 3)
    return StillObject(np.array([left, top, *mask.shape[::-1]], float), outline)


def _numbered_objects(mask: PIL.Image.Image) -> np.ndarray:
    """Return (H, W) numbers: 0 for black, and one for each other colour, unless edges are soft."""
    if "A" in mask.mode and np.ptp(alpha := np.asarray(mask.getchannel("A"))):
        return np.asarray(alpha > alpha.max() / 2, np.uint8)
    pixels = np.asarray(mask if mask.mode[0] in "IF" else mask.convert("RGB"), np.int32)
    brightness = np.atleast_3d(pixels).max(axis=2)
    colours = pixels if pixels.ndim == 2 else pixels @ np.array([1 << 16, 1 << 8, 1], np.int32)
    found = np.unique(colours)
    solid = np.unique(colours[minimum_filter(colours, 3) == maximum_filter(colours, 3)])
    # The shades of a soft edge are thin lines, and objects have an inside.
    if mask.format == "JPEG" or len(found) >= 2 * len(solid) + 2:
        return np.asarray(brightness > brightness.max() / 2, np.uint8)
    if mask.mode in ("L", "P") and np.count_nonzero(found) > 1:
        numbers = np.asarray(mask)
        if mask.mode == "P" or numbers[numbers != _VOID].max() < _VOID // 4:
            colours[numbers == _VOID] = 0
    return np.searchsorted(np.union1d(found, [0]), colours)
