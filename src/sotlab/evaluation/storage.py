"""An evaluation's files: metrics.json and boxes/<Target>.txt."""

from collections.abc import Mapping
from pathlib import Path

from sotlab.core.box_files import format_boxes
from sotlab.core.files import write_json, write_text
from sotlab.evaluation.results import Evaluation, Trajectory

FORMAT_VERSION = 1


def write_boxes(folder: Path, trajectory: Trajectory) -> None:
    path = folder / "boxes" / f"{trajectory.run.sequence.name}.txt"
    write_text(path, format_boxes(trajectory.boxes))


def write_metrics(folder: Path, evaluation: Evaluation, notes: Mapping[str, object]) -> None:
    targets = {
        name: {
            **curves.scores(),
            "success_curve": curves.success.tolist(),
            "precision_curve": curves.precision.tolist(),
        }
        for name, curves in evaluation.by_target.items()
    }
    content = {
        "format_version": FORMAT_VERSION,
        "benchmark": evaluation.benchmark.label,
        "protocol": "ope",
        **evaluation.overall.scores(),
        "fps": evaluation.fps,
        **notes,
        "attributes": {tag: curves.scores() for tag, curves in evaluation.by_attribute.items()},
        "targets": targets,
    }
    write_json(folder / "metrics.json", content)
