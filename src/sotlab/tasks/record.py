"""The record of what produced a run: run.json and config.yaml."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from sotlab.core.files import read_json, write_json, write_text
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import claim
from sotlab.tasks.parts import Part, Settings
from sotlab.tasks.provenance import software

FORMAT_VERSION = 1


def write_record(job: Job, parts: Iterable[Part], facts: Mapping[str, object]) -> None:
    """Claims the job's folder."""
    config = full_config(job, parts)
    place = {"job_number": job.sweep.number, "swept": config.pop("swept")} if job.sweep else {}
    write_json(
        claim(job.folder),
        {
            "format_version": FORMAT_VERSION,
            "started": _now(),
            "overrides": job.overrides,
            "choices": config.pop("choices"),
            "seed": job.config.seed,
            **place,
            **facts,
            **software(),
        },
    )
    write_text(job.folder / "config.yaml", OmegaConf.to_yaml(config))


def read_record(folder: Path) -> dict[str, Any]:
    return read_json(folder / "run.json", FORMAT_VERSION)


def note_resumption(folder: Path, facts: Mapping[str, object]) -> None:
    record = read_record(folder)
    record.setdefault("resumed", []).append({"at": _now(), **facts, "code": software()["code"]})
    write_json(folder / "run.json", record)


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
    # Lightning answers Ctrl-C and SIGTERM with SystemExit, the latter with the status of success.
    except (KeyboardInterrupt, SystemExit) as stop:
        raise KeyboardInterrupt(advice) from stop


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
