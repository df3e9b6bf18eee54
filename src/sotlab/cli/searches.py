"""A multirun under Hydra's Optuna sweeper, which maximises the score on held-out videos."""

from pathlib import Path
from typing import Any, cast

import yaml
from filelock import FileLock
from omegaconf import DictConfig, OmegaConf, read_write

from sotlab.config.job import Job
from sotlab.core.errors import counted, require
from sotlab.core.progress import console
from sotlab.core.run_files import LOCK, SEARCH_RESULT
from sotlab.core.settings import override_key
from sotlab.evaluation.metrics_file import read_metrics

_TUNING_SETS = ("held_out", "plain")


def is_search(hydra: Any) -> bool:
    return "optuna" in str(hydra.sweeper._target_).lower()


def prepare_search(config: DictConfig, trial: Job, keys: list[str], has_launcher: bool) -> int:
    """Set up the sweeper for trials like this one, and return how many run at once."""
    task, settings, hydra = trial.choices["task"], trial.config["sweep"], config.hydra
    require(
        task == "train" or (task == "evaluate" and trial.choices["benchmark"] in _TUNING_SETS),
        "A search must not tune on a benchmark. It takes task=train, or task=evaluate with "
        "benchmark=held_out or with tuning videos of your own as benchmark=plain.",
    )
    require(
        not (settings["precision"] or settings["max_minutes"]),
        "sweep.precision and sweep.max_minutes add seeds, and not trials. Set "
        "hydra.sweeper.n_trials.",
    )
    require("seed" not in keys, "A search would pick the luckiest seed. Give it a single one.")
    at_once = 1 if settings["parallel"] == "auto" else int(settings["parallel"])
    typed = set(map(override_key, hydra.overrides.hydra))
    require(
        "hydra.sweeper.direction" not in typed or "maximize" in str(hydra.sweeper.direction),
        "A search maximises the held-out score. Remove hydra.sweeper.direction.",
    )
    with read_write(hydra):
        hydra.sweeper.direction = "maximize"
        if not has_launcher and "hydra.sweeper.n_jobs" not in typed:
            hydra.sweeper.n_jobs = at_once
        # The same command then proposes the same trials, and so resumes.
        if "seed" in hydra.sweeper.sampler and hydra.sweeper.sampler.seed is None:
            hydra.sweeper.sampler.seed = trial.config["seed"]
        # This sweeper would hold a key at the first value that stands in for it.
        raw = cast(list[str], OmegaConf.to_container(hydra.overrides.task))
        raw.insert(0, "sweep.measure=benchmark")  # Trials get no verdicts.
        hydra.overrides.task = list({override_key(one): one for one in raw}.values())
    console.print(f"The search has {counted(hydra.sweeper.n_trials, 'trial')}.", style="bold")
    return at_once


def objective(folder: Path) -> float:
    with FileLock(folder / LOCK):  # A trial with the same values may still be running.
        metrics = read_metrics(folder)
    best = metrics.get("epochs", {}).get("best")
    return float(best["val_success_auc"] if best else metrics["success_auc"])


def print_best(folder: Path) -> None:
    if (path := folder / SEARCH_RESULT).exists():
        found = yaml.safe_load(path.read_bytes())
        values = " ".join(f"{key}={value}" for key, value in found["best_params"].items())
        console.print(
            f"Best held-out success AUC, {found['best_value']:.3f}: {values}", style="bold"
        )
