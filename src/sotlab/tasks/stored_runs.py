"""Reads a finished run's folder back. Nothing in it is imported, resolved or instantiated."""

import csv
from pathlib import Path
from typing import Any

import yaml

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, require
from sotlab.datasets.generated.library import generated_benchmark
from sotlab.datasets.integrity import fingerprint
from sotlab.datasets.otb import read_otb
from sotlab.evaluation.comparison import Entry, TrainingLog
from sotlab.evaluation.exchange.formats import run_files
from sotlab.evaluation.exchange.importing import import_results, repeated
from sotlab.evaluation.metrics_file import METRICS_FILE, read_metrics
from sotlab.evaluation.protocols import Protocol, Run, runs_of
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.storage import BENCHMARK_FILE, read_benchmark, read_trajectory
from sotlab.tasks.record import read_record

# A report is passed on, and these say more about a machine than about an experiment.
_PRIVATE = ("root", "output_dir", "cache_dir", "checkpoint", "results", "wandb", "hydra", "report")


def is_run(folder: Path) -> bool:
    return (folder / "run.json").is_file()


def is_finished(folder: Path) -> bool:
    return (folder / METRICS_FILE).is_file()


def open_run(folder: Path, cache_dir: str, named: Benchmark | None = None) -> Entry:
    """`named` supplies the ground truth of a run from 0.1, which did not store it."""
    metrics, record = read_metrics(folder), read_record(folder)
    try:
        if (folder / BENCHMARK_FILE).exists():
            benchmark = read_benchmark(folder)
        else:
            benchmark = _reopen_benchmark(folder, metrics, record, cache_dir, named)
        runs = _runs_in(folder, benchmark, metrics["protocol"])
        trajectories = [read_trajectory(folder, run, benchmark.rules) for run in runs]
        return Entry(
            name=str(metrics.get("name", metrics["tracker"])),
            evaluation=Evaluation(benchmark, trajectories, metrics["protocol"]),
            fps=metrics["fps"],
            facts=_facts(folder, record),
            training=_training_log(folder, metrics, benchmark),
        )
    except (KeyError, TypeError, ValueError, yaml.YAMLError) as error:
        raise SotlabError(
            f"The files in {folder} are damaged or incomplete ({error!r}). Restore them."
        ) from error


def open_results(folder: Path, benchmark: Benchmark, protocol: Protocol) -> Entry:
    """Boxes from another toolkit, scored on the way."""
    evaluation = import_results(folder, benchmark, protocol)
    name = folder.resolve().name
    return Entry(name, evaluation, evaluation.fps, {"Folder": name, "Made by": "outside results"})


def _runs_in(folder: Path, benchmark: Benchmark, protocol: Protocol) -> list[Run]:
    runs = []
    for target in benchmark.targets:
        # Without its frames, which may be on another machine.
        planned = runs_of(target.without_frames(), protocol, benchmark.rules)
        repetitions = folder / "boxes" / target.name
        if protocol == "ope" and repetitions.is_dir():
            planned = repeated(planned[0], len(run_files(repetitions)))
        runs += planned
    return runs


def _reopen_benchmark(
    folder: Path,
    metrics: dict[str, Any],
    record: dict[str, Any],
    cache_dir: str,
    named: Benchmark | None,
) -> Benchmark:
    settings = yaml.safe_load((folder / "config.yaml").read_bytes())["benchmark"]
    names, choice = list(metrics["targets"]), record["choices"]["benchmark"]
    remedy = (
        f"{folder} does not hold its ground truth. Name its benchmark again, as in "
        f"benchmark={choice}{' benchmark.root=DIR' if 'root' in settings else ''}"
    )
    if named and set(names) <= {target.name for target in named.targets}:
        targets = [target for target in named.targets if target.name in names]
        found = Benchmark(named.name, metrics["benchmark"], targets)
    elif choice == "otb" and Path(str(settings["root"])).expanduser().is_dir():
        found = read_otb(settings["root"], names)
    elif choice == "generated":
        sizes = (settings["seed"], settings["videos"], settings["frames"])
        found = generated_benchmark(cache_dir, *sizes, targets=list(names))
    else:
        raise SotlabError(remedy)
    if fingerprint(found.targets) != record["fingerprints"]["benchmark"]:
        # The frames may be missing or encoded anew. The boxes must still give the same scores.
        again = import_results(folder / "boxes", found, "ope").scores()
        same = all(abs(again[key] - metrics[key]) < 1e-9 for key in again.keys() & metrics.keys())
        require(same, f"{remedy}, with the ground truth that it was scored on.")
    return found


def _facts(folder: Path, record: dict[str, Any]) -> dict[str, str]:
    task = record["choices"]["task"]
    facts = {
        "Folder": "/".join(folder.resolve().parts[-2:]),
        "Made by": "outside results" if task == "score" else f"task={task}",
        "Date": record["started"][:10],
    }
    if task != "score":
        settings = [
            override
            for override in record["overrides"]
            if {*override.lstrip("+~").partition("=")[0].split(".")}.isdisjoint(("task", *_PRIVATE))
        ]
        facts |= {
            "Settings": " ".join(settings),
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
    path = folder / "logs/metrics.csv"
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
    return TrainingLog(series, metrics["epochs"]["best"]["epoch"])
