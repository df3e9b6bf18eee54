"""One Hydra job, as the tasks see it."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, cast

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from sotlab.core.errors import SotlabError, require, suggest
from sotlab.core.settings import Seed, checked
from sotlab.tasks.parts import Part, Settings, configure


@checked
def _check_values(seed: Seed, output_dir: str, cache_dir: str, checkpoint: str | None) -> None:
    """The types of the settings that belong to no group."""


_VALUES = tuple(inspect.signature(_check_values).parameters)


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
        known = {*_VALUES, "wandb", *choices} - {"experiment"}
        for key in map(str, config):
            if key not in known:
                raise SotlabError(f"There is no setting {key}. {suggest(key, known)}")
        require(
            isinstance(config.wandb, DictConfig),
            f"wandb={config.wandb} is not valid. Did you mean wandb.mode={config.wandb}?",
        )
        configure("", _check_values, {key: config[key] for key in _VALUES})
        in_sweep = hydra.mode == RunMode.MULTIRUN
        folder = Path(hydra.runtime.output_dir if in_sweep else config.output_dir)
        return cls(
            config=config,
            choices=choices,
            overrides=list(hydra.overrides.task),
            folder=folder.expanduser().absolute(),
            sweep_folder=folder.parent if in_sweep else None,
        )

    def without(self, *groups: str) -> Self:
        """The job less groups that its task has no use for, and so must not record."""
        for override in self.overrides:
            # Hydra has checked all other overrides against the config files.
            added = override.startswith("+") and _key(override).split(".")[0] in groups
            require(not added, f"{override} means nothing to this task. Remove it.")
        kept = [str(key) for key in self.config if key not in groups]
        return replace(
            self,
            config=OmegaConf.masked_copy(self.config, kept),
            choices={group: name for group, name in self.choices.items() if group not in groups},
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
        return group in map(_key, self.overrides)

    def explicit_settings(self, group: str) -> Settings:
        """The group's settings that the command line gave."""
        keys = {
            key.split(".")[1] for key in map(_key, self.overrides) if key.startswith(f"{group}.")
        }
        return {key: value for key, value in self.part(group).settings.items() if key in keys}


def _key(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]
