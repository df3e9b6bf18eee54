"""task=track: follow an object through the user's own video."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from fractions import Fraction
from pathlib import Path
from typing import Annotated, TextIO

import numpy as np
from pydantic import Field

from sotlab.core.box_files import format_boxes
from sotlab.core.errors import SotlabError, counted, require
from sotlab.core.files import naming
from sotlab.core.progress import console, progress
from sotlab.core.seeds import seed_by
from sotlab.core.settings import checked
from sotlab.core.tracker import Estimate, checked_first_box
from sotlab.media.annotation import annotated
from sotlab.media.footage import (
    USUAL_RATE,
    Footage,
    Frame,
    folder_footage,
    is_photo,
    photo_footage,
)
from sotlab.media.reading import file_footage
from sotlab.media.writing import writing_mp4
from sotlab.tasks.assembly import build_tracker
from sotlab.tasks.checkpoints import STORED_GROUPS
from sotlab.tasks.hardware import find_hardware
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.record import if_stopped, write_record
from sotlab.tasks.setup import choose_parts, refuse_idle_network

BOXES_FILE, TABLE_FILE, VIDEO_FILE = "boxes.txt", "track.csv", "tracked.mp4"


@checked
def track(
    job: Job,
    video: str | int,
    box: object,
    frame_rate: Annotated[float, Field(ge=0.01, le=10_000)] | None,
    annotate: bool,
) -> None:
    own = ("video", "box", "frame_rate", "annotate")
    job = job.only(*own, *STORED_GROUPS, "checkpoint", "runtime", "trainer")
    refuse_used_folder(job.folder)
    with _open(Path(str(video)).expanduser(), frame_rate) as footage:
        if (first := next(footage.frames, None)) is None:
            raise SotlabError(f"video={video} holds no frame, or is cut off. Copy it again.")
        height, width = first.image.shape[:2]
        require(
            min(width, height) > 1,
            f"video={video} is {width}x{height}, too thin to track in. Name a video of at least "
            "2 pixels a side.",
        )
        start = checked_first_box(box, first.image)  # type: ignore[arg-type]
        require(
            start[2:].max() > 1,
            f"box={start.tolist()} is no larger than a pixel. Give it in pixels, not as shares of "
            "the frame.",
        )
        hardware, (parts, checkpoint) = find_hardware(job.part("trainer")), choose_parts(job)
        refuse_idle_network(job, parts["tracker"])
        runtime = job.part("runtime").build()
        tracker, precision, device = build_tracker(parts, checkpoint, runtime, hardware.device)
        seed_by(job.config.seed)
        tracker.init(first.image, start.copy())

        facts = {
            "precision": {"tracking": precision},
            "fingerprints": {"checkpoint": checkpoint and checkpoint.sha256},
        }
        write_record(job, parts.values(), hardware.facts(device) | facts)
        with _results(job.folder, footage, first, annotate) as add:
            add(first, Estimate(start, 1.0))
            for frame in progress("Tracking", footage.frames, total=footage.length, initial=1):
                frame = frame.sized_as(first)  # So that all boxes are in the same pixels.
                add(frame, tracker.update(frame.image))


def _open(path: Path, frame_rate: float | None) -> AbstractContextManager[Footage]:
    require(path.exists(), f"video={path} does not exist. Name a video file or a folder of frames.")
    rate = Fraction(frame_rate).limit_denominator(1001) if frame_rate else None
    if path.is_dir():
        return nullcontext(folder_footage(path, rate or USUAL_RATE))
    if is_photo(path):
        return nullcontext(photo_footage([path], rate or USUAL_RATE))
    return file_footage(path, rate)


@contextmanager
def _results(
    folder: Path, footage: Footage, first: Frame, annotate: bool
) -> Iterator[Callable[[Frame, Estimate], None]]:
    """Each row is written at once, so that whatever ends the run, the boxes so far are kept."""
    film = writing_mp4(folder / VIDEO_FILE, first, footage.rate)
    done = 0

    def add(frame: Frame, estimate: Estimate) -> None:
        nonlocal done
        box, confidence = np.array(estimate[0], np.float64), np.float64(estimate[1])
        boxes.write(row := format_boxes(box[None].round(2), origin=0))
        table.write(f"{done},{float(frame.time):.6f},{row.rstrip()},{confidence:.4f}\n")
        done += 1
        if show:
            show(frame._replace(image=annotated(frame.image, Estimate(box, confidence))))

    with (
        if_stopped(f"The boxes so far are in {folder / BOXES_FILE}."),
        naming(folder),
        _writing_rows(folder / BOXES_FILE) as boxes,
        _writing_rows(folder / TABLE_FILE) as table,
        film if annotate else nullcontext() as show,
    ):
        table.write("frame,seconds,x,y,w,h,confidence\n")
        try:
            yield add
        except SotlabError as error:
            kept = f"The results of the first {counted(done, 'frame')} are kept in {folder}."
            raise SotlabError(f"{error} {kept}") from error
    console.print(f"Tracked {counted(done, 'frame')}.")
    console.print(f"Output: {folder}")


@contextmanager
def _writing_rows(path: Path) -> Iterator[TextIO]:
    """Drop the half row that a full disk leaves, since it could be read as another box."""
    file = path.open("x", buffering=1)
    try:
        with file:
            yield file
    except OSError:
        os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
        raise
