"""The Hydra callback that checks and plans a multirun and claims its folder, before any job."""

import math
import uuid
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, ClassVar

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, Override, RangeSweep
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from sotlab.cli.jobs import forget_errors
from sotlab.cli.messages import report
from sotlab.cli.plans import SweepPlan
from sotlab.cli.searches import is_search, prepare_search
from sotlab.cli.sweep_progress import marks_folder, showing_progress
from sotlab.config.composing import compose, config_loader
from sotlab.config.early_checks import check_shared
from sotlab.config.general_settings import GENERAL_KEYS
from sotlab.config.job import Job, absolute
from sotlab.config.sweep_usage import jobs_of, refuse_unread_in_sweep, trials_of
from sotlab.core.errors import require, suggest
from sotlab.core.settings import Settings, override_key
from sotlab.launch.capacity import give_threads, threads_for
from sotlab.sweeps.folder import claim_sweep_folder
from sotlab.sweeps.values import as_typed, parse_baseline

_MAX_JOBS = 10_000
_JOBLIB = ("hydra/launcher=joblib", "hydra.launcher.batch_size=1")


class StartSweep(Callback):
    started: ClassVar[list[Job]] = []
    """`main` concludes these, since Hydra calls no callback when a sweep ends with a failure."""
    is_search: ClassVar[bool] = False
    display: ClassVar[ExitStack] = ExitStack()

    def __init__(self, swept: list[str], command: str) -> None:
        """The arguments are only stored here, where the jobs can read them."""
        self.command = uuid.uuid4().hex

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        try:
            swept, at_once = self._start(config)
        except Exception as error:
            report(error)
            # Hydra turns a callback's ordinary exceptions into warnings, and carries on.
            raise SystemExit(1) from error
        added = [
            f"hydra.callbacks.sweep.swept=[{','.join(map(repr, swept))}]",
            f"hydra.callbacks.sweep.command={self.command!r}",
        ]
        if at_once > 1:
            added += (launcher := [*_JOBLIB, f"hydra.launcher.n_jobs={at_once}"])
            with read_write(config.hydra):
                config.hydra.launcher = compose(launcher, []).hydra.launcher
            give_threads(threads_for(at_once))
        with read_write(for_each_job := config.hydra.overrides.hydra):
            for_each_job.extend(added)

    def _start(self, config: DictConfig) -> tuple[list[str], int]:
        """Return the keys that vary, and the number of jobs at once."""
        # Other settings may refer to a job's own values, which the sweep does not have.
        sweep = Job.from_hydra(config, config.hydra, GENERAL_KEYS)
        sweep = replace(sweep, folder=absolute(config.hydra.sweep.dir))
        params = config.hydra.sweeper.get("params") or {}
        lines = [*(f"{key}={values}" for key, values in params.items()), *sweep.overrides]
        parser = OverridesParser.create(config_loader(sweep.config_folders))
        # As in Hydra's sweeper, the command line wins over the config.
        overrides = {
            one.get_key_element().lstrip("+~"): one for one in parser.parse_overrides(lines)
        }
        swept = [one for one in overrides.values() if one.is_sweep_override()]
        fixed = [str(one.input_line) for one in overrides.values() if not one.is_sweep_override()]
        keys = [one.key_or_group for one in swept]
        if not (searches := is_search(config.hydra)):
            _check_size(swept)
        settings, has_launcher = sweep.config["sweep"], _has_launcher(config)
        _check_settings(settings, swept, has_launcher)
        jobs = (trials_of if searches else jobs_of)(overrides.values())
        _check_shared_settings(sweep, jobs, keys, runs_here=not has_launcher)
        refuse_unread_in_sweep(jobs, sweep.config_folders)
        if config.hydra.launcher._target_.endswith("SlurmLauncher"):
            from sotlab.cli.allocations import check_allocations  # It brings PyTorch along.

            check_allocations(sweep, jobs, config.hydra.launcher)
        plan = SweepPlan(sweep, jobs, keys, has_launcher)
        trials = searches and prepare_search(config, sweep.step(jobs[0]), keys, has_launcher)
        if settings["plan_only"]:
            if not searches:
                plan.show(in_full=True)
            raise SystemExit(0)
        claim_sweep_folder(sweep.folder, sweep.choices["task"], keys, fixed)
        forget_errors(sweep.folder)
        at_once = trials or plan.at_once
        if searches:
            waiting, seconds = list(range(config.hydra.sweeper.n_trials)), 0.0
        else:
            waiting, seconds = plan.waiting_numbers, plan.show(in_full=False)
        marks = marks_folder(sweep.folder, self.command)
        self.display.enter_context(showing_progress(marks, waiting, at_once, seconds))
        self.started.append(sweep)
        StartSweep.is_search = searches
        return keys, at_once


def adds_seeds(settings: Settings) -> bool:
    return bool(settings["precision"] or settings["max_minutes"])


def _has_launcher(config: DictConfig) -> bool:
    is_typed = any(override_key(one) == "hydra/launcher" for one in config.hydra.overrides.hydra)
    return is_typed or config.hydra.runtime.choices["hydra/launcher"] != "basic"


def _check_shared_settings(
    sweep: Job, jobs: list[tuple[str, ...]], swept: list[str], runs_here: bool
) -> None:
    """Refuse a mistake that would end every job."""
    try:
        first = sweep.step(jobs[0])
    except Exception:  # The job will report what is wrong with it.
        return
    check_shared(first, swept, runs_here)


def _check_size(overrides: Iterable[Override]) -> None:
    """Hydra lists and composes every job before it starts the first."""
    jobs = math.prod(map(_count_values, overrides))
    require(
        jobs <= _MAX_JOBS,
        f"The sweep has {jobs:,.0f} jobs, and the limit is {_MAX_JOBS:,}. Sweep fewer values.",
    )


def _count_values(override: Override) -> float:
    values = override.value()
    if isinstance(values, RangeSweep):
        assert values.start is not None
        assert values.stop is not None
        require(values.step != 0, f"{override.input_line} never ends. Give it a step other than 0.")
        return max((values.stop - values.start) / values.step, 0)
    return len(values.list) if isinstance(values, ChoiceSweep) else 1


def _check_settings(settings: Settings, swept: list[Override], has_launcher: bool) -> None:
    """Check the sweep's own settings now, and not when it has run for hours."""
    keys, names = [one.key_or_group for one in swept], settings["names"]
    require(
        settings["parallel"] == "auto" or not has_launcher,
        "sweep.parallel means nothing with a launcher, which has settings of its own. Remove it.",
    )
    require(
        "seed" in keys or not adds_seeds(settings),
        "sweep.precision and sweep.max_minutes add seeds to those that are swept. Add seed=0,1,2.",
    )
    if "trained" in keys:
        return  # The stored runs have settings of their own.
    arms = {f"names.{name}": arm for name, arm in names.items()}
    arms["baseline"] = names.get(settings["baseline"], settings["baseline"])
    for setting, arm in arms.items():
        _check_arm(f"sweep.{setting}", arm, swept)


def _check_arm(setting: str, arm: str | None, swept: list[Override]) -> None:
    values = {
        one.key_or_group: [as_typed(value) for value in one.sweep_string_iterator()]
        if one.is_discrete_sweep() and one.key_or_group not in ("checkpoint", "data.root")
        else None
        for one in swept
    }
    for key, value in parse_baseline(arm or "").items():
        problem = f"{setting}: the sweep has no {key}={value}."
        require(key in values, f"{problem} {suggest(key, values)}")
        known = values[key] or [value]
        require(value in known, f"{problem} {suggest(value, known, prefix=f'{key}=')}")
