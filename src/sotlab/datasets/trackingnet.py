"""Reads TrackingNet (Müller et al., 2018), once the archives in its folders zips are unpacked."""

from pathlib import Path

from sotlab.core.box_files import read_boxes
from sotlab.core.datasets import Benchmark, Rules, TrainingVideos
from sotlab.core.errors import require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.sequence import Sequence
from sotlab.core.settings import configured
from sotlab.datasets.folders import child, existing_folder, find_by_pattern
from sotlab.datasets.index import Video, index
from sotlab.datasets.labels import frames_in, join, read_first_box
from sotlab.datasets.selection import Targets, select_targets
from sotlab.datasets.tracks import HeldOutShare, hold_out

_TEST_VIDEOS = 511


@configured("data/trackingnet")
def read_trackingnet_videos(
    root: str | Path,
    held_out: HeldOutShare,
    cache_dir: str | None = None,
    findings: Findings = STRICT,
) -> TrainingVideos:
    """Read the chunks TRAIN_0 to TRAIN_11, or those of them that are there."""
    folder = existing_folder(root, "data.root")
    tracks = index(folder, _find(folder, "TRAIN_*", "data"), _read_track, cache_dir, findings)
    return hold_out(tracks, held_out, folder, findings)


@configured("benchmark/trackingnet")
def read_trackingnet_benchmark(
    root: str | Path, targets: Targets, findings: Findings = STRICT
) -> Benchmark:
    folder = existing_folder(root, "benchmark.root")
    videos, sequences = {one.name: one for one in _find(folder, "TEST", "benchmark")}, []
    for name in select_targets(targets, list(videos), folder):
        with findings.noting():
            sequences.append(
                read_first_box(name, videos[name].frames, videos[name].labels, findings)
            )
    part = "" if len(sequences) == _TEST_VIDEOS else f" ({len(sequences)} of {_TEST_VIDEOS})"
    return Benchmark("trackingnet", f"TrackingNet test{part}", sequences, Rules.PLAIN, True)


def _find(root: Path, chunk: str, group: str) -> list[Video]:
    labels = find_by_pattern(root, f"{chunk}/anno/{{name}}.txt")
    require(
        bool(labels),
        f"{group}.root={root} has no {chunk}/anno/<video>.txt. Name the folder that holds {chunk}.",
    )
    frames = {one: child(one, "frames") for one in {path.parents[1] for _, path in labels}}
    for one, folder in sorted(frames.items()):
        require(
            folder.is_dir(),
            f"{one} has no folder frames. Unpack each zips/<video>.zip into frames/<video>.",
        )
    return [Video(name, path, frames[path.parents[1]] / name) for name, path in labels]


def _read_track(video: Video, findings: Findings) -> list[Sequence]:
    frames = frames_in(video.frames)
    boxes = read_boxes(video.labels, origin=0, findings=findings, frames=frames)
    return [join(video.name, video.frames, frames, boxes, video.labels, findings)]
