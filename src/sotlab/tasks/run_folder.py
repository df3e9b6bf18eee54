"""A run's folder: claimed once, and with a record of what produced it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from omegaconf import OmegaConf

from sotlab.core.errors import SotlabError
from sotlab.core.files import write_json, write_text
from sotlab.tasks.job import Job
from sotlab.tasks.parts import Part, configure
from sotlab.tasks.provenance import software
from sotlab.training.logbook import Logbook

FORMAT_VERSION = 1

_OUTPUTS = ("config.yaml", "metrics.json", "boxes", "checkpoints", "logs", "run.json")


def refuse_used_folder(folder: Path) -> None:
    for name in _OUTPUTS:
        if (folder / name).exists():
            raise _taken(folder / name)


def make_logbook(job: Job) -> Logbook:
    settings = job.settings("wandb")
    sweep = job.sweep_folder
    settings["group"] = settings["group"] or (sweep and sweep.name)
    settings["name"] = settings["name"] or str(job.folder.relative_to((sweep or job.folder).parent))
    return configure("wandb", Logbook, settings, folder=job.folder)


@contextmanager
def recorded_run(
    job: Job, logbook: Logbook, parts: Iterable[Part], facts: Mapping[str, object]
) -> Iterator[None]:
    """Claim the job's folder, record the run in it, and keep its log open."""
    parts = list(parts)
    config = job.resolved(parts)
    choices = job.choices | {part.group: part.name for part in parts}

    job.folder.mkdir(parents=True, exist_ok=True)
    record = job.folder / "run.json"
    try:
        record.touch(exist_ok=False)
    except FileExistsError as error:
        raise _taken(record) from error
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
        yield


def _taken(path: Path) -> SotlabError:
    return SotlabError(
        f"{path} exists already and would be overwritten. Choose another output_dir."
    )
