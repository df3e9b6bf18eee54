"""Adds seeds to a sweep until it is precise enough, or its budget is spent.

The rule looks at the intervals' widths, and never at whether an effect has its verdict.
"""

import time
from datetime import datetime
from itertools import count
from pathlib import Path

from sotlab.core.errors import counted
from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile
from sotlab.evaluation.ablation import FEWEST_SEEDS
from sotlab.runs.reading import find_runs, is_finished
from sotlab.runs.record import read_record
from sotlab.runs.spec import RunSpec
from sotlab.sweeps.comparison import compare_runs


def next_seed(sweep: RunSpec, began: float) -> int | None:
    """Return the lowest seed that some arm lacks, or None to stop. `began` is a `time.time()`."""
    analyses, settings = compare_runs([sweep.folder], sweep).effects, sweep.config["sweep"]
    seeds = [set(arm.seeds) for one in analyses for arm in one.summary.arms.values()]
    done = set.intersection(*seeds) if seeds else set()
    sizes = [effect.on_benchmark.detectable for one in analyses for effect in one.main.values()]
    widest = max((one for one in sizes if one is not None), default=None)
    if not done or (settings["precision"] and widest is None and len(done) >= FEWEST_SEEDS):
        console.print("No seeds are added, since no effect can be tested.", style="bold")
        return None
    minutes = (time.time() - began + _busy_seconds(sweep.folder) / len(done)) / 60
    stops = {
        "precision": widest is not None and widest <= (settings["precision"] or 0),
        "max_seeds": len(done) >= settings["max_seeds"],
        "max_minutes": minutes > (settings["max_minutes"] or minutes),
    }
    state = counted(len(done), "seed")
    state += f", with which {widest:.3f} is detectable" if widest else ""
    if reached := next((key for key, stop in stops.items() if stop and settings[key]), None):
        console.print(
            f"sweep.{reached}={settings[reached]:g} ends the sweep at {state}.", style="bold"
        )
        return None
    console.print(f"The sweep has {state}. Adding one more.", style="bold")
    return next(seed for seed in count() if seed not in done)


def _busy_seconds(sweep: Path) -> float:
    """Add up the time in which any job ran, under this command or an earlier one."""
    spans = []
    for run in filter(is_finished, find_runs(sweep)):
        record = read_record(run)
        start = record["resumed"][-1]["at"] if "resumed" in record else record["started"]
        end = max(file.stat().st_mtime for file in run.rglob(ResultFile.METRICS.value))
        spans.append((datetime.fromisoformat(start).timestamp(), end))
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total
