"""The files of task=track: the boxes, their table, and the annotated video."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

import numpy as np

from sotlab.core.box_files import format_boxes
from sotlab.core.errors import SotlabError, counted, if_stopped
from sotlab.core.files import naming
from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile
from sotlab.core.tracker import Estimate
from sotlab.media.annotation import annotated
from sotlab.media.footage import Footage, Frame
from sotlab.media.writing import writing_mp4


@contextmanager
def tracking_results(
    folder: Path, footage: Footage, first: Frame, annotate: bool
) -> Iterator[Callable[[Frame, Estimate], None]]:
    """Yield a function that writes a frame's rows at once, so that no stop can lose them."""
    film = writing_mp4(folder / ResultFile.TRACK_VIDEO, first, footage.rate)
    done = absent = 0

    def add(frame: Frame, estimate: Estimate) -> None:
        nonlocal done, absent
        box, confidence = np.array(estimate[0], np.float64), np.float64(estimate[1])
        boxes.write(row := format_boxes(box[None].round(2), origin=0))
        table.write(f"{done},{float(frame.time):.6f},{row.rstrip()},{confidence:.4f}\n")
        estimate = Estimate(box, confidence)
        done, absent = done + 1, absent + estimate.absent
        if show:
            show(frame._replace(image=annotated(frame.image, estimate)))

    with (
        if_stopped(f"The boxes so far are in {folder / ResultFile.TRACK_BOXES}."),
        naming(folder),
        _writing_rows(folder / ResultFile.TRACK_BOXES) as boxes,
        _writing_rows(folder / ResultFile.TRACK_TABLE) as table,
        film if annotate else nullcontext() as show,
    ):
        table.write("frame,seconds,x,y,w,h,confidence\n")
        try:
            yield add
        except SotlabError as error:
            kept = f"The results of the first {counted(done, 'frame')} are kept in {folder}."
            raise SotlabError(f"{error} {kept}") from error
    console.print(f"Tracked {counted(done, 'frame')}.")
    if absent:
        console.print(f"The target was absent in {absent:,}. They have the confidence 0.")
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
