"""Turns a paper's contenders into ordinary train and evaluate jobs, and runs them."""

import gc
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sotlab.config.job import Job
from sotlab.config.overrides import quoted, within, without
from sotlab.core.errors import SotlabError, require
from sotlab.core.progress import console
from sotlab.core.run_files import BEST, PAPER_RUNS
from sotlab.core.settings import override_key
from sotlab.papers.description import Paper, read_unchanged_paper
from sotlab.papers.naming import row_name
from sotlab.runs.folder import AnotherRunError
from sotlab.runs.identity import is_placement
from sotlab.runs.reading import is_finished

FOR_ALL = ("seed", "cache_dir", "runtime", "wandb")
FOR_TRAINING = ("data", "trainer", "callbacks", "logger", "benchmark.every_n_epochs")
_SET_BY_THE_PAPER = ("method", "experiment", "model", "network", "tracker", "checkpoint", "name")


class Step(NamedTuple):
    job: Job
    training: Path | None
    """The folder of the training whose weights it needs."""


@dataclass(frozen=True)
class Planner:
    job: Job
    paper: Paper
    method_settings: list[str]
    chosen: list[str]
    targets: list[str]

    def steps(self) -> list[Step]:
        """List the jobs in order. A dry run of each contender first checks its settings."""
        for setting in (*self.job.overrides, *self.method_settings):
            require(
                override_key(setting) not in _SET_BY_THE_PAPER,
                f"{setting} would make the contenders alike. Change one of them, as in "
                "paper.contenders.method.checkpoint=FILE or "
                "paper.contenders.method.train=[experiment=NAME].",
            )
        fitting = [(key, setting) for key in self.chosen for setting in self._fitting[key]]
        self._require_all_in([setting for _, setting in fitting])
        dry_runs = {key: self._dry_run(key) for key in self.chosen}
        read = [one for key, one in fitting if dry_runs[key].usage.reads(override_key(one))]
        self._require_all_in(read)
        steps, unchanged = [], read_unchanged_paper(self.job)
        for key, dry_run in dry_runs.items():
            self.job.usage.read |= dry_run.usage.read
            name = f"name={quoted(row_name(self.paper, unchanged, key, dry_run))}"
            protocols, owner = self.paper.protocols, self.paper.owner(key)
            training = self._folder(owner, "ope") if self.paper.is_trained(key) else None
            if training and owner == key:
                steps.append(Step(self._training(key, name), None))
                # A training scores its best epoch under OPE.
                protocols = [protocol for protocol in protocols if protocol != "ope"]
            steps += [Step(self._evaluation(key, one, name), training) for one in protocols]
        return steps

    def _require_all_in(self, taken: Collection[str]) -> None:
        for setting in self.method_settings:
            require(
                setting in taken,
                f"{setting} is a setting of none of the contenders {', '.join(self.chosen)}. "
                "Check its spelling, or remove it.",
            )

    def _dry_run(self, key: str) -> Job:
        """Dry-run a contender's evaluation, or the training of weights that it still lacks."""
        name, is_trained = self.paper.contenders[key].name, self.paper.is_trained(key)
        require(
            not is_trained or "data" in self.job.given,
            f"{name} must be trained. Name its videos, as in data=vid data.root=DIR, or leave it "
            "out with contenders=[...]. For a trial, data=generated needs no download.",
        )
        try:
            job = (self._training(key) if is_trained else self._evaluation(key, "ope")).dry_run()
            self._check_weights(key, job)
        except SotlabError as error:
            raise SotlabError(f"{name}: {error}") from error
        return job

    def _check_weights(self, key: str, job: Job) -> None:
        """Refuse another method's checkpoint, whose tracker would take the contender's name."""
        owner = self.paper.contenders[self.paper.owner(key)]
        if not owner.checkpoint:
            return
        from sotlab.runs.checkpoints import Checkpoint  # It brings PyTorch along.

        stored = Checkpoint.read(job.config["checkpoint"]).parts
        wanted = job.step(owner.train or owner.evaluate).choices
        for group in ("tracker", "network") if owner.train else ("tracker",):
            found = stored[group].name if group in stored else None
            require(
                found == wanted[group],
                f"{owner.checkpoint} holds {group}={found}, and this contender is "
                f"{group}={wanted[group]}. Give it the checkpoint of that method.",
            )

    def _training(self, key: str, *more: str) -> Job:
        owner = self.paper.owner(key)
        tracker = within(self.paper.contenders[key].evaluate, "tracker")
        asked = within(self.job.overrides, *FOR_ALL, *FOR_TRAINING)
        settings = [*self.paper.contenders[owner].train, *tracker, *asked, *self._fitting[owner]]
        return self._job(key, "ope", ["task=train", *settings, *self._fitting[key], *more])

    def _evaluation(self, key: str, protocol: str, *more: str) -> Job:
        settings = [*self.paper.contenders[key].evaluate, *within(self._fitting[key], "tracker")]
        owner = self.paper.owner(key)
        if given := self.paper.contenders[owner].checkpoint:
            settings.append(f"checkpoint={quoted(Path(given).expanduser().absolute())}")
        elif self.paper.is_trained(key):
            settings.append(f"checkpoint={quoted(self._folder(owner, 'ope') / BEST)}")
        placement = [one for one in self.job.overrides if is_placement(override_key(one))]
        asked = [*within(self.job.overrides, *FOR_ALL), *placement]
        return self._job(key, protocol, ["task=evaluate", *settings, *asked, *more])

    def _job(self, key: str, protocol: str, overrides: list[str]) -> Job:
        # The papers' tables give the speed on one video at a time.
        is_timed = protocol == "ope" and not self.job.given & {"runtime", "runtime.side_by_side"}
        return self.job.step(
            [
                *["runtime.side_by_side=held_out"] * is_timed,
                f"wandb.group={quoted(self.job.folder.name)}",
                f"wandb.name={quoted(f'{key}/{protocol}')}",
                *overrides,
                f"benchmark={self.paper.targets}",
                f"benchmark.root={quoted(self.job.config['benchmark']['root'])}",
                f"benchmark.targets=[{','.join(self.targets)}]",
                f"benchmark.protocol={protocol}",
                f"output_dir={quoted(self._folder(key, protocol))}",
                "report.enabled=false",
            ]
        )

    def _folder(self, key: str, protocol: str) -> Path:
        return self.job.folder / PAPER_RUNS / key / protocol

    @cached_property
    def _fitting(self) -> dict[str, list[str]]:
        """For each contender, the method settings that its config has."""
        return {key: self._settings_for(key) for key in self.chosen}

    def _settings_for(self, key: str) -> list[str]:
        contender = self.paper.contenders[key]
        offered = without(self.method_settings, *contender.keeps)
        if not contender.train or contender.checkpoint:
            offered = within(offered, "tracker")
        if not offered:
            return []
        options = [one for one in offered if "." not in override_key(one)]
        owner = self.paper.contenders[self.paper.owner(key)]
        config = self.job.step([*(owner.train or owner.evaluate), *options]).config

        def fits(setting: str) -> bool:
            group, *names = override_key(setting).split(".")
            if not names:
                return True
            return group in config and (setting[0] == "+" or names[0] in config[group])

        return list(filter(fits, offered))


def run_steps(steps: list[Step]) -> dict[str, str]:
    """Return the cause of each contender's failure, which does not stop the others."""
    failures: dict[str, str] = {}
    for number, (job, training) in enumerate(steps, start=1):
        if (name := job.config["name"]) in failures:
            continue
        work = f"{job.choices['task']}, {job.config['benchmark']['protocol'].upper()}"
        console.print(f"Job {number} of {len(steps)}: {name}, {work}", style="bold")
        try:
            require(not training or is_finished(training), f"It needs the weights of {training}.")
            job.run()
        except AnotherRunError:
            raise
        except SotlabError as error:
            failures[name] = str(error)
            console.print(f"{name} failed: {error}")
        gc.collect()  # A Trainer is full of cycles, which would keep its frames into later jobs.
    return failures
