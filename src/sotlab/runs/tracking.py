"""The files of task=track: the boxes, their table, and the annotated video."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TextIO

import numpy as np

from sotlab.core.box_files import format_boxes
from sotlab.core.errors import SotlabError, counted, if_stopped, listing
from sotlab.core.files import naming
from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile, track_boxes_name
from sotlab.core.tracker import Estimate
from sotlab.media.annotation import annotated
from sotlab.media.background import written_behind
from sotlab.media.footage import Footage, Frame
from sotlab.media.writing import writing_mp4


@contextmanager
def tracking_results(
    folder: Path, footage: Footage, first: Frame, targets: int, annotate: bool
) -> Iterator[Callable[[int, Frame, Mapping[int, Estimate]], None]]:
    """Yield a function that has a frame's results written, while the tracker goes on."""
    # A single target needs no number.
    labels = [str(at + 1) for at in range(targets)] if targets > 1 else [""]
    paths = [folder / track_boxes_name(label) for label in labels]
    done = absent = 0

    def add(number: int, frame: Frame, estimates: Mapping[int, Estimate]) -> None:
        nonlocal done, absent
        shown = {}
        for at, one in estimates.items():
            shown[labels[at]] = one
            boxes[at].write(row := format_boxes(one.box[None].round(2), origin=0))
            cells = number, f"{float(frame.time):.6f}", labels[at], row.rstrip()
            table.write(f"{','.join(filter(None, map(str, cells)))},{one.confidence:.4f}\n")
        done, absent = done + 1, absent + any(one.absent for one in shown.values())
        if show:
            show(Frame(annotated(frame.image, shown), frame.time - first.time))

    film = writing_mp4(
        folder / ResultFile.TRACK_VIDEO, first._replace(time=Fraction()), footage.rate
    )
    with (
        if_stopped(f"The boxes so far are in {listing(paths, 1)}."),
        naming(folder),
        ExitStack() as files,
    ):
        boxes = [files.enter_context(_writing_rows(path)) for path in paths]
        table = files.enter_context(_writing_rows(folder / ResultFile.TRACK_TABLE))
        show = files.enter_context(film) if annotate else None
        table.write(f"frame,seconds,{'target,' * (targets > 1)}x,y,w,h,confidence\n")
        try:
            with written_behind(add) as queue:
                yield lambda number, frame, estimates: queue(number, frame, _copied(estimates))
        except SotlabError as error:
            kept = f"The results of the first {counted(done, 'frame')} are kept in {folder}."
            raise SotlabError(f"{error} {kept}") from error
    console.print(f"Tracked {counted(done, 'frame')}.")
    if absent:
        subject = "A target" if targets > 1 else "The target"
        console.print(f"{subject} was absent in {absent:,}. They have the confidence 0.")
    console.print(f"Output: {folder}")


def _copied(estimates: Mapping[int, Estimate]) -> dict[int, Estimate]:
    """A tracker may later change the arrays that it returned."""
    return {
        at: Estimate(np.array(box, np.float64), np.float64(confidence))
        for at, (box, confidence) in estimates.items()
    }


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
