"""Keeps the tracks that training can use, and splits off the held-out ones."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from sotlab.core.boxes import has_area
from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import counted, listing
from sotlab.core.findings import STRICT, Findings
from sotlab.core.sequence import Sequence
from sotlab.datasets.labels import no_frames

HeldOutShare = Annotated[float, Field(gt=0, lt=1)]


def with_given_split(
    train: list[Sequence], val: list[Sequence], root: Path, findings: Findings
) -> TrainingVideos:
    kept_train, kept_val = _usable(train, findings), _usable(val, findings)
    for split, tracks in (("train", kept_train), ("val", kept_val)):
        if not tracks:
            findings.defect(
                f"data.root={root} has no object with a box in two frames under {split}. "
                "Add labelled videos there."
            )
    return _counting_losses(train + val, kept_train, kept_val)


def hold_out(
    tracks: list[Sequence], share: float, root: str | Path, findings: Findings = STRICT
) -> TrainingVideos:
    """Leave out frames without a box, and hold out a share of the videos under `root`."""
    kept = _usable(tracks, findings)
    if len(videos := {track.video for track in kept}) < 2:
        findings.defect(
            f"data.root={root} has {counted(len(videos), 'video')} with a box in two frames. "
            "Training needs two: one to learn from, and one to hold out."
        )
    return _counting_losses(tracks, *split_videos(kept, share))


def split_videos(tracks: list[Sequence], share: float) -> tuple[list[Sequence], list[Sequence]]:
    """Hold out videos at even steps through their names: at least one, and never all."""
    videos = sorted({track.video for track in tracks})
    count = min(max(round(share * len(videos)), 1), len(videos) - 1)
    held = {videos[(2 * step + 1) * len(videos) // (2 * count)] for step in range(count)}
    train = [track for track in tracks if track.video not in held]
    return train, [track for track in tracks if track.video in held]


def _usable(tracks: list[Sequence], findings: Findings) -> list[Sequence]:
    kept = []
    for track in tracks:
        usable = has_area(track.boxes)
        if not track.has_frames:
            findings.defect(no_frames(track))
            continue
        if not usable.all():
            masked = track.frame_numbers[~usable]
            count = counted(len(masked), "frame")
            findings.notice(f"{track.name}: {count} masked, with no usable box: {listing(masked)}.")
        if usable.sum() >= 2:
            kept.append(track if usable.all() else track[usable])
        else:
            findings.notice(f"{track.name} is left out: it has fewer than two usable frames.")
    return kept


def _counting_losses(
    found: list[Sequence], train: list[Sequence], val: list[Sequence]
) -> TrainingVideos:
    masked = sum(int((~has_area(track.boxes)).sum()) for track in found)
    return TrainingVideos(train, val, masked, dropped_tracks=len(found) - len(train) - len(val))
