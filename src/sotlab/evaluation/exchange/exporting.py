"""Writes OPE boxes as the got10k package and the servers of GOT-10k and TrackingNet read them."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sotlab.core.box_files import format_boxes
from sotlab.core.datasets import Rules
from sotlab.core.files import replacing, write_text
from sotlab.core.run_files import ResultFile
from sotlab.evaluation.exchange.importing import UNSCORED_FIRST_ROWS
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.scores import as_scored


def export(folder: Path, evaluation: Evaluation) -> None:
    if evaluation.protocol != "ope":
        return
    if evaluation.benchmark.name == "otb":
        if all(len(runs) == 1 for runs in evaluation.runs.values()):  # It takes no repetitions.
            _write_otb_results(folder / ResultFile.GOT10K, evaluation)
    elif evaluation.benchmark.name == "trackingnet":
        _write_trackingnet_submission(folder / ResultFile.SUBMISSION, evaluation)
    elif evaluation.benchmark.rules is Rules.GOT10K and (evaluation.fps or evaluation.batch_fps):
        _write_submission(folder / ResultFile.SUBMISSION, evaluation)


def _write_otb_results(folder: Path, evaluation: Evaluation) -> None:
    for name, (trajectory,) in evaluation.runs.items():
        # That package has no rule for failed boxes, and scores Tiger1 from its first image.
        boxes = as_scored(trajectory.boxes, trajectory.run.sequence.boxes)
        boxes = np.pad(boxes, ((UNSCORED_FIRST_ROWS.get(name, 0), 0), (0, 0)), mode="edge")
        spelling = "Human4" if name == "Human4-2" else name.replace("-", ".")
        write_text(folder / f"{spelling}.txt", format_boxes(boxes))


@contextmanager
def _archive(path: Path) -> Iterator[zipfile.ZipFile]:
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        yield archive


def _write_trackingnet_submission(path: Path, evaluation: Evaluation) -> None:
    with _archive(path) as archive:
        for name, (trajectory,) in evaluation.runs.items():
            # Its server has no rule for failed boxes.
            boxes = as_scored(trajectory.boxes, trajectory.run.sequence.boxes)
            archive.writestr(f"{name}.txt", format_boxes(boxes.round(2), origin=0))


def _write_submission(path: Path, evaluation: Evaluation) -> None:
    with _archive(path) as archive:
        for name, runs in evaluation.runs.items():
            for number, trajectory in enumerate(runs, start=1):
                boxes = format_boxes(trajectory.boxes, origin=0)
                archive.writestr(f"{name}/{name}_{number:03d}.txt", boxes)
            seconds = np.column_stack([one.seconds for one in runs if one.seconds is not None])
            rows = (",".join(f"{one:.8f}" for one in row) + "\n" for row in seconds)
            archive.writestr(f"{name}/{name}_time.txt", "".join(rows))
