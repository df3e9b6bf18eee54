"""The record of what produced a run: run.json and config.yaml."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime

from omegaconf import OmegaConf

from sotlab.core.files import write_json, write_text
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import claim
from sotlab.tasks.parts import Part
from sotlab.tasks.provenance import software
from sotlab.training.logbook import Logbook

FORMAT_VERSION = 1


@contextmanager
def recorded_run(
    job: Job, logbook: Logbook, parts: Iterable[Part], facts: Mapping[str, object]
) -> Iterator[None]:
    """Claim the job's folder, record the run in it, and keep its log open."""
    parts = list(parts)
    config = job.resolved(parts)
    choices = job.choices | {part.group: part.name for part in parts}

    record = claim(job.folder)
    write_json(
        record,
        {
            "format_version": FORMAT_VERSION,
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "overrides": job.overrides,
            "choices": choices,
            "seed": job.config.seed,
            **facts,
            **software(),
        },
    )
    write_text(job.folder / "config.yaml", OmegaConf.to_yaml(config))
    with logbook.open({**config, "choices": choices}):
        try:
            yield
        except KeyboardInterrupt as stop:
            raise KeyboardInterrupt(f"What had finished is in {job.folder}") from stop
