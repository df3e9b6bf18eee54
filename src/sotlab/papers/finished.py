"""Reads back every finished run in a paper's folder, whichever command made it."""

from dataclasses import replace
from pathlib import Path

from sotlab.config.job import Job
from sotlab.core.errors import counted
from sotlab.core.run_files import BEST, PAPER_RUNS
from sotlab.papers.description import Paper
from sotlab.papers.naming import training_source
from sotlab.report.paper.results import TRAINED_ON, Result
from sotlab.runs.reading import StoredRun, is_finished, open_run


def read_finished(job: Job, paper: Paper) -> dict[str, list[Result]]:
    """Return the results by contender, in the paper's order."""
    folders = filter(is_finished, sorted((job.folder / PAPER_RUNS).glob("*/*")))
    runs = [open_run(folder, job.config["cache_dir"]) for folder in folders]
    results: dict[str, list[Result]] = {key: [] for key in paper.contenders}
    for run in runs:
        key, entry = run.folder.parent.name, run.entry
        tracker = paper.contenders[key].name if key in paper.contenders else entry.name
        facts = {TRAINED_ON: _trained_on(run, runs), **entry.facts}
        results.setdefault(key, []).append(Result(tracker, replace(entry, facts=facts)))
    return results


def _trained_on(run: StoredRun, runs: list[StoredRun]) -> str:
    if run.settings["task"] == "train":
        return _source_of(run)
    if not run.settings.get("checkpoint"):
        return "nothing"
    weights = Path(run.settings["checkpoint"])
    for other in runs:
        # The paper's folder may have been moved since.
        own = Path(PAPER_RUNS, *other.folder.parts[-2:], BEST).parts
        if other.settings["task"] == "train" and weights.parts[-len(own) :] == own:
            return _source_of(other)
    return f"unknown: {'/'.join(weights.parts[-3:])} was given"


def _source_of(training: StoredRun) -> str:
    settings = training.settings
    group, option = training_source(settings)
    words = [f"{group}={option}"]
    if root := settings.get(f"{group}.root"):
        words.append(f"in {Path(str(root)).resolve().name}")
    if limit := settings.get(f"{group}.max_videos"):
        words.append(f"(at most {counted(limit, 'video')})")
    return " ".join(words)
