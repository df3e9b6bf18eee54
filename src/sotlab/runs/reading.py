"""Reads finished runs back. Nothing in their files is imported, resolved or instantiated."""

import csv
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, listing
from sotlab.core.run_files import (
    BEST,
    GENERATED_SAMPLES,
    LOGS,
    WANDB,
    RecordFile,
    ResultFile,
    WorkFile,
)
from sotlab.core.settings import Settings, override_key
from sotlab.datasets.folders import find_marked, visible
from sotlab.datasets.integrity import fingerprint
from sotlab.evaluation.comparison import Entry, TrainingLog, frames_at_hand
from sotlab.evaluation.exchange.formats import run_files
from sotlab.evaluation.exchange.importing import REPEATABLE, import_results, repeated
from sotlab.evaluation.exchange.locating import Source
from sotlab.evaluation.metrics_file import read_metrics
from sotlab.evaluation.protocols import ChosenBenchmark, Protocol, Run, runs_of
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.storage import read_benchmark, read_trajectory
from sotlab.runs.experiment import Experiment
from sotlab.runs.identity import is_incidental
from sotlab.runs.record import read_evaluation_record, read_record
from sotlab.runs.version_0_1 import reopen_benchmark

# outputs/<date>/<time>/<job of a sweep>
_DEEPEST_RUN = 3
_NOT_JOBS = (ResultFile.REPORT, WANDB, LOGS)


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    entry: Entry
    further: tuple[Entry, ...] = ()
    """Its finished evaluations on other benchmarks, or under other protocols."""
    experiment: Settings | None = None
    """The same for runs that differ only in their seed. None for outside results."""
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)
    asked: tuple[str, ...] = ()
    """The keys on its command line."""
    number: int = 0
    """In its sweep."""

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.entry, *self.further


def is_run(folder: Path) -> bool:
    return (folder / RecordFile.RUN).is_file()


def is_finished(folder: Path) -> bool:
    return is_run(folder) and (folder / ResultFile.METRICS).is_file()


def is_trained(folder: Path) -> bool:
    return is_finished(folder) and (folder / BEST).is_file()


def find_runs(folder: Path) -> list[Path]:
    """List the runs at or under a folder, with the jobs of sweeps that never started."""
    if is_run(folder):
        return [folder]
    runs = set(find_marked(folder, RecordFile.RUN.__eq__, _DEEPEST_RUN))
    for sweep in {folder, *(run.parent for run in runs)}:
        if (sweep / WorkFile.MULTIRUN).exists():
            jobs = [sweep / name for name in os.listdir(sweep) if visible(name)]
            runs |= {
                job
                for job in jobs
                if job.is_dir()
                and job.name not in _NOT_JOBS
                and not any(run.is_relative_to(job) for run in runs)
            }
    return sorted(runs)


def trained_runs(place: Path) -> list[Path]:
    """List the finished trainings at or under a place, in the order of their sweeps' jobs."""
    runs = filter(is_trained, find_runs(place)) if place.is_dir() else ()
    return sorted(runs, key=lambda run: (run.parent, read_record(run).get("job_number", 0)))


def open_run(folder: Path, cache_dir: str, named: Benchmark | None = None) -> StoredRun:
    """Read a run. `named` supplies the ground truth of a run from 0.1, which did not store it."""
    metrics, record = read_metrics(folder), read_record(folder)
    with _unless_damaged(folder):
        own = Experiment.of(record, _config(folder))
        if (folder / ResultFile.BENCHMARK).exists():
            benchmark = _with_own_frames(read_benchmark(folder), record)
        else:
            benchmark = reopen_benchmark(folder, metrics, own.settings, cache_dir, named)
        facts = _facts(folder, record, own.settings)
        entry = _entry(folder, metrics, benchmark, facts)
        entry = replace(entry, training=_training_log(folder, metrics, benchmark))
        if "batch_fps" not in metrics and _ran_side_by_side(record, own.settings):
            entry = replace(entry, fps=None, batch_fps=entry.fps)  # 0.4 had one key for both.
        others = sorted(folder.glob(f"{ResultFile.EVALUATIONS}/*/{ResultFile.METRICS}"))
        others.sort(key=lambda file: file.parent.name.partition("-")[0] != benchmark.name)
        further = tuple(_further_entry(file.parent, facts) for file in others)
        identity, settings, asked, number = own.after(record.get("origin"))
        experiment = None if settings["task"] == "score" else identity
        return StoredRun(
            folder, entry, further, experiment, record["seed"], settings, asked, number
        )


def origin_of(folder: Path) -> Settings:
    """Describe a training run for the record of an evaluation of its weights."""
    record, metrics = read_record(folder), read_metrics(folder)
    with _unless_damaged(folder):
        experiment = Experiment.of(record, _config(folder))
        return {"seed": record["seed"], "name": name_in(metrics), **experiment._asdict()}


