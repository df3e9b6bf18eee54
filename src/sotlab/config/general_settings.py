"""Checks the settings that belong to no component, before any work starts."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from sotlab.config.component import Component, configure, parameters_of
from sotlab.config.source_types import parameters_in_source
from sotlab.core.errors import SotlabError, require, suggest
from sotlab.core.settings import Seed, Settings, checked

_Difference = Annotated[float, Field(gt=0, lt=1)]
_Tag = Annotated[str, Field(min_length=1, max_length=64)] | int | float


@checked
def _values(
    seed: Seed, output_dir: str, cache_dir: str, checkpoint: str | None, name: str | float | None
) -> None: ...


@checked
def _wandb(
    mode: Literal["offline", "online", "disabled"] | None,
    project: str,
    entity: str | None,
    group: str | None,
    name: str | None,
    tags: list[_Tag] | _Tag,
    notes: str | None,
    videos: Annotated[int, Field(ge=0, le=100)],
    artifacts: bool,
) -> None: ...


@checked
def _report(enabled: bool, max_targets: NonNegativeInt) -> None: ...


@checked
def _sweep(
    baseline: str | None,
    names: dict[str, str],
    measure: Literal["multistart", "benchmark"],
    frames: PositiveInt | None,
    pool: bool,
    margin: _Difference,
    reuse: list[str],
    parallel: Literal["auto"] | Annotated[int, Field(ge=1, le=1024, strict=True)],
    plan_only: bool,
    precision: _Difference | None,
    max_minutes: PositiveFloat | None,
    max_seeds: Annotated[int, Field(ge=3, le=1000)],
) -> None: ...


_SECTIONS: dict[str, Callable[..., None]] = {"wandb": _wandb, "report": _report, "sweep": _sweep}
GENERAL_KEYS = ("task", *parameters_of(_values), *_SECTIONS)


def check_general_settings(
    config: Settings, groups: Iterable[str], task: Component, references: Mapping[str, set[str]]
) -> None:
    # Hydra lets experiment files and `+key=value` add any key.
    known = {*GENERAL_KEYS, *groups, "callbacks", "logger"} - {"experiment", "method"}
    variables = {key.partition(".")[0] for keys in references.values() for key in keys}
    for key in config.keys() - known - variables:
        in_source = parameters_in_source(str(task.config.get("_target_")))
        if not (task.takes(key) if in_source is None else key in in_source):
            raise SotlabError(f"There is no setting {key}. {suggest(key, known)}")
    configure("", _values, {key: config[key] for key in parameters_of(_values)})
    for section, check in _SECTIONS.items():
        value, usual = config[section], next(iter(parameters_of(check)))
        require(
            isinstance(value, dict),
            f"{section}={value} is not valid. Did you mean {section}.{usual}={value}?",
        )
        configure(section, check, value)
