"""Each frame's surroundings of the target, cut once and packed into one file a track."""

import math
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from sotlab.core.boxes import box_around
from sotlab.core.cache import ensure_folder
from sotlab.core.code_digests import code_digest
from sotlab.core.crops import crop
from sotlab.core.digests import files_digest, text_digest
from sotlab.core.errors import FrameError, counted, require
from sotlab.core.files import read_arrays, write_arrays
from sotlab.core.frames import decode_image, encode_image
from sotlab.core.progress import console, progress
from sotlab.core.sequence import Sequence
from sotlab.data.augmentation import Augmentation
from sotlab.data.labelled_frames import FrameReader, LabelledFrame

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)
_TRIAL_CROPS = 50
_SPARE_ROOM = 1.2
_MAX_THREADS = 16


class CropCache:
    """A `FrameReader` that reads crops packed on disk. Still images are not packed."""

    def __init__(
        self,
        tracks: list[Sequence],
        frames: FrameReader,
        augmentation: Augmentation,
        cache_dir: str,
    ) -> None:
        self.frames, self.geometry = frames, frames.geometry
        self.side = _side_needed(
            max(self.geometry.search_size, self.geometry.exemplar_crop), augmentation
        )
        tracks = [track for track in tracks if not track.is_still]
        self.root = Path(cache_dir).expanduser() / "crops"
        settings = repr((code_digest(__name__), self.geometry, self.side, frames.reduce))
        self.folders = {
            track: self.root / text_digest([settings, _content(track, cache_dir)])[:20]
            for track in progress("Looking for packed crops", tracks, unit="track")
        }
        if missing := [track for track, folder in self.folders.items() if not folder.exists()]:
            self._announce(missing)
            self._pack_all(missing)
        self.starts = {track: self._read_index(track) for track in tracks}

    def __call__(self, track: Sequence, index: int) -> LabelledFrame:
        if track.is_still:
            return self.frames(track, index)
        start, end = self.starts[track][index : index + 2].tolist()
        # A frame that could not be read when packing may have been restored since.
        encoded = self._encoded(track, index) if start == end else self._stored(track, start, end)
        image = decode_image(encoded, self.folders[track] / "crops.bin")
        box = track.boxes[index]
        size = box[2:] / self.geometry.window(box, 1).size
        return LabelledFrame(image, box_around(np.full(2, self.side / 2), size))

    def _stored(self, track: Sequence, start: int, end: int) -> bytes:
        with (self.folders[track] / "crops.bin").open("rb") as file:
            file.seek(start)
            return file.read(end - start)

    def _encoded(self, track: Sequence, index: int) -> bytes:
        image, box = self.frames(track, index)
        return encode_image(
            crop(image, self.geometry.window(box, self.side), self.side), ".jpg", _JPEG
        )

    def _encoded_or_empty(self, track: Sequence, index: int) -> bytes:
        try:
            return self._encoded(track, index)
        except FrameError:
            return b""

    def _announce(self, missing: list[Sequence]) -> None:
        rng, lengths = np.random.default_rng(0), np.array(list(map(len, missing)))
        trials = (
            missing[at] for at in rng.choice(len(missing), _TRIAL_CROPS, p=lengths / lengths.sum())
        )
        sizes = [len(self._encoded_or_empty(one, int(rng.integers(len(one))))) for one in trials]
        needed = np.mean(sizes) * lengths.sum()
        self.root.mkdir(parents=True, exist_ok=True)
        free = shutil.disk_usage(self.root).free
        crops = counted(int(lengths.sum()), "crop")
        plan = f"{crops} will take about {math.ceil(needed / 1e6):,} MB in {self.root}"
        require(
            _SPARE_ROOM * needed < free,
            f"{plan}, which has {free / 1e6:,.0f} MB free. Choose another cache_dir, or remove "
            "data.crop_cache=true.",
        )
        console.print(f"{plan}.")

    def _pack_all(self, missing: list[Sequence]) -> None:
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
        try:
            # Parallel jobs first share out the work, and only then wait for each other.
            for wait in (False, True):
                packed = pool.map(partial(self._ensure, wait=wait), missing)
                list(progress("Packing crops", packed, total=len(missing), unit="track"))
        finally:
            pool.shutdown(cancel_futures=True)

    def _ensure(self, track: Sequence, wait: bool) -> None:
        def pack(draft: Path) -> None:
            with (draft / "crops.bin").open("wb") as file:
                sizes = [file.write(self._encoded_or_empty(track, at)) for at in range(len(track))]
            write_arrays(draft / "index.npz", starts=np.cumsum([0, *sizes]))

        ensure_folder(self.folders[track], pack, wait)

    def _read_index(self, track: Sequence) -> np.ndarray:
        folder = self.folders[track]
        starts = read_arrays(folder / "index.npz", "starts")["starts"]
        require(
            (file := folder / "crops.bin").is_file() and file.stat().st_size == starts[-1],
            f"{folder} is damaged. Delete it, and it will be packed again.",
        )
        return starts


def _content(track: Sequence, cache_dir: str) -> str:
    return track.boxes.tobytes().hex() + files_digest(track.folder, track.files, cache_dir)


def _side_needed(crop_side: int, augmentation: Augmentation) -> int:
    """Return the side of a square that holds a crop however it is moved."""
    angle = min(augmentation.rotation, math.pi / 4)
    turned = crop_side * (1 + augmentation.stretch) * (math.cos(angle) + math.sin(angle))
    zoom = math.exp(augmentation.scale + augmentation.aspect / 2)
    return math.ceil(zoom * (turned + 2 * augmentation.shift) + 2)
