"""One Hydra job, as the tasks see it."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, cast

from hydra import compose
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from sotlab.core.errors import require
from sotlab.tasks.general_settings import check_general_settings
from sotlab.tasks.overrides import override_key, swept_values
from sotlab.tasks.parts import Part, Settings

RECIPE_GROUPS = ("model", "loss", "optimizer", "schedule", "augment", "vae", "patches")
"""They say how a network is trained."""
PAIR_GROUPS = ("loss", "augment", "vae")
"""Those of them that only a model that learns from pairs has."""

_ALWAYS = ("task", "seed", "output_dir", "cache_dir")
# A script may pass these to every task. The others change what a user expects to be scored.
_HARMLESS = ("experiment", "trainer", "data", "runtime", "wandb", "report", "benchmark", "sweep")

Launcher = Literal["joblib", "submitit", "other"]


class PlaceInSweep(NamedTuple):
    folder: Path
    """The sweep's."""
    number: int
    values: Settings
    """This job's, of the settings that the sweep varies."""
    reuse: list[Path]
    launcher: Launcher
    jobs_at_once: int
    """Under joblib, where a negative number leaves it open."""


@dataclass(frozen=True)
class Job:
    config: DictConfig
    choices: dict[str, str]
    """The option in force for each config group."""
    overrides: list[str]
    folder: Path
    sweep: PlaceInSweep | None = None
    parent: Path | None = None
    """The folder of the task that runs this job as one of its steps."""

    @classmethod
    def current(cls, config: DictConfig) -> Self:
        hydra = HydraConfig.get()
        job = cls._checked(config, hydra)
        if hydra.mode != RunMode.MULTIRUN:
            return job
        values = swept_values(job.overrides, hydra.callbacks["sweep"].swept)
        reuse = [_absolute(folder) for folder in config.sweep.reuse]
        for folder in reuse:
            require(folder.is_dir(), f"sweep.reuse: {folder} is not a folder. Name earlier sweeps.")
        at_once = hydra.launcher.get("n_jobs", 1)
        folder, number = _absolute(hydra.sweep.dir), int(hydra.job.num)
        sweep = PlaceInSweep(folder, number, values, reuse, launcher_of(hydra), at_once)
        return replace(job, folder=_absolute(hydra.runtime.output_dir), sweep=sweep)

    @classmethod
    def of_sweep(cls, config: DictConfig) -> Self:
        """The sweep as a whole, from the config that Hydra has before it launches any job."""
        return replace(cls._unpacked(config), folder=_absolute(config.hydra.sweep.dir))

    @classmethod
    def of_command(cls, overrides: list[str]) -> Self:
        """The job that these words would start, for a running task that is made of others."""
        return cls._unpacked(compose("config", overrides, return_hydra_config=True))

    @classmethod
    def _unpacked(cls, config: DictConfig) -> Self:
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        return cls._checked(own, config.hydra)

    @classmethod
    def _checked(cls, config: DictConfig, hydra: Any) -> Self:
        options = hydra.runtime.choices.items()
        choices = {group: name for group, name in options if name and "/" not in group}
        task = Part.from_config("task", choices["task"], config.task)
        check_general_settings(config, choices, task)
        return cls(config, choices, list(hydra.overrides.task), _absolute(config.output_dir))

    @property
    def how_to_go_on(self) -> str:
        folder = self.sweep.folder if self.sweep else self.parent or self.folder
        return f"To go on, repeat the command with {shlex.quote(f'output_dir={folder}')}"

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
            group = override_key(override).split(".")[0]
            refused = group in unused and group not in _HARMLESS
            require(not refused, f"{override} means nothing to this task. Remove it.")
        return self.without("experiment", *unused)

    def refusing(self, *groups: str) -> Self:
        """The job less groups that its model has no use for, which nobody may then ablate."""
        for override in self.overrides:
            refused = override_key(override).split(".")[0] in groups
            model = self.choices["model"]
            require(not refused, f"{override} means nothing to model={model}. Remove it.")
        return self.without(*groups)

    def without(self, *groups: str) -> Self:
        """The job less groups that its task has no use for, and so must not record."""
        for override in self.overrides:
            # Hydra has checked all other overrides against the config files.
            added = override.startswith("+") and override_key(override).split(".")[0] in groups
            require(not added, f"{override} means nothing to this task. Remove it.")
        kept = [str(key) for key in self.config if key not in groups]
        return replace(
            self,
            config=OmegaConf.masked_copy(self.config, kept),
            choices={group: name for group, name in self.choices.items() if group not in groups},
        )

    def portable(self) -> Self:
        """The job as another process can use it, where Hydra is not there to resolve anything."""
        values = OmegaConf.to_container(self.config, resolve=True, throw_on_missing=True)
        return replace(self, config=OmegaConf.create(cast(Settings, values)))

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
        return group in map(override_key, self.overrides)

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
            key.split(".")[1]
            for key in map(override_key, self.overrides)
            if key.startswith(f"{group}.")
        }
        return {key: value for key, value in self.part(group).settings.items() if key in keys}


def launcher_of(hydra: Any) -> Launcher:
    if "submitit" in hydra.launcher._target_:
        return "submitit"
    return "joblib" if "joblib" in hydra.launcher._target_ else "other"


def _absolute(path: str) -> Path:
    return Path(str(path)).expanduser().absolute()
