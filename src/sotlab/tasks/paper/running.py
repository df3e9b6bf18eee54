"""Runs a paper's jobs, and reads their results back with what each was trained on."""

import gc
from dataclasses import replace
from pathlib import Path

from sotlab.core.errors import SotlabError, counted
from sotlab.core.progress import console
from sotlab.report.paper.material import TRAINED_ON, Result
from sotlab.tasks.job import Job
from sotlab.tasks.paper.planning import Step
from sotlab.tasks.resume import AnotherRunError
from sotlab.tasks.stored_runs import is_finished, open_run


def run_steps(steps: list[Step]) -> tuple[list[Result], dict[str, str]]:
    """With the cause of each contender's failure, which does not stop the others."""
    results: list[Result] = []
    failures: dict[str, str] = {}
    for number, step in enumerate(steps, start=1):
        job, name = step.job, str(step.job.name)
        if name in failures:
            continue
        work = f"{job.choices['task']}, {job.config.benchmark.protocol.upper()}"
        console.print(f"Job {number} of {len(steps)}: {name} ({work})", style="bold")
        try:
            results.append(_run(step))
        except AnotherRunError:
            raise
        except SotlabError as error:
            failures[name] = str(error)
            console.print(f"{name} failed: {error}")
    return results, failures


def _run(step: Step) -> Result:
    job, weights = step.job, step.weights
    if isinstance(weights, Job) and weights is not job and not is_finished(weights.folder):
        raise SotlabError(f"It needs the weights of {weights.name}.")
    job.run()
    gc.collect()  # A Trainer is full of cycles, which would keep its frames into later jobs.
    entry = open_run(job.folder, job.config.cache_dir).entry
    facts = {TRAINED_ON: _trained_on(weights), **entry.facts}
    return Result(entry.name, replace(entry, name=entry.name + _warning(weights), facts=facts))


def _warning(weights: Job | Path | None) -> str:
    """It is part of the name, so that it goes wherever a table or a figure is taken."""
    if isinstance(weights, Path):
        return " (given weights)"
    if weights and _learns_from_videos(weights) and weights.choices["data"] == "generated":
        return " (generated videos)"
    return ""


def _learns_from_videos(training: Job) -> bool:
    return training.choices.get("patches", "videos") == "videos"


def _trained_on(weights: Job | Path | None) -> str:
    if weights is None:
        return "nothing"
    if isinstance(weights, Path):
        return f"unknown: {'/'.join(weights.parts[-3:])} was given"
    group = "data" if _learns_from_videos(weights) else "patches"
    settings = weights.settings(group)
    words = [f"{group}={weights.choices[group]}"]
    if root := settings.get("root"):
        words.append(f"in {Path(str(root)).resolve().name}")
    if limit := settings.get("max_videos"):
        words.append(f"(at most {counted(limit, 'video')})")
    return " ".join(words)
