"""The record of what produced a run: run.json and config.yaml."""

import errno
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from sotlab.core.errors import SotlabError
from sotlab.core.files import read_json, write_json, write_text
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import clear_traces, sole_writer
from sotlab.tasks.parts import Part, Settings
from sotlab.tasks.provenance import software

FORMAT_VERSION = 1


def write_record(job: Job, parts: Iterable[Part], facts: Mapping[str, object]) -> None:
    """For a task that cannot resume. Of two runs that race for one folder, only one succeeds."""
    with sole_writer(job.folder):
        clear_traces(job.folder)
        record_start(job, parts, {}, facts)


def record_start(
    job: Job, parts: Iterable[Part], hardware: Mapping[str, object], facts: Mapping[str, object]
) -> str:
    """Of a new run or a resumed one, by the folder's sole writer. Returns its W&B run's id."""
    config, path = full_config(job, parts), job.folder / "run.json"
    place = {"job_number": job.sweep.number, "swept": config.pop("swept")} if job.sweep else {}
    choices = config.pop("choices")
    if path.exists():
        record = read_record(job.folder)
        resumption = {"at": _now(), **hardware, "code": software()["code"]}
        record.setdefault("resumed", []).append(resumption)
    else:
        record = {
            "format_version": FORMAT_VERSION,
            "started": _now(),
            "overrides": job.overrides,
            "choices": choices,
            "seed": job.config.seed,
            **place,
            **hardware,
            **facts,
            **software(),
        }
    # A W&B agent has chosen the id already.
    run_id = record.setdefault("wandb_id", os.environ.get("WANDB_RUN_ID") or secrets.token_hex(6))
    write_json(path, record)
    if not (job.folder / "config.yaml").exists():
        write_text(job.folder / "config.yaml", OmegaConf.to_yaml(config))
    return str(run_id)


def read_record(folder: Path) -> dict[str, Any]:
    return read_json(folder / "run.json", FORMAT_VERSION)


def full_config(job: Job, parts: Iterable[Part]) -> Settings:
    """The resolved config, each group's option under "choices", and a sweep's "swept" values."""
    parts = list(parts)
    choices = job.choices | {part.group: part.name for part in parts}
    swept = {"swept": job.sweep.values} if job.sweep else {}
    return {**job.resolved(parts), "choices": choices, **swept}


@contextmanager
def if_stopped(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        raise KeyboardInterrupt(advice) from stop
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            place = f"{error.filename}: " if error.filename else ""
            raise SotlabError(f"{place}{error.strerror}. Free some space. {advice}") from error
        raise


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
