"""task=track: follow one or more objects through the user's own video."""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sotlab.config.checkpoints import with_checkpoint
from sotlab.config.job import Job
from sotlab.config.launching import one_device
from sotlab.config.trackers import TrackerFactory, needs_torch
from sotlab.core.errors import SotlabError, counted, require
from sotlab.core.frames import Image
from sotlab.core.processes import cores
from sotlab.core.progress import progress
from sotlab.core.seeds import seed_by
from sotlab.core.settings import checked
from sotlab.core.tracker import checked_first_box
from sotlab.evaluation.following import Follower, Start
from sotlab.media.background import read_ahead
from sotlab.media.footage import Footage, Frame
from sotlab.media.opening import first_frame, open_footage
from sotlab.runs.folder import refuse_used_folder
from sotlab.runs.record import write_record
from sotlab.runs.tracking import tracking_results
from sotlab.runtime.threads import torch_threads

_MOST_TARGETS = 200
# From so many bytes on, decoding and encoding keep a core busy.
_LARGE_FRAME = 3_000_000

FrameNumber = Annotated[int, Field(ge=0, strict=True)]


@checked
def track(
    job: Job,
    video: str | int,
    box: object,
    start_frame: FrameNumber | list[FrameNumber],
    frame_rate: Annotated[float, Field(ge=0.01, le=10_000)] | None,
    annotate: bool,
) -> None:
    refuse_used_folder(job.folder)
    with (
        open_footage(Path(str(video)).expanduser(), frame_rate) as source,
        read_ahead(source.frames) as decoded,
    ):
        footage = source._replace(frames=decoded)
        first = first_frame(footage, video)
        starts = _starts(box, start_frame, first.image)
        job, hardware = with_checkpoint(job), one_device(job, wants_gpu=needs_torch(job))
        factory = TrackerFactory(job, hardware.device_name)
        # ONNX Runtime keeps the number of threads with which it is loaded.
        spares_a_core = first.image.size > _LARGE_FRAME and needs_torch(job)
        with torch_threads(max(cores() - 1, 1)) if spares_a_core else nullcontext():
            tracker, precision, device = factory.load()
        job.refuse_unread()

        follower = Follower(tracker, lambda: factory.load().tracker, starts)
        frames = _numbered(footage, first, starts)
        number, first = next(frames)
        seed_by(job.config["seed"])
        estimates = follower.step(number, first.image)
        facts = {"precision": {"tracking": precision}, "fingerprints": job.checkpoint_fingerprint}
        write_record(job.describe(hardware.facts(device), **facts))
        with tracking_results(job.folder, footage, first, len(starts), annotate) as add:
            add(number, first, estimates)
            for number, frame in frames:
                add(number, frame, follower.step(number, frame.image))


def _starts(box: Any, start_frame: int | list[int], image: Image) -> list[Start]:
    are_several = isinstance(box, list) and bool(box) and all(isinstance(one, list) for one in box)
    boxes = box if are_several else [box]
    require(len(boxes) <= _MOST_TARGETS, f"box names over {_MOST_TARGETS} targets. Name fewer.")
    frames = start_frame if isinstance(start_frame, list) else [start_frame] * len(boxes)
    require(
        len(frames) == len(boxes),
        f"start_frame has {counted(len(frames), 'number')} for {counted(len(boxes), 'target')}. "
        "Give one for all, or one for each.",
    )
    for one in (checked_first_box(one, image) for one in boxes):
        require(
            one[2:].max() > 1,
            f"box={one.tolist()} is no larger than a pixel. Give it in pixels, not as shares of "
            "the frame.",
        )
    return list(map(Start, frames, boxes))


def _numbered(footage: Footage, first: Frame, starts: list[Start]) -> Iterator[tuple[int, Frame]]:
    """Yield the frames from the earliest start on, all in the pixels of the video's first."""
    earliest, latest, number = min(one.frame for one in starts), max(one.frame for one in starts), 0
    frames = progress("Tracking", chain([first], footage.frames), total=footage.length)
    for number, frame in enumerate(frames):
        if number >= earliest:
            yield number, frame.sized_as(first)
    if number < latest:
        raise SotlabError(
            f"start_frame={latest} lies past the video's last frame, {number}. Frames count from 0."
        )
