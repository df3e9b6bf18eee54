"""metrics.json: an evaluation's scores. It is written last, and so marks a finished run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sotlab.core.files import read_json, write_json
from sotlab.core.run_files import ResultFile
from sotlab.evaluation.confidence import foresight
from sotlab.evaluation.results import Evaluation

FORMAT_VERSION = 1


def write_metrics(folder: Path, evaluation: Evaluation, notes: Mapping[str, object]) -> None:
    targets = {
        name: {
            **evaluation.scores([name]),
            "success_curve": curves.success.tolist(),
            "precision_curve": curves.precision.tolist(),
            "normalised_precision_curve": curves.normalised_precision.tolist(),
        }
        for name, curves in evaluation.by_target.items()
    }
    content = {
        "format_version": FORMAT_VERSION,
        "benchmark": evaluation.benchmark.label,
        "protocol": evaluation.protocol,
        **evaluation.scores(),
        "fps": evaluation.fps,
        "batch_fps": evaluation.batch_fps,
        "confidence": (found := foresight(evaluation)) and found._asdict(),
        "long_term": (long_term := evaluation.long_term) and long_term._asdict(),
        "intervals": {key: one.interval() for key, one in evaluation.per_target().items()},
        **notes,
        "attributes": {tag: evaluation.scores(some) for tag, some in evaluation.attributes.items()},
        "targets": targets,
    }
    write_json(folder / ResultFile.METRICS, content)


def read_metrics(folder: Path) -> dict[str, Any]:
    return read_json(folder / ResultFile.METRICS, FORMAT_VERSION)
