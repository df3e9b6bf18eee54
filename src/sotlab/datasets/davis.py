"""Converting DAVIS 2016 (Perazzi et al., 2016) to the VID layout, as a small stand-in for VID."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.errors import require
from sotlab.core.frame_files import IMAGE_SUFFIXES
from sotlab.core.frames import Image, encode_image, read_frame
from sotlab.core.progress import progress
from sotlab.datasets.folders import find_marked
from sotlab.datasets.labels import frames_in
from sotlab.datasets.vid_writer import write_vid_frame

DAVIS_2016_VIDEOS = 50

# docs/results.md uses these values. Others give other bytes, and so another run.
_SIZE = (480, 270)
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 66, cv2.IMWRITE_JPEG_OPTIMIZE, 1)
_HELD_OUT = slice(2, None, 5)


def convert_davis(source: Path, destination: Path, frame_step: int) -> int:
    """Convert the videos and return their number. The new folders appear only when whole."""
    images, masks = source / "JPEGImages/480p", source / "Annotations/480p"
    inner = next(source.glob("*/JPEGImages/480p"), None)
    remedy = f"Try source={inner.parents[1]}" if inner else "Unpack DAVIS 2016 there."
    for folder in (images, masks):
        require(folder.is_dir(), f"source={source} has no {folder.relative_to(source)}. {remedy}")
    names = [one.name for one in find_marked(images, lambda name: name.endswith(IMAGE_SUFFIXES), 1)]
    held_out = names[_HELD_OUT]
    require(bool(held_out), f"{images} has too few videos to hold one out. Unpack all of DAVIS.")
    for name in ("Data", "Annotations"):
        require(
            not (destination / name).exists(),
            f"{destination / name} exists already, and is not overwritten. "
            "Choose another output_dir.",
        )

    destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination, prefix=".") as draft:
        for name in progress("Converting", names, unit="video"):
            video = f"val/{name}" if name in held_out else f"train/davis/{name}"
            _convert_video(images / name, masks / name, Path(draft), video, frame_step)
        for folder in Path(draft).iterdir():
            folder.rename(destination / folder.name)
    return len(names)


def _convert_video(images: Path, masks: Path, root: Path, video: str, step: int) -> None:
    mask_files = frames_in(masks)
    for position, (number, file) in enumerate(list(frames_in(images).items())[::step]):
        require(number in mask_files, f"{images / file} has no mask in {masks}. Restore it.")
        frame = cv2.resize(read_frame(images / file), _SIZE, interpolation=cv2.INTER_AREA)
        box = _box_of(read_frame(masks / mask_files[number]))
        jpeg = encode_image(np.asarray(frame, np.uint8), ".jpg", _JPEG)
        write_vid_frame(root, video, position, jpeg, {} if box is None else {0: box})


def _box_of(mask: Image) -> Floats | None:
    """Return the mask's bounding box in the resized frame, or None for an empty mask."""
    x, y, w, h = cv2.boundingRect(mask.max(axis=2))
    if w == 0:
        return None
    scale = np.array(_SIZE) / mask.shape[1::-1]
    first, last = np.round(np.array([[x, y], [x + w - 1, y + h - 1]]) * scale)
    return np.concatenate([first, last - first + 1])
