"""One Hydra job as plain values, from which a task takes settings and builds components."""

import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

from omegaconf import MISSING, DictConfig, OmegaConf

from sotlab.config.component import Component
from sotlab.config.composing import chosen_options, compose, config_folders
from sotlab.config.general_settings import check_general_settings
from sotlab.config.options import FRAMEWORK_GROUPS, STORED_GROUPS, keys_set_by
from sotlab.config.overrides import NO_EXPERIMENT
from sotlab.config.roots import fill_in_roots, how_to_name_once
from sotlab.config.usage import Usage
from sotlab.core.errors import SotlabError, require
from sotlab.core.progress import console
from sotlab.core.settings import Settings, flatten, override_key
from sotlab.runs.checkpoints import Checkpoint
from sotlab.runs.identity import is_named_in_arm
from sotlab.runs.resume import check_folder
from sotlab.runs.spec import PlaceInSweep, RunSpec


class _DryRunEndedError(Exception):
    pass


@dataclass(frozen=True)
class Job:
    config: Settings
    choices: dict[str, str]
    """The option in force for each config group."""
    overrides: list[str]
    folder: Path
    config_folders: tuple[Path, ...]
    usage: Usage
    from_experiment: set[str]
    """The keys that the user's own experiment file sets. They count as if they were typed."""
    optional: set[str]
    """The keys that sotlab's files set in other groups. A component that lacks one ignores it."""
    sweep: PlaceInSweep | None = None
    parent: Path | None = None
    """The folder of the task that runs this job as one of its steps."""
    checkpoint: Checkpoint | None = None
    is_dry_run: bool = False
    is_planned: bool = False
    """Whether it stands for a job of a sweep that has not started yet."""
    checks_folder: bool = False
    """Whether a dry run goes on until it has compared itself with the run in its folder."""
    origin: Settings | None = None
    """What `trained=` names: the experiment whose weights are evaluated."""

    @classmethod
    def from_hydra(cls, config: DictConfig, hydra: Any, keys: Iterable[str] | None = None) -> Self:
        """Resolve a composed config, or only these `keys` of it."""
        own = OmegaConf.masked_copy(config, [str(key) for key in keys or config if key != "hydra"])
        fill_in_roots(own, hydra.runtime.choices)
        values = cast(Settings, OmegaConf.to_container(own, resolve=True))
        usage = Usage.of(cast(Settings, OmegaConf.to_container(own)))
        options = hydra.runtime.choices.items()
        choices = {group: name for group, name in options if name and not {"/", "@"} & {*group}}
        typed = cast(list[str], OmegaConf.to_container(hydra.overrides.task))  # Unresolved.
        overrides = [one for one in typed if one.partition("=")[0] != NO_EXPERIMENT]
        folder, folders = absolute(values["output_dir"]), config_folders(hydra)
        side = {group: set(keys_set_by(group, name, folders)) for group, name in choices.items()}
        experiment = {key for key, is_users in side.get("experiment", ()) if is_users}
        every = set().union(*side.values())
        optional = {key for key, _ in every if (key, True) not in every}
        optional -= set(map(override_key, overrides))
        job = cls(values, choices, overrides, folder, folders, usage, experiment, optional)
        check_general_settings(values, choices, job.component("task"), usage.references)
        return job

    @classmethod
    def of_command(cls, overrides: Iterable[str], folders: Iterable[Path] = ()) -> Self:
        config = compose(overrides, folders)
        return cls.from_hydra(config, config.hydra)

    def step(self, overrides: Iterable[str]) -> Self:
        """Compose another job, for a task that is made of several."""
        return replace(self.of_command(overrides, self.config_folders), parent=self.folder)

    @property
    def how_to_resume(self) -> str:
        folder = self.sweep.folder if self.sweep else self.parent or self.folder
        return f"To resume, repeat the command with {shlex.quote(f'output_dir={folder}')}"

    @property
    def in_sweep(self) -> bool:
        return self.is_planned or self.sweep is not None

    @property
    def checkpoint_fingerprint(self) -> dict[str, str | None]:
        is_used = self.checkpoint and self.usage.reads("checkpoint")
        return {"checkpoint": self.checkpoint.sha256 if self.checkpoint and is_used else None}

    @property
    def given(self) -> set[str]:
        """The keys that the user has set, on the command line or in their own experiment."""
        typed = {override_key(one) for one in self.overrides if not one.startswith("~")}
        return typed | self.from_experiment

    def run(self) -> None:
        """Call the task, with the top-level settings that its config file adds."""
        task = self.component("task")
        for key in task.settings:
            raise SotlabError(f"There is no setting task.{key}. Remove it.")
        self.take("task", "seed", "output_dir", "cache_dir")
        if "experiment" in self.given:  # A script may name its experiment to every task.
            self.take("experiment")
        self._require_method_in_force()
        own = {key: self.take(key) for key in self.config if task.takes(key)}
        Component("", task.config | own).build(self)

    def _require_method_in_force(self) -> None:
        """An experiment is composed after the method, and could replace it unnoticed."""
        if not {"method", "experiment"} <= self.given or "method" not in self.choices:
            return
        method = f"method={self.choices['method']}"
        wanted = self.step([method]).choices
        for group in sorted({"model", "network", "tracker"} - self.given):
            require(
                self.choices[group] == wanted[group],
                f"{method} has {group}={wanted[group]}, and the experiment "
                f"has {group}={self.choices[group]}. Remove one of them.",
            )

    def dry_run(self) -> Self:
        """Run the task until it has read and checked its settings, and return a job that did."""
        usage, folder = Usage(self.usage.references), self.folder / ".dry-run"
        job = replace(self, usage=usage, folder=folder, is_dry_run=True)
        with suppress(_DryRunEndedError), console.muted():
            job.run()
        return job

    def check_against(self, folder: Path) -> None:
        """Raise AnotherRunError if the results in this folder are not this job's."""
        job = replace(self, folder=folder, is_dry_run=True, is_planned=True, checks_folder=True)
        with suppress(_DryRunEndedError), console.muted():
            job.run()

    def take(self, *keys: str) -> Any:
        """Note that these settings or sections were read, and return the last of them."""
        value = None
        for key in keys:
            group, _, name = key.partition(".")
            value = self.config[group].get(name) if name else self.config.get(group)
            _require_set(key, value)
            self.usage.mark(key, value)
        return value

    def component(self, group: str) -> Component:
        whole = Component(group, self.config[group])
        optional = [key for key in whole.settings if f"{group}.{key}" in self.optional]
        return whole.without(*(key for key in optional if not whole.takes(key)))

    def use(self, component: Component) -> Component:
        """Note that a component's settings were read."""
        _require_set(component.key, component.config)
        self.usage.mark(component.key, component.config)
        return component

    def build(self, group: str, **offered: Any) -> Any:
        return self.use(self.component(group)).build(**offered)

    def parts_for(self, component: Component, **offered: Any) -> Settings:
        """Build each of a method's groups that a component's constructor names."""
        parts = dict(offered)
        taken = {*FRAMEWORK_GROUPS, *STORED_GROUPS, "model", *component.config, *offered}
        for group in filter(component.takes, (one for one in self.choices if one not in taken)):
            part = self.use(self.component(group))
            parts[group] = part.instantiate(**self.parts_for(part, **offered))
            for name, cause in getattr(parts[group], "unused_settings", {}).items():
                self.usage.mark_idle(f"{group}.{name}" if name in part.config else name, cause)
        return parts

    def unread(self) -> dict[str, str]:
        """Word a refusal for each setting that the user gave and nothing has read."""
        typed = {override_key(one): one.lstrip("+") for one in self.overrides if one[0] != "~"}
        # Only training is meant to use all of an experiment.
        from_file = self.from_experiment if self.choices["task"] == "train" else ()
        given = {
            key: f"{key} in experiment={self.choices['experiment']}" for key in sorted(from_file)
        }
        return self.usage.unread(given | typed, set(typed), self.choices)

    def refuse_unread(self) -> None:
        """Refuse unread settings, before any work. A sweep checks its jobs together instead."""
        if self.is_dry_run and not self.checks_folder:
            raise _DryRunEndedError
        for message in () if self.in_sweep or self.parent else self.unread().values():
            raise SotlabError(message)

    def describe(self, hardware: Mapping[str, object] = {}, **facts: Any) -> RunSpec:
        """Describe the run by the settings that it has read."""
        read = self.usage.read
        config = {
            key: {name: one for name, one in value.items() if f"{key}.{name}" in read}
            if isinstance(value, dict)
            else value
            for key, value in self.config.items()
            if key in read
        }
        choices = {group: name for group, name in self.choices.items() if group in read}
        config["output_dir"] = str(self.folder)
        described = self.overrides, config, choices, self.sweep, dict(hardware), facts
        run = RunSpec(self.folder, *described, restated=self._restated)
        if self.checks_folder:
            check_folder(run)
            raise _DryRunEndedError
        return run

    def _restated(self) -> set[str]:
        """Compare options with those of the recipe, and settings with those of the options."""
        typed = {override_key(one): one for one in self.overrides}
        options = {key: one for key, one in typed.items() if key in self.choices}
        recipe = [one for key, one in options.items() if key in ("task", "experiment", "method")]
        usual = chosen_options(recipe, self.config_folders) if options else {}
        restated = {key for key in options if usual.get(key) == self.choices[key]}
        present = dict(flatten(self.config))
        if settings := [key for key in typed.keys() & present.keys() if is_named_in_arm(key)]:
            base = compose(options.values(), self.config_folders)
            defaults = dict(flatten(OmegaConf.to_container(base)))
            restated |= {key for key in settings if defaults.get(key, MISSING) == present[key]}
        return restated


def absolute(path: object) -> Path:
    return Path(str(path)).expanduser().absolute()


def _require_set(key: str, value: object) -> None:
    for leaf, one in flatten({key: value}):
        if isinstance(one, str) and one == MISSING:
            is_root = leaf.startswith(("data.", "benchmark.")) and leaf.endswith(".root")
            or_else = f" {how_to_name_once()}" if is_root else ""
            raise SotlabError(f"{leaf} is not set. Add {leaf}=... to the command.{or_else}")
