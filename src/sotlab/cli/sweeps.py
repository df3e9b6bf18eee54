"""Multiruns: their folders' names, and which command may go on in a used folder."""

import math
import re
import shlex
from collections.abc import Iterable
from typing import Any, ClassVar

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, Override, RangeSweep, ValueType
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from sotlab.cli.jobs import forget_errors
from sotlab.cli.messages import report
from sotlab.core.digests import text_digest
from sotlab.core.errors import listing, require, suggest
from sotlab.core.files import read_json, write_json
from sotlab.tasks.identity import is_placement
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import first_result, refuse_used_folder
from sotlab.tasks.overrides import as_typed, override_key, parse_baseline, swept_values

FORMAT_VERSION = 1

_PLAIN_VALUE = re.compile(r"[\w.+-]{1,40}")
_LONGEST_NAME = 200
_MAX_JOBS = 10_000
_LISTED = (ValueType.SIMPLE_CHOICE_SWEEP, ValueType.CHOICE_SWEEP, ValueType.RANGE_SWEEP)
_FREE_TO_CHANGE = re.compile(
    r"output_dir|cache_dir|(wandb|report|sweep)\..*|data\.(workers|cache_mb)|trainer\.enable_\w+"
)


class StartSweep(Callback):
    started: ClassVar[list[Job]] = []
    """For `main` to conclude: Hydra calls no callback at the end of a sweep with a failure."""

    def __init__(self, swept: list[str]) -> None:
        """`swept` is only stored here, where the jobs can read it."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        params = config.hydra.sweeper.get("params") or {}
        lines = [
            *(f"{key}={values}" for key, values in params.items()),
            *config.hydra.overrides.task,
        ]
        # As in Hydra's sweeper, the command line wins over the config.
        overrides = {
            one.key_or_group: one for one in OverridesParser.create().parse_overrides(lines)
        }
        swept = [key for key, override in overrides.items() if override.is_sweep_override()]
        fixed = [str(one.input_line) for key, one in overrides.items() if key not in swept]
        try:
            _check_size(overrides.values())
            sweep = Job.of_sweep(config)
            _check_baseline(sweep.config.sweep.baseline, [overrides[key] for key in swept])
            _claim(sweep, swept, fixed)
            forget_errors(sweep.folder)
        except Exception as error:
            report(error)
            # Hydra turns a callback's ordinary exceptions into warnings, and carries on.
            raise SystemExit(1) from error
        for_each_job = config.hydra.overrides.hydra
        with read_write(for_each_job):
            for_each_job.append(f"hydra.callbacks.sweep.swept=[{','.join(swept)}]")
        self.started.append(sweep)


def job_name(overrides: list[str], swept: list[str]) -> str:
    """Such as loss=triplet,augment.ratio=5,seed=0."""
    values = swept_values(overrides, swept)
    name = (
        ",".join(f"{key}={_for_a_name(as_typed(value))}" for key, value in values.items()) or "run"
    )
    name = name.replace("/", ".")
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    return f"{name.encode()[:_LONGEST_NAME].decode(errors='ignore')}-{text_digest([name])[:6]}"


def _for_a_name(value: str) -> str:
    if _PLAIN_VALUE.fullmatch(value):
        return value
    tail = re.sub(r"[^\w.+-]+", "_", value.rstrip("/").rpartition("/")[2])[-30:]
    return f"{tail}-{text_digest([value])[:6]}"


def can_go_on(sweep: Job) -> bool:
    """Only these tasks can tell whether a finished job is still the one that is asked for."""
    return sweep.choices["task"] in ("train", "evaluate")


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
    """Now, and not when the sweep has run for hours."""
    values = {
        one.key_or_group: [as_typed(value) for value in one.sweep_string_iterator()]
        if one.value_type in _LISTED and one.key_or_group not in ("checkpoint", "data.root")
        else None
        for one in swept
    }
    for key, value in parse_baseline(baseline or "").items():
        problem = f"sweep.baseline: the sweep has no {key}={value}."
        require(key in values, f"{problem} {suggest(key, values)}")
        known = values[key] or [value]
        require(value in known, f"{problem} {suggest(value, known, prefix=f'{key}=')}")


def _binding(overrides: list[str]) -> set[str]:
    keys = {override: override_key(override) for override in overrides}
    return {
        override
        for override, key in keys.items()
        if not (_FREE_TO_CHANGE.fullmatch(key) or is_placement(key))
    }


def _claim(sweep: Job, swept: list[str], fixed: list[str]) -> None:
    """Hydra writes multirun.yaml before any job could object. A sweep may only go on, or grow."""
    path = sweep.folder / "sweep.json"
    settings = _binding(fixed)
    if not (path.exists() and can_go_on(sweep)):
        refuse_used_folder(sweep.folder)
    elif first_result(sweep.folder):
        earlier = read_json(path, FORMAT_VERSION)
        still_fixed = {one for one in _binding(earlier["fixed"]) if override_key(one) not in swept}
        changed = sorted(still_fixed ^ settings)
        changed += [f"no longer sweeping {key}" for key in earlier["swept"] if key not in swept]
        require(
            not changed,
            f"{sweep.folder} holds a sweep that differs in {listing(changed)}. It is not "
            "overwritten. Choose another output_dir. To take over the runs that are the same, add "
            f"{shlex.quote(f'sweep.reuse={sweep.folder}')}",
        )
    write_json(path, {"format_version": FORMAT_VERSION, "swept": swept, "fixed": sorted(settings)})
