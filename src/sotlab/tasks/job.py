"""One Hydra job, as the tasks see it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from sotlab.core.errors import SotlabError, require, suggest
from sotlab.tasks.parts import Part, Settings

_VALUES = ("seed", "output_dir", "cache_dir", "checkpoint", "wandb")

_OVERRIDDEN_KEY = re.compile(r"[+~]*([^=]*)")


@dataclass(frozen=True)
class Job:
    config: DictConfig
    choices: dict[str, str]
    """The option in force for each config group."""
    overrides: list[str]
    folder: Path
    sweep_folder: Path | None

    @classmethod
    def current(cls, config: DictConfig) -> Self:
        hydra = HydraConfig.get()
        choices = {group: name for group, name in hydra.runtime.choices.items() if "/" not in group}
        # Hydra lets experiment files and `+key=value` add any key, which nothing would read.
        known = {*_VALUES, *choices} - {"experiment"}
        for key in map(str, config):
            if key not in known:
                raise SotlabError(f"There is no setting {key}. {suggest(key, known)}")
        require(
            type(config.seed) is int and 0 <= config.seed < 2**32,
            f"seed={config.seed} is not valid. Give a whole number from 0 to 2**32 - 1.",
        )
        in_sweep = hydra.mode == RunMode.MULTIRUN
        folder = Path(hydra.runtime.output_dir if in_sweep else str(config.output_dir))
        return cls(
            config=config,
            choices=choices,
            overrides=list(hydra.overrides.task),
            folder=folder.expanduser().absolute(),
            sweep_folder=folder.parent if in_sweep else None,
        )

    def part(self, group: str) -> Part:
        return Part.from_config(group, self.choices.get(group, group), self.config[group])

    def settings(self, key: str) -> Settings:
        return cast(Settings, OmegaConf.to_container(self.config[key], resolve=True))

    def resolved(self, parts: Iterable[Part]) -> Settings:
        """The whole config in plain values, with the parts as they were really built."""
        config = cast(Settings, OmegaConf.to_container(self.config, resolve=True))
        config["output_dir"] = str(self.folder)
        for part in parts:
            config[part.group] = {"_target_": part.target, **part.components, **part.settings}
        return config

    def named(self, group: str) -> bool:
        """Whether the command line chose an option of this group."""
        return group in self._overridden_keys()

    def explicit_settings(self, group: str) -> Settings:
        """The group's settings that the command line gave."""
        keys = {key.split(".")[1] for key in self._overridden_keys() if key.startswith(f"{group}.")}
        return {key: value for key, value in self.part(group).settings.items() if key in keys}

    def _overridden_keys(self) -> set[str]:
        return {match[1] for match in map(_OVERRIDDEN_KEY.match, self.overrides) if match}
