"""Reads LaSOT (Fan et al., 2019), in the layout of its archives."""

from functools import cache
from pathlib import Path

import numpy as np

from sotlab.core.box_files import read_boxes
from sotlab.core.datasets import Benchmark, Rules, TrainingVideos
from sotlab.core.errors import require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import frames_folder
from sotlab.core.sequence import Sequence
from sotlab.core.settings import configured
from sotlab.datasets.folders import child, existing_folder, find_marked, shipped_table
from sotlab.datasets.index import Video, index
from sotlab.datasets.labels import frames_in, ground_truth_of, join, read_flags
from sotlab.datasets.selection import Targets, by_name, keep_listed, listed_names, select_targets
from sotlab.datasets.tracks import HeldOutShare, hold_out

_LAYOUT = (
    "<category>/<category>-1/img/00000001.jpg, groundtruth.txt, full_occlusion.txt and "
    "out_of_view.txt"
)


@configured("data/lasot")
def read_lasot_videos(
    root: str | Path,
    held_out: HeldOutShare,
    cache_dir: str | None = None,
    findings: Findings = STRICT,
) -> TrainingVideos:
    """Read all videos but the test set's."""
    folder, found = _find(root, "data.root", findings)
    tested = _test_set(folder)
    videos = [
        Video(name, video, frames_folder(video))
        for name, video in keep_listed(found, child(folder, "training_set.txt"), findings).items()
        if name.lower() not in tested
    ]
    require(
        bool(videos),
        f"data.root={folder} has only videos of LaSOT's test set, which are never trained on. "
        "Add the training videos.",
    )
    tracks = index(folder, videos, _read_video, cache_dir, findings)
    return hold_out(tracks, held_out, folder, findings)


@configured("benchmark/lasot")
def read_lasot_benchmark(
    root: str | Path, targets: Targets, findings: Findings = STRICT
) -> Benchmark:
    folder, found = _find(root, "benchmark.root", findings)
    tested = _test_set(folder)
    names = [name for name in found if name.lower() in tested]
    require(bool(names), f"benchmark.root={folder} has no video of LaSOT's test set. Add them.")
    names = select_targets(targets, names, f"the test set in {folder}")
    videos = [Video(name, found[name], frames_folder(found[name])) for name in names]
    sequences = index(folder, videos, _read_video, None, findings)
    count, whole = len(sequences), len(_official_test_set())
    if not {name.lower() for name in names} <= _official_test_set():
        name, label = "custom", f"videos of testing_set.txt ({count})"
    else:
        name, label = "lasot", "LaSOT test" + ("" if count == whole else f" ({count} of {whole})")
    return Benchmark(name, label, sequences, Rules.LASOT, unread=tuple(found))


@cache
def _official_test_set() -> set[str]:
    """Return the test videos' names, which the archives of single categories do not list."""
    rows = shipped_table("lasot_test_videos.csv")
    return {f"{row['category']}-{one}".lower() for row in rows for one in row["videos"].split()}


def _test_set(root: Path) -> set[str]:
    path = child(root, "testing_set.txt")
    return listed_names(path) if path.is_file() else _official_test_set()


def _find(root: str | Path, setting: str, findings: Findings) -> tuple[Path, dict[str, Path]]:
    """Find the videos by name. The test set's archive has no folders for categories."""
    folder = existing_folder(root, setting)
    videos = find_marked(folder, lambda name: name in ("img", "groundtruth.txt"), depth=2)
    require(bool(videos), f"{setting}={folder} has no LaSOT video. It must hold {_LAYOUT}.")
    return folder, by_name(videos, findings)


def _read_video(video: Video, findings: Findings) -> list[Sequence]:
    ground_truth = ground_truth_of(video.labels)
    frames = frames_in(video.frames)
    boxes = read_boxes(ground_truth, findings=findings, frames=frames)
    for file in ("full_occlusion.txt", "out_of_view.txt"):
        absent = read_flags(child(video.labels, file), len(boxes), findings)
        if absent is not None:
            boxes[absent > 0] = np.nan
    return [join(video.name, video.frames, frames, boxes, ground_truth, findings)]
