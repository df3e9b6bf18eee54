"""The record of what produced a run: run.json and config.yaml."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import yaml

from sotlab.core.code_digests import loaded_files
from sotlab.core.files import read_json, write_json, write_text
from sotlab.core.run_files import RecordFile, WorkFile
from sotlab.runs.folder import clear_folder, sole_writer
from sotlab.runs.provenance import software
from sotlab.runs.spec import RunSpec

FORMAT_VERSION = 1


def write_record(run: RunSpec) -> None:
    """Record a run that cannot resume. Of two that race for one folder, only one succeeds."""
    with sole_writer(run.folder):
        clear_folder(run.folder)
        record_start(run)


def record_start(run: RunSpec, **more: object) -> None:
    """Record a new run or a resumption, as the folder's sole writer."""
    path = run.folder / RecordFile.RUN
    if path.exists():
        record = read_record(run.folder)
        resumption = {"at": _now(), **run.hardware, "code": software()["code"]}
        record.setdefault("resumed", []).append(resumption)
    else:
        record = {
            "format_version": FORMAT_VERSION,
            "started": _now(),
            "overrides": run.overrides,
            "choices": run.choices,
            "seed": run.config["seed"],
            **({"job_number": run.sweep.number, "swept": run.sweep.values} if run.sweep else {}),
            **run.hardware,
            **run.facts,
            **more,
            **software(),
        }
    # A W&B agent has chosen the id already.
    record.setdefault("wandb_id", os.environ.get("WANDB_RUN_ID") or secrets.token_hex(6))
    write_json(path, record)
    if not (run.folder / WorkFile.CONFIG).exists():
        write_text(
            run.folder / WorkFile.CONFIG,
            yaml.safe_dump(run.config, sort_keys=False, allow_unicode=True),
        )


@contextmanager
def recording(run: RunSpec) -> Iterator[None]:
    """Record a run that can resume, and at its end the user's modules that it came to import."""
    record_start(run, identity=run.identity, modules=loaded_files())
    try:
        yield
    finally:
        with suppress(OSError):  # A full disk may be what ended the run.
            record = read_record(run.folder)
            record["modules"] = record.get("modules", {}) | loaded_files()
            write_json(run.folder / RecordFile.RUN, record)


def read_record(folder: Path) -> dict[str, Any]:
    return read_json(folder / RecordFile.RUN, FORMAT_VERSION)


def read_evaluation_record(folder: Path) -> dict[str, Any]:
    return read_json(folder / RecordFile.EVALUATION, FORMAT_VERSION)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
