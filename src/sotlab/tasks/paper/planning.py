"""Turns contenders into ordinary train and evaluate jobs, each with the settings that fit it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from omegaconf import OmegaConf

from sotlab.core.errors import require
from sotlab.core.run_files import BEST
from sotlab.tasks.identity import is_placement
from sotlab.tasks.job import PAIR_GROUPS, Job
from sotlab.tasks.overrides import last_of_each, override_key, quoted, within
from sotlab.tasks.paper.description import Contender, Paper, read_unchanged_paper
from sotlab.tasks.paper.naming import differ, row_name

RUNS = "runs"

_FOR_ALL = ("seed", "cache_dir", "runtime", "wandb")
_FOR_TRAINING = ("data", "trainer", "benchmark.every_n_epochs")
_SET_BY_THE_PAPER = ("experiment", "model", "network", "tracker", "checkpoint", "name")


class Step(NamedTuple):
    contender: str
    job: Job
    weights: Job | Path | None
    """The training that makes them, which may be this job, or the user's checkpoint."""


@dataclass(frozen=True)
class Planner:
    job: Job
    paper: Paper
    method_settings: list[str]
    chosen: list[str]
    targets: list[str]

    def steps(self) -> list[Step]:
        """In the order to run them. A setting that fits none is found here, before any of them."""
        self._check_settings()
        steps: list[Step] = []
        weights: dict[str, Job | Path | None] = {}
        for key in self.chosen:
            contender, protocols = self.paper.contenders[key], self.paper.protocols
            if contender.checkpoint:
                weights[key] = Path(contender.checkpoint).expanduser().absolute()
            elif contender.train:
                weights[key] = training = self._training(key)
                steps.append(Step(key, training, training))
                # A training scores its best epoch under OPE.
                protocols = [protocol for protocol in protocols if protocol != "ope"]
            else:
                weights[key] = weights.get(self.paper.owner(key))
            steps += [
                Step(key, self._evaluation(key, protocol, weights[key]), weights[key])
                for protocol in protocols
            ]
        return steps

    def _check_settings(self) -> None:
        for setting in (*self.job.overrides, *self.method_settings):
            require(
                override_key(setting) not in _SET_BY_THE_PAPER,
                f"{setting} would make the contenders alike. Change one of them, as in "
                "paper.contenders.method.checkpoint=FILE or "
                "paper.contenders.method.train=[experiment=NAME].",
            )
        for setting in self.method_settings:
            require(
                any(setting in fitting for fitting in self._fitting.values()),
                f"{setting} is a setting of none of the contenders {', '.join(self.chosen)}. "
                "Check its spelling, or remove it.",
            )

    def _training(self, key: str) -> Job:
        require(
            self.job.named("data"),
            f"{self.paper.contenders[key].name} must be trained. Name its videos, as in data=vid "
            "data.root=DIR, or leave it out with contenders=[...]. For a trial, data=generated "
            "needs no download.",
        )
        contender = self.paper.contenders[key]
        recipe = [*contender.train, *within(contender.evaluate, "tracker")]
        asked = [*self._asked(*_FOR_ALL, *_FOR_TRAINING), *self._fitting[key]]
        job = self._job(key, "ope", ["task=train", *recipe, *asked])
        OmegaConf.to_container(job.config, throw_on_missing=True)
        return job

    def _evaluation(self, key: str, protocol: str, weights: Job | Path | None) -> Job:
        settings = [*self.paper.contenders[key].evaluate, *within(self._fitting[key], "tracker")]
        if weights:
            checkpoint = weights if isinstance(weights, Path) else weights.folder / BEST
            # The checkpoint's tracker checks these, and not the default one.
            settings = [
                f"++{one.lstrip('+')}" if "." in override_key(one) else one for one in settings
            ]
            settings.append(f"checkpoint={quoted(checkpoint)}")
        asked = [*self._asked(*_FOR_ALL), *self._placement()]
        return self._job(key, protocol, ["task=evaluate", *settings, *asked])

    def _job(self, key: str, protocol: str, overrides: list[str]) -> Job:
        overrides = [
            f"wandb.group={quoted(self.job.folder.name)}",
            f"wandb.name={quoted(f'{key}/{protocol}')}",
            *overrides,
            f"benchmark={self.paper.targets}",
            f"benchmark.root={quoted(self.job.config.benchmark.root)}",
            f"benchmark.targets=[{','.join(self.targets)}]",
            f"benchmark.protocol={protocol}",
            f"name={quoted(self._names[key])}",
            f"output_dir={quoted(self.job.folder / RUNS / key / protocol)}",
            "report.enabled=false",
        ]
        return replace(Job.of_command(last_of_each(overrides)), parent=self.job.folder)

    def _asked(self, *groups: str) -> list[str]:
        return within(self.job.overrides, *groups)

    def _placement(self) -> list[str]:
        return [one for one in self.job.overrides if is_placement(override_key(one))]

    @cached_property
    def _names(self) -> dict[str, str]:
        unchanged = read_unchanged_paper(self.job)
        return {key: self._name(key, unchanged) for key in self.chosen}

    def _name(self, key: str, unchanged: Paper) -> str:
        owner = self.paper.owner(key)
        trains = bool(self.paper.contenders[owner].train)
        trains &= not self.paper.contenders[owner].checkpoint
        # Any videos and any devices may serve a recipe.
        videos = [one for one in self.job.overrides if override_key(one) == "data"]
        given = [*videos, *self._placement()] if trains else []
        asked = [*self._asked("data", "trainer"), *self._fitting[owner]] if trains else []
        recipe = [*self.paper.recipe(key), *asked, *self._fitting[key]]

        namesake = unchanged.contenders.get(key)
        has_papers_name = namesake is not None and namesake.name == self.paper.contenders[key].name
        changed = has_papers_name and differ([*unchanged.recipe(key), *given], recipe)
        generated = trains and self.job.choices["data"] == "generated" and _needs_videos(recipe)
        return row_name(self.paper, key, changed, generated)

    @cached_property
    def _fitting(self) -> dict[str, list[str]]:
        """For each contender, the method settings that its parts have."""
        return {key: self._settings_for(key) for key in self.chosen}

    def _settings_for(self, key: str) -> list[str]:
        contender = self.paper.contenders[key]
        kept = within(self.method_settings, *contender.keeps)
        offered = [setting for setting in self.method_settings if setting not in kept]
        if not contender.train or contender.checkpoint:
            offered = within(offered, "tracker")
        owner = self.paper.contenders[self.paper.owner(key)]
        return list(_known_to(owner, offered)) if offered else []


def _needs_videos(recipe: list[str]) -> bool:
    return Job.of_command(last_of_each(recipe)).choices.get("patches", "videos") == "videos"


def _known_to(contender: Contender, settings: list[str]) -> Iterator[str]:
    recipe = contender.train or contender.evaluate
    job = Job.of_command(recipe)
    idle = PAIR_GROUPS if "patches" in job.choices else ("patches",)
    settings = [one for one in settings if not within([one], *idle)]
    if options := [one for one in settings if "." not in override_key(one)]:
        job = Job.of_command(last_of_each([*recipe, *options]))
    for setting in settings:
        group, *names = override_key(setting).split(".")
        if not names or setting.startswith("+") or names[0] in list(job.config[group]):
            yield setting
