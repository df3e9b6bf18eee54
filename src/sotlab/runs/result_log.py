"""What W&B gets of a run's result. The keys are the same for every task and benchmark."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from sotlab.core.errors import FrameError
from sotlab.core.progress import console
from sotlab.core.run_files import BEST, LAST, ResultFile
from sotlab.core.tracker import Estimate
from sotlab.evaluation.comparison import frames_at_hand
from sotlab.evaluation.failures import find_failures
from sotlab.evaluation.results import Evaluation
from sotlab.report.vocabulary import attribute_title
from sotlab.runs.spec import RunSpec
from sotlab.training.run_logger import RunLogger

SCORE, RESULT = "score", "result"


def log_result(run: RunSpec, logger: RunLogger, evaluation: Evaluation) -> None:
    """Log the evaluation that the run's report shows. Its scores replace the last epoch's."""
    if logger.mode == "disabled" or evaluation.benchmark.withheld:
        return
    scores, key = evaluation.scores_and_speed(), evaluation.headline
    logger.summarise("", {SCORE: scores[key], "score_name": key})
    for prefix in (RESULT, evaluation.benchmark.name):
        logger.summarise(prefix, scores)
        logger.plot_curves(prefix, evaluation.curves())
    for name, records in _tables(evaluation).items():
        if records:
            # A dashboard joins the tables of all runs.
            owner = [logger.wandb.run.config["arm"], run.config["seed"]]
            rows = [[*owner, *one.values()] for one in records]
            logger.table(f"{RESULT}/{name}", ["arm", "seed", *records[0]], rows)
    try:
        _log_clips(logger, evaluation, run.config["wandb"]["videos"])
    except (FrameError, OSError) as error:  # They must not cost the result.
        console.print(f"W&B gets no videos. {error}")


def log_artifacts(run: RunSpec, logger: RunLogger) -> None:
    report = [run.folder / ResultFile.PAGE, *sorted((run.folder / ResultFile.REPORT).rglob("*"))]
    places = {"model": [run.folder / BEST, run.folder / LAST], "report": report}
    found = {kind: list(filter(Path.is_file, paths)) for kind, paths in places.items()}
    if run.config["wandb"]["artifacts"] and logger.mode != "disabled":
        logger.wandb.log_artifacts({kind: files for kind, files in found.items() if files})


def _tables(evaluation: Evaluation) -> dict[str, list[dict[str, Any]]]:
    rules = evaluation.benchmark.rules
    return {
        "targets": [
            {"target": one.name, "frames": len(one), **evaluation.scores([one.name])}
            for one in evaluation.benchmark.targets
        ],
        "attributes": [
            {"attribute": attribute_title(tag), "targets": len(some), **evaluation.scores(some)}
            for tag, some in evaluation.attributes.items()
        ],
        "failures": [
            {
                "target": one.run.sequence.name,
                "run": one.run.number + 1,
                "lost_at_frame": int(one.run.sequence.frame_numbers[failure.lost_at]),
                "frames_lost": failure.frames,
                "found_again": failure.found_at is not None,
            }
            for one in evaluation.trajectories
            for failure in find_failures(one.measures(rules).overlap)
        ],
    }


def _log_clips(logger: RunLogger, evaluation: Evaluation, count: int) -> None:
    """Show the same targets for every run on a benchmark, so that runs can be seen side by side."""
    from sotlab.media.clips import write_clip  # It brings PyAV along.

    filmed = list(filter(frames_at_hand, evaluation.benchmark.targets))
    if not (count := min(count, len(filmed))):
        return
    with tempfile.TemporaryDirectory(prefix="sotlab-") as scratch:
        captions = {}
        for at in range(count):
            target = filmed[at * len(filmed) // count]
            tracked = evaluation.runs[target.name][0]
            levels = (
                np.ones(len(tracked.boxes)) if tracked.confidences is None else tracked.confidences
            )
            # A stored run has no frames of its own.
            places = np.searchsorted(target.frame_numbers, tracked.run.sequence.frame_numbers)
            path = Path(scratch, f"{at}.mp4")
            write_clip(path, target[places], list(map(Estimate, tracked.boxes, levels)))
            score = evaluation.scores([target.name])[evaluation.headline]
            captions[path] = f"{target.name}: {score:.3f}"
        logger.videos(f"{RESULT}/videos", captions)
