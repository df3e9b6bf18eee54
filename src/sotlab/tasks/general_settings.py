"""Checks the settings that belong to no part, before any work starts."""

import inspect
from collections.abc import Iterable

from omegaconf import DictConfig
from pydantic import NonNegativeInt

from sotlab.core.errors import SotlabError, require, suggest
from sotlab.core.settings import Seed, checked
from sotlab.tasks.parts import Part, configure


@checked
def _values(
    seed: Seed, output_dir: str, cache_dir: str, checkpoint: str | None, name: str | float | None
) -> None: ...


@checked
def _report(enabled: bool, max_targets: NonNegativeInt) -> None: ...


@checked
def _sweep(baseline: str | None, reuse: list[str]) -> None: ...


_VALUES = tuple(inspect.signature(_values).parameters)
_SECTIONS = {"wandb": "mode", "report": "enabled", "sweep": "baseline"}


def check_general_settings(config: DictConfig, groups: Iterable[str], task: Part) -> None:
    # Hydra lets experiment files and `+key=value` add any key, which nothing would read.
    known = {*_VALUES, *_SECTIONS, *groups} - {"experiment"}
    for key in map(str, config):
        if key not in known and not task.needs(key):
            raise SotlabError(f"There is no setting {key}. {suggest(key, known)}")
    require("paper" not in config or task.name == "paper", "paper= needs task=paper. Add it.")
    for section, usual in _SECTIONS.items():
        require(
            isinstance(value := config[section], DictConfig),
            f"{section}={value} is not valid. Did you mean {section}.{usual}={value}?",
        )
    configure("", _values, {key: config[key] for key in _VALUES})
    configure("report", _report, dict(config.report))
    configure("sweep", _sweep, dict(config.sweep))
