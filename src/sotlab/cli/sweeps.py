"""Multiruns: their folders' names, and which command may go on in a used folder."""

import re
from pathlib import Path
from typing import Any, ClassVar

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from sotlab.cli.messages import report
from sotlab.core.digests import text_digest
from sotlab.core.errors import SotlabError, listing, require, suggest
from sotlab.core.files import read_json, write_json
from sotlab.tasks.identity import is_incidental
from sotlab.tasks.job import Job, override_key, parse_baseline, swept_values
from sotlab.tasks.output_folder import refuse_used_folder

FORMAT_VERSION = 1

_PLAIN_VALUE = re.compile(r"[\w.+-]{1,40}")
_LONGEST_NAME = 200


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
            sweep = Job.of_sweep(config)
            _check_baseline(sweep.config.sweep.baseline, [overrides[key] for key in swept])
            _claim(sweep.folder, swept, fixed)
        except SotlabError as error:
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
    name = ",".join(f"{key}={_for_a_name(str(value))}" for key, value in values.items()) or "run"
    name = name.replace("/", ".")
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    return f"{name.encode()[:_LONGEST_NAME].decode(errors='ignore')}-{text_digest([name])[:6]}"


def _for_a_name(value: str) -> str:
    if _PLAIN_VALUE.fullmatch(value):
        return value
    tail = re.sub(r"[^\w.+-]+", "_", value.rstrip("/").rpartition("/")[2])[-30:]
    return f"{tail}-{text_digest([value])[:6]}"


def _check_baseline(baseline: str | None, swept: list[Override]) -> None:
    """Now, and not when the sweep has run for hours."""
    arms = [
        f"{one.key_or_group}={value}"
        for one in swept
        if one.is_discrete_sweep()
        for value in one.sweep_string_iterator()
    ]
    for key, value in parse_baseline(baseline or "").items():
        require(
            f"{key}={value}" in arms or key == "checkpoint",
            f"sweep.baseline: the sweep has no {key}={value}. {suggest(f'{key}={value}', arms)}",
        )


def _claim(folder: Path, swept: list[str], fixed: list[str]) -> None:
    """Hydra writes multirun.yaml before any job could object. Only the same sweep may go on."""
    path = folder / "sweep.json"
    settings = [one for one in fixed if not is_incidental(override_key(one))]
    plan = {"swept": swept, "fixed": sorted(settings)}
    if not path.exists():
        refuse_used_folder(folder)
    elif any(folder.glob("*/run.json")):
        earlier = read_json(path, FORMAT_VERSION)
        changed = sorted({*earlier["fixed"]} ^ {*settings})
        if earlier["swept"] != swept:
            changed.append(
                f"what is swept, which was {' then '.join(earlier['swept']) or 'nothing'}"
            )
        require(
            not changed,
            f"{folder} holds a sweep that differs in {listing(changed)}. It is not overwritten. "
            "Choose another output_dir, and add sweep.reuse=DIR to take over its runs.",
        )
        return
    write_json(path, {"format_version": FORMAT_VERSION, **plan})
