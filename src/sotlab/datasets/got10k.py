"""Reads GOT-10k (Huang, Zhao and Huang, 2019), in the layout of its archives."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import PIL.Image

from sotlab.core.box_files import read_boxes
from sotlab.core.boxes import touches_frame
from sotlab.core.datasets import Benchmark, Rules, TrainingVideos
from sotlab.core.errors import SotlabError, require
from sotlab.core.files import read_text
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import IMAGE_SUFFIXES
from sotlab.core.sequence import Sequence
from sotlab.core.settings import configured
from sotlab.datasets.folders import child, existing_folder, find_marked
from sotlab.datasets.index import Video, index
from sotlab.datasets.labels import frames_in, ground_truth_of, join, read_first_box, read_flags
from sotlab.datasets.selection import Targets, by_name, keep_listed, select_targets
from sotlab.datasets.tracks import HeldOutShare, hold_out

_LAYOUT = "<split>/<video>/00000001.jpg, groundtruth.txt, cover.label and meta_info.ini"
_VIDEOS_A_SPLIT = 180
_RESOLUTION = re.compile(r"resolution\W+(\d+)\D+(\d+)", re.IGNORECASE)


@configured("data/got10k")
def read_got10k_videos(
    root: str | Path,
    split: Literal["train", "val"],
    held_out: HeldOutShare,
    cache_dir: str | None = None,
    findings: Findings = STRICT,
) -> TrainingVideos:
    """Read a split and hold out some of its videos, so that val remains a fair benchmark."""
    folder, found = _find(root, split, "data", findings)
    videos = [Video(name, video, video) for name, video in found.items()]
    tracks = index(folder, videos, _read_track, cache_dir, findings)
    return hold_out(tracks, held_out, folder.parent, findings)


@configured("benchmark/got10k")
def read_got10k_benchmark(
    root: str | Path, split: Literal["val", "test"], targets: Targets, findings: Findings = STRICT
) -> Benchmark:
    folder, found = _find(root, split, "benchmark", findings)
    read = _read_labelled if split == "val" else _read_first_box
    sequences = []
    for name in select_targets(targets, list(found), folder):
        with findings.noting():
            sequences.append(read(found[name], findings))
    part = "" if len(sequences) == _VIDEOS_A_SPLIT else f" ({len(sequences)} of {_VIDEOS_A_SPLIT})"
    label = f"GOT-10k {split}{part}"
    return Benchmark("got10k", label, sequences, Rules.GOT10K, split == "test", tuple(found))


def _find(
    root: str | Path, split: str, group: str, findings: Findings
) -> tuple[Path, dict[str, Path]]:
    top = existing_folder(root, f"{group}.root")
    folder = child(top, split)
    if not folder.is_dir():
        better = top.parent if top.name.lower() == split else next(top.glob(f"*/{split}/.."), None)
        remedy = f"Try {group}.root={better.resolve()}" if better else f"It must hold {_LAYOUT}."
        raise SotlabError(f"{group}.root={top} has no folder {split}. {remedy}")
    # The training videos also come in 19 archives, each of which unpacks to a folder of its own.
    videos = by_name(find_marked(folder, _marks_video, depth=2), findings)
    videos = keep_listed(videos, child(folder, "list.txt"), findings)
    require(bool(videos), f"{folder} has no video, or none that its list.txt names. Restore them.")
    return folder, videos


def _marks_video(name: str) -> bool:
    return name == "groundtruth.txt" or name.endswith(IMAGE_SUFFIXES)


def _read_labelled(video: Path, findings: Findings, keep_first: bool = True) -> Sequence:
    """Read a video, masking covered boxes. The toolkit starts on the first, whatever its cover."""
    ground_truth = ground_truth_of(video)
    frames = frames_in(video)
    boxes = read_boxes(ground_truth, origin=0, findings=findings, frames=frames)
    cover = read_flags(child(video, "cover.label"), len(boxes), findings)
    if cover is not None:
        first = int(keep_first)
        boxes[first:][cover[first:] <= 0] = np.nan
    sequence = join(video.name, video, frames, boxes, ground_truth, findings)
    meta = child(video, "meta_info.ini")
    if resolution := meta.is_file() and _RESOLUTION.search(read_text(meta)):
        return replace(sequence, frame_size=(int(resolution[1]), int(resolution[2])))
    findings.defect(f"{meta} is missing, or has no line 'resolution: (W, H)'. Restore it.")
    return sequence


def _read_first_box(video: Path, findings: Findings) -> Sequence:
    return read_first_box(video.name, video, ground_truth_of(video), findings)


def _read_track(video: Video, findings: Findings) -> list[Sequence]:
    """Read a training video, also masking frames of another size and boxes off the frame."""
    track = _read_labelled(video.labels, findings, keep_first=False)
    sizes = [_size_of(track.path(frame)) for frame in range(len(track.files))]
    # A copy that was resized as a whole may still state the original's size.
    size = track.frame_size if track.frame_size in sizes else next(filter(None, sizes), None)
    if size is None:
        return [track]
    usable = touches_frame(track.boxes, size) & [one in (size, None) for one in sizes]
    return [replace(track, boxes=np.where(usable[:, None], track.boxes, np.nan))]


def _size_of(path: Path) -> tuple[int, int] | None:
    """Read an image's size from its header. A broken file gives None, and is reported later."""
    with suppress(OSError, PIL.Image.DecompressionBombError), PIL.Image.open(path) as image:
        return image.size
    return None
