"""One Hydra job, as the tasks see it."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, cast

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from pydantic import NonNegativeInt

from sotlab.core.errors import SotlabError, require, suggest
from sotlab.core.settings import Seed, checked
from sotlab.tasks.parts import Part, Settings, configure


@checked
def _check_values(
    seed: Seed, output_dir: str, cache_dir: str, checkpoint: str | None, name: str | float | None
) -> None:
    """The types of the settings that belong to no group."""


@checked
def _check_report(enabled: bool, max_targets: NonNegativeInt) -> None:
    """Checked first, since the report comes last."""


_VALUES = tuple(inspect.signature(_check_values).parameters)
_ALWAYS = ("task", "seed", "output_dir", "cache_dir")
# A script may pass these to every task. The others change what a user expects to be scored.
_HARMLESS = ("experiment", "trainer", "data", "runtime", "wandb", "report", "benchmark")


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
        known = {*_VALUES, "wandb", "report", *choices} - {"experiment"}
        task = Part.from_config("task", choices["task"], config.task)
        for key in map(str, config):
            if key not in known and not task.needs(key):
                raise SotlabError(f"There is no setting {key}. {suggest(key, known)}")
        for group, usual in (("wandb", "mode"), ("report", "enabled")):
            require(
                isinstance(value := config[group], DictConfig),
                f"{group}={value} is not valid. Did you mean {group}.{usual}={value}?",
            )
        configure("", _check_values, {key: config[key] for key in _VALUES})
        configure("report", _check_report, dict(config.report))
        in_sweep = hydra.mode == RunMode.MULTIRUN
        folder = Path(hydra.runtime.output_dir if in_sweep else config.output_dir)
        return cls(
            config=config,
            choices=choices,
            overrides=list(hydra.overrides.task),
            folder=folder.expanduser().absolute(),
            sweep_folder=folder.parent if in_sweep else None,
        )

    @property
    def name(self) -> str | None:
        """What reports call the tracker, if the user has said."""
        return None if self.config.name is None else str(self.config.name)

    def run(self) -> None:
        """Call the task, with the top-level settings that its config file adds."""
        task = self.part("task")
        for key in task.settings:
            require(task.needs(key), f"There is no setting task.{key}. Remove it.")
        keys = [key for key in map(str, self.config) if task.needs(key)]
        own = OmegaConf.masked_copy(self.config, keys)
        settings = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
        replace(task, group="").with_settings(cast(Settings, settings)).build(self)

    def only(self, *keys: str) -> Self:
        """The job of a task that runs no tracker, which needs few of the settings."""
        unused = [key for key in map(str, self.config) if key not in (*_ALWAYS, *keys)]
        for override in self.overrides:
            group = _key(override).split(".")[0]
            refused = group in unused and group not in _HARMLESS
            require(not refused, f"{override} means nothing to this task. Remove it.")
        return self.without("experiment", *unused)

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

    def chose_videos(self, group: str) -> bool:
        """Whether `data` or `benchmark` is the user's choice, here or in an experiment file."""
        chosen = self.named(group) or self.choices[group] != "generated"
        require(
            chosen or group == "data" or not self.explicit_settings(group),
            "The benchmark's settings need a benchmark. Add one, as in benchmark=otb.",
        )
        return chosen

    def explicit_settings(self, group: str) -> Settings:
        """The group's settings that the command line gave."""
        keys = {
            key.split(".")[1] for key in map(_key, self.overrides) if key.startswith(f"{group}.")
        }
        return {key: value for key, value in self.part(group).settings.items() if key in keys}


def _key(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]
