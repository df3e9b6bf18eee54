"""Opens the training videos that a job names, without PyTorch."""

import re
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_args

from pydantic import NonNegativeFloat

from sotlab.config.component import Component, configure, parameters_of
from sotlab.config.job import Job
from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import SotlabError, require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.settings import Settings, checked
from sotlab.data.settings import DataSettings
from sotlab.datasets.mixture import mix

_LOADER_KEYS = [field.name for field in fields(DataSettings)]


def is_chosen(job: Job, group: str) -> bool:
    """Tell whether `data` or `benchmark` is the user's choice, rather than the default."""
    return group in job.given or job.choices[group] != "generated"


def data_settings(job: Job, *used: str) -> DataSettings:
    """Check the loader's settings, and note those that are `used` as read."""
    job.take(*(f"data.{key}" for key in used))
    return configure("data", DataSettings, {key: job.config["data"][key] for key in _LOADER_KEYS})


def open_videos(job: Job, findings: Findings = STRICT) -> TrainingVideos:
    reader = job.use(Component("data", job.config["data"]).without(*_LOADER_KEYS))
    videos: TrainingVideos = reader.build(cache_dir=job.config["cache_dir"], findings=findings)
    train, val = ([one.in_unit_steps() for one in split] for split in (videos.train, videos.val))
    return replace(videos, train=train, val=val)


def read_mixture(
    sources: dict[str, Settings], root: str | int | None, cache_dir: str, findings: Findings
) -> TrainingVideos:
    """Read data=mixture. Each source is the config of a data set, and may have a `weight`."""
    readers = {
        name: _under(root, Component(f"data.sources.{name}", one)) for name, one in sources.items()
    }
    weights = {
        name: configure(one.key, _weight, {"weight": one.config.get("weight", 1)})
        for name, one in readers.items()
    }
    require(
        any(weights.values()),
        "data=mixture has no source with a weight. Add one, as in +data@data.sources.NAME=vid "
        "data.sources.NAME.root=DIR.",
    )
    offered: dict[str, Any] = {"cache_dir": cache_dir, "findings": findings}
    return mix({name: _read_source(one, offered) for name, one in readers.items()}, weights)


def _read_source(reader: Component, offered: Settings) -> TrainingVideos:
    try:
        return reader.without("weight").build(**offered)  # type: ignore[no-any-return]
    except SotlabError as error:
        # A reader words its messages for when it is the only data set.
        own_keys = rf"(?<![\w/.])data(?=\.({'|'.join(map(re.escape, reader.settings))})\b)"
        raise SotlabError(re.sub(own_keys, lambda _: reader.key, str(error))) from error


def _under(root: str | int | None, reader: Component) -> Component:
    """Start the reader's relative paths at `root`. They are the settings that may be a Path."""
    if root is None:
        return reader
    paths = {
        key: str(Path(str(root), Path(str(reader.config[key])).expanduser()))
        for key, parameter in parameters_of(reader.target).items()
        if Path in get_args(parameter.annotation) and reader.config.get(key) is not None
    }
    return Component(reader.key, reader.config | paths)


@checked
def _weight(weight: NonNegativeFloat) -> float:
    return weight
