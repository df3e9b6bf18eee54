"""Adds seeds to a sweep until it is precise enough, or its budget is spent.

The rule looks at the intervals' widths, and never at whether an effect has its verdict.
"""

from itertools import count

from sotlab.core.errors import counted
from sotlab.core.progress import console
from sotlab.runs.spec import RunSpec
from sotlab.sweeps.comparison import compare_runs


def next_seeds(sweep: RunSpec, moments: list[float]) -> list[int]:
    """Return the seeds to run next. `moments` are the sweep's start and each round's end."""
    analyses, settings = compare_runs([sweep.folder], sweep).effects, sweep.config["sweep"]
    seeds = [set(arm.seeds) for one in analyses for arm in one.summary.arms.values()]
    if not seeds:
        return []
    done = set.intersection(*seeds)
    if interrupted := set.union(*seeds) - done:
        return sorted(interrupted) if len(moments) == 2 else []
    sizes = [effect.on_benchmark.detectable for one in analyses for effect in one.main.values()]
    widest = max(sizes) if sizes and None not in sizes else None  # type: ignore[type-var]
    a_seed = (moments[-1] - moments[-2]) / (len(done) if len(moments) == 2 else 1)
    minutes = (moments[-1] + a_seed - moments[0]) / 60
    stops = {
        "precision": widest is not None and widest <= (settings["precision"] or 0),
        "max_seeds": len(done) >= settings["max_seeds"],
        "max_minutes": minutes > (settings["max_minutes"] or minutes),
    }
    state = counted(len(done), "seed") + (
        f", with which {widest:.3f} is detectable" if widest else ""
    )
    if reached := next((key for key, stop in stops.items() if stop and settings[key]), None):
        console.print(
            f"sweep.{reached}={settings[reached]:g} ends the sweep at {state}.", style="bold"
        )
        return []
    console.print(f"The sweep has {state}. Adding one more.", style="bold")
    return [next(seed for seed in count() if seed not in done)]