def open_results(source: Source, chosen: ChosenBenchmark) -> Entry:
    """Read and score the boxes of another toolkit."""
    evaluation = import_results(source.folders, *chosen, source.in_file_names)
    facts = {"Folder": listing(one.name for one in source.folders), "Made by": "outside results"}
    return Entry(source.name, evaluation, evaluation.fps, facts)


def name_in(metrics: Mapping[str, Any]) -> str:
    return str(metrics.get("name", metrics["tracker"]))


@contextmanager
def _unless_damaged(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, IndexError, yaml.YAMLError) as error:
        raise SotlabError(
            f"The files in {folder} are damaged or incomplete ({error!r}). Restore them."
        ) from error


def _config(folder: Path) -> Settings:
    config: Settings = yaml.safe_load((folder / WorkFile.CONFIG).read_bytes())
    return config


def _entry(folder: Path, metrics: Settings, benchmark: Benchmark, facts: dict[str, str]) -> Entry:
    runs = _runs_in(folder, benchmark, metrics["protocol"])
    trajectories = [read_trajectory(folder, run, benchmark.rules) for run in runs]
    evaluation = Evaluation(benchmark, trajectories, metrics["protocol"])
    speed = metrics.get("batch_fps")
    return Entry(name_in(metrics), evaluation, metrics["fps"], facts, batch_fps=speed)


def _ran_side_by_side(record: dict[str, Any], settings: Settings) -> bool:
    count = settings.get("runtime.side_by_side", 1)
    # Only a CPU's name ends with its instruction set in brackets.
    return not record.get("device", ")").endswith(")") if count == "auto" else count != 1


def _further_entry(folder: Path, facts: dict[str, str]) -> Entry:
    benchmark = _with_own_frames(read_benchmark(folder), read_evaluation_record(folder))
    return _entry(folder, read_metrics(folder), benchmark, facts)


def _with_own_frames(benchmark: Benchmark, record: dict[str, Any]) -> Benchmark:
    """Keep the frames only if they are the ones that were tracked.

    A stranger's run could otherwise name any picture on this machine, and have it put on a page.
    """
    at_hand = all(frames_at_hand(target) for target in benchmark.targets if target.has_frames)
    if at_hand and fingerprint(benchmark.targets) == record["fingerprints"]["benchmark"]:
        return benchmark
    return replace(benchmark, targets=[target.without_frames() for target in benchmark.targets])


def _runs_in(folder: Path, benchmark: Benchmark, protocol: Protocol) -> list[Run]:
    runs = []
    for target in benchmark.targets:
        # Without its frames, which may be on another machine.
        planned = runs_of(target.without_frames(), protocol, benchmark.rules)
        repetitions = folder / ResultFile.BOXES / target.name
        if protocol in REPEATABLE and repetitions.is_dir():
            planned = repeated(planned[0], len(run_files(repetitions)))
        runs += planned
    return runs


def _facts(folder: Path, record: dict[str, Any], settings: Settings) -> dict[str, str]:
    task = record["choices"]["task"]
    facts = {
        "Folder": "/".join(folder.resolve().parts[-2:]),
        "Made by": "outside results" if task == "score" else f"task={task}",
        "Date": record["started"][:10],
    }
    if task != "score":
        # A report is passed on, and paths say more about a machine than about an experiment.
        keys = {override: override_key(override) for override in record["overrides"]}
        shown = [
            override.removeprefix("++")
            for override, key in keys.items()
            if key.partition(".")[0] in settings or key in settings or key == "callbacks"
            if key in ("experiment", "method")
            or not (is_incidental(key) or key in ("task", "seed", "name"))
        ]
        facts |= {
            "Settings": " ".join(shown),
            "Seed": str(record["seed"]),
            "Device": record["device"],
            "Commit": _abbreviated(record["code"]),
            "Checkpoint": _abbreviated(record["fingerprints"]["checkpoint"]),
        }
    return {key: value for key, value in facts.items() if value}


def _abbreviated(digest: str | None) -> str:
    number, dash, state = (digest or "").partition("-")
    return number[:10] + dash + state


def _training_log(
    folder: Path, metrics: dict[str, Any], benchmark: Benchmark
) -> TrainingLog | None:
    path = folder / WorkFile.METRICS_LOG
    if "epochs" not in metrics or not path.is_file():
        return None
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    columns = {
        "Training loss": "train/mean_loss",
        "Held-out training videos": "val/success_auc",
        metrics["benchmark"]: f"{benchmark.name}/success_auc",
    }
    series = {
        title: {int(row["epoch"]): float(row[column]) for row in rows if row.get(column)}
        for title, column in columns.items()
    }
    samples = folder / GENERATED_SAMPLES
    return TrainingLog(
        series, metrics["epochs"]["best"]["epoch"], samples if samples.is_file() else None
    )
