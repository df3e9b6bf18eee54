"""From the tracks that a reader found to those that training can use."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from sotlab.core.boxes import has_area
from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import counted, listing
from sotlab.core.findings import Findings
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


def holding_out(
    tracks: list[Sequence], share: float, root: Path, findings: Findings
) -> TrainingVideos:
    """Holds out videos at even steps through their names: at least one, and never all."""
    kept = _usable(tracks, findings)
    videos = sorted({track.folder for track in kept})
    if len(videos) < 2:
        findings.defect(
            f"data.root={root} has {counted(len(videos), 'video')} with a box in two frames. "
            "Training needs two: one to learn from, and one to hold out."
        )
    count = min(max(round(share * len(videos)), 1), len(videos) - 1)
    held = {videos[(2 * step + 1) * len(videos) // (2 * count)] for step in range(count)}
    train = [track for track in kept if track.folder not in held]
    return _counting_losses(tracks, train, [track for track in kept if track.folder in held])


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
