"""A run's further evaluations: other benchmarks, and a sweep's multi-start runs.

Each has a folder of its own, and is no part of the run's identity. So a finished run can gain one.
"""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from sotlab.core.datasets import Benchmark
from sotlab.core.digests import text_digest
from sotlab.core.errors import require
from sotlab.core.files import copy_file, write_json
from sotlab.core.run_files import RecordFile, ResultFile
from sotlab.core.sequence import Sequence
from sotlab.core.settings import Settings
from sotlab.datasets.integrity import fingerprints, refuse_benchmark_videos
from sotlab.evaluation.protocols import ChosenBenchmark
from sotlab.evaluation.sharing import Track
from sotlab.evaluation.storage import boxes_path, write_trajectory
from sotlab.evaluation.trajectory import Trajectory
from sotlab.report.terminal import print_result
from sotlab.runs.boxes import BoxFolder
from sotlab.runs.log import RunLog
from sotlab.runs.record import FORMAT_VERSION, read_evaluation_record, read_record
from sotlab.runs.results import store_scores


class FurtherEvaluations:
    def __init__(self, log: RunLog, chosen: Mapping[str, ChosenBenchmark]) -> None:
        self.log, self.run, self.ranks = log, log.run, log.ranks
        folder = self.run.folder / ResultFile.EVALUATIONS
        self.folders = [BoxFolder(folder / name, one, self.ranks) for name, one in chosen.items()]
        self.records = {one: _record(one, self.run.config["cache_dir"]) for one in self.folders}

    def check(self, learnt_from: list[Sequence]) -> None:
        """Find any fault now, and not when the training or the first benchmark is over."""
        for boxes in self.folders:
            self.ranks.run_on_rank_zero(partial(self._check, boxes, learnt_from))

    def complete(self, track_for: Callable[[Benchmark], Track]) -> bool:
        """Score what is missing, and tell whether anything was. The folder must be locked."""
        added = False
        for boxes in self.folders:
            waiting = self.ranks.run_on_rank_zero(partial(self._claim, boxes))
            if waiting is None:
                continue
            added = True
            fresh = boxes.track(waiting, track_for(boxes.benchmark)) if waiting else []
            if self.ranks.is_first:
                self._score(boxes, fresh)
        return added

    def _check(self, boxes: BoxFolder, learnt_from: list[Sequence]) -> None:
        require(
            not (boxes.folder / RecordFile.EVALUATION).exists() or self._holds(boxes.folder, boxes),
            f"{boxes.folder} holds results on other videos or from other starts, and is not "
            "overwritten. Choose another output_dir, or score the run there with trained=.",
        )
        boxes.verify(quickly=not learnt_from)
        refuse_benchmark_videos(learnt_from, boxes.benchmark)

    def _holds(self, folder: Path, boxes: BoxFolder) -> bool:
        is_begun = (folder / RecordFile.EVALUATION).is_file()
        return is_begun and read_evaluation_record(folder) == self.records[boxes]

    def _claim(self, boxes: BoxFolder) -> list[int] | None:
        """Return the runs to do, or None if it is scored. A duplicate copies its original's."""
        if boxes.is_scored and not boxes.waiting():
            return None
        write_json(boxes.folder / RecordFile.EVALUATION, self.records[boxes])
        if original := self._original():
            source = Path(original, ResultFile.EVALUATIONS, boxes.folder.name)
            if self._holds(source, boxes):
                drafts = shutil.ignore_patterns(".*", ResultFile.METRICS)
                shutil.copytree(
                    source, boxes.folder, ignore=drafts, copy_function=copy_file, dirs_exist_ok=True
                )
        return boxes.waiting()

    def _original(self) -> Path | None:
        """Return the run that this one duplicates, if it is in a folder that the command names."""
        sweep, named = self.run.sweep, read_record(self.run.folder).get("same_as")
        if not (sweep and named):
            return None
        original, places = Path(named).resolve(), (sweep.folder, *sweep.reuse)
        return original if any(original.is_relative_to(one.resolve()) for one in places) else None

    def _score(self, boxes: BoxFolder, fresh: list[Trajectory]) -> None:
        for one in fresh:  # A training's other machines need not share the first one's disk.
            if not boxes_path(boxes.folder, one.run).exists():
                write_trajectory(boxes.folder, one, boxes.benchmark.rules)
        evaluation = boxes.evaluation(fresh)
        if not boxes.benchmark.withheld:
            self.log.logger.summarise(boxes.folder.name, evaluation.scores_and_speed())
        store_scores(
            replace(self.run, folder=boxes.folder), evaluation, self.run.choices["tracker"]
        )
        print_result(evaluation, boxes.folder)


def _record(boxes: BoxFolder, cache_dir: str) -> Settings:
    """Describe the videos and the runs, to tell a later command whether it asks for the same."""
    benchmark = boxes.benchmark
    return {
        "format_version": FORMAT_VERSION,
        "protocol": boxes.protocol,
        "rules": str(benchmark.rules),
        "anchors": text_digest(repr(target.anchors) for target in benchmark.targets),
        "fingerprints": fingerprints(cache_dir, benchmark=benchmark.targets),
    }
