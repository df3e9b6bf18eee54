"""The Hydra callback that checks a multirun, and claims its folder, before any job starts."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, Override, RangeSweep
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from sotlab.cli.jobs import forget_errors
from sotlab.cli.messages import report
from sotlab.config.composing import config_loader
from sotlab.config.general_settings import GENERAL_KEYS
from sotlab.config.job import Job, absolute
from sotlab.config.sweep_usage import refuse_unread_in_sweep
from sotlab.core.errors import require, suggest
from sotlab.sweeps.folder import claim_sweep_folder
from sotlab.sweeps.values import as_typed, parse_baseline

_MAX_JOBS = 10_000


class StartSweep(Callback):
    started: ClassVar[list[Job]] = []
    """`main` concludes these, since Hydra calls no callback when a sweep ends with a failure."""

    def __init__(self, swept: list[str]) -> None:
        """`swept` is only stored here, where the jobs can read it."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        try:
            swept = self._start(config)
        except Exception as error:
            report(error)
            # Hydra turns a callback's ordinary exceptions into warnings, and carries on.
            raise SystemExit(1) from error
        for_each_job = config.hydra.overrides.hydra
        with read_write(for_each_job):
            for_each_job.append(f"hydra.callbacks.sweep.swept=[{','.join(map(repr, swept))}]")

    def _start(self, config: DictConfig) -> list[str]:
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
        _check_size(swept)
        _check_baseline(sweep.config["sweep"]["baseline"], swept)
        refuse_unread_in_sweep(overrides.values(), sweep.config_folders)
        claim_sweep_folder(sweep.folder, sweep.choices["task"], keys, fixed)
        forget_errors(sweep.folder)
        self.started.append(sweep)
        return keys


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


def _check_baseline(baseline: str | None, swept: list[Override]) -> None:
    """Check it now, and not when the sweep has run for hours."""
    values = {
        one.key_or_group: [as_typed(value) for value in one.sweep_string_iterator()]
        if one.is_discrete_sweep() and one.key_or_group not in ("checkpoint", "data.root")
        else None
        for one in swept
    }
    for key, value in parse_baseline(baseline or "").items():
        problem = f"sweep.baseline: the sweep has no {key}={value}."
        require(key in values, f"{problem} {suggest(key, values)}")
        known = values[key] or [value]
        require(value in known, f"{problem} {suggest(value, known, prefix=f'{key}=')}")
