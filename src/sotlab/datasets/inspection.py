"""The defects that show only once frames are decoded and laid beside their boxes."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from sotlab.core.boxes import has_area, touches_frame
from sotlab.core.datasets import Benchmark, TrainingVideos
from sotlab.core.errors import counted, listing
from sotlab.core.findings import Findings
from sotlab.core.progress import console, progress
from sotlab.core.sequence import Sequence
from sotlab.datasets.integrity import Size, decode_all, require_first_box, require_frames
from sotlab.datasets.labels import frames_in


def inspect_videos(videos: TrainingVideos, findings: Findings) -> None:
    tracks = videos.train + videos.val
    _inspect_videos(tracks, findings, will_be_started=False)
    console.print(
        f"Training data: {counted(len(videos.train), 'track')} to learn from and "
        f"{len(videos.val):,} held out, with {counted(sum(map(len, tracks)), 'frame')}."
    )


def inspect_benchmark(benchmark: Benchmark, findings: Findings) -> None:
    for target in benchmark.targets:
        require_frames(target, findings)
        unlabelled = target.frame_numbers[~has_area(target.boxes)]
        if len(unlabelled) and not benchmark.withheld:
            count = counted(len(unlabelled), "frame")
            findings.notice(f"{target.name}: {count} without a box: {listing(unlabelled)}.")
        steps = np.diff(target.in_unit_steps().frame_numbers)
        if len(jumps := target.frame_numbers[:-1][steps > 1]):
            findings.notice(f"{target.name}: the frames' numbers jump after {listing(jumps)}.")
    with_frames = [target for target in benchmark.targets if target.has_frames]
    _inspect_videos(with_frames, findings, will_be_started=True)
    console.print(f"{benchmark.label}: {counted(sum(map(len, benchmark.targets)), 'frame')}.")


def _inspect_videos(sequences: list[Sequence], findings: Findings, will_be_started: bool) -> None:
    videos: dict[Path, list[Sequence]] = defaultdict(list)
    for sequence in sequences:
        videos[sequence.folder].append(sequence)
    for folder, targets in progress("Checking videos", videos.items(), unit="video"):
        # Frames that no track uses now count too: one may be unused because its label is broken.
        unused = {}
        with findings.noting():
            unused = {} if targets[0].is_still else frames_in(folder)
        files = {*unused.values(), *(file for one in targets for file in one.files)}
        sizes = decode_all([str(folder / file) for file in sorted(files)], findings)
        if unused and len(kinds := dict.fromkeys(sizes.values())) > 1:
            findings.notice(
                f"{folder} has frames of several sizes: {listing(f'{w}x{h}' for w, h in kinds)}."
            )
        for target in targets:
            _inspect_boxes(target, sizes, findings, will_be_started)


def _inspect_boxes(
    target: Sequence, sizes: dict[str, Size], findings: Findings, will_be_started: bool
) -> None:
    unknown = (np.inf, np.inf)
    frame_sizes = [sizes.get(str(target.folder / file), unknown) for file in target.files]
    outside = has_area(target.boxes) & ~touches_frame(target.boxes, frame_sizes)
    if will_be_started and (first_size := sizes.get(str(target.path(0)))):
        require_first_box(target, first_size, findings)
        outside[0] = False
    if outside.any():
        findings.defect(
            f"{target.name}: the box lies wholly outside {counted(int(outside.sum()), 'frame')} "
            f"in {target.folder}: {listing(target.files[outside])}. Correct the ground truth."
        )
