"""What is timed: for each row of the table, some work and the jobs of both paths."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from sotlab.config.benchmarks import open_benchmark
from sotlab.config.checkpoints import stored_parts, with_checkpoint
from sotlab.config.datasets import open_videos
from sotlab.config.job import Job
from sotlab.config.launching import one_device
from sotlab.config.overrides import quoted, within, without
from sotlab.config.trackers import build_network
from sotlab.core.errors import require
from sotlab.core.files import write_bytes
from sotlab.core.run_files import ResultFile
from sotlab.core.settings import flatten, override_key
from sotlab.datasets.integrity import verify_trackable
from sotlab.evaluation.protocols import Run, one_pass
from sotlab.runs.export import can_export, exports
from sotlab.speed import timings, training_timings

Timing = Callable[[Job], list[float]]

_COMMON = ("benchmark", "data", "trainer", "seed", "cache_dir")
_OUTPUTS = ("output_dir", "name", "wandb", "report", "callbacks", "logger")
_NOT_TIMED = ("task", "speed", "sweep", *_OUTPUTS)
_QUIET = ["trainer.max_epochs=1", "trainer.enable_progress_bar=false"]
_PLAIN = ["runtime=plain", "trainer.precision=32-true"]
_PLAIN_LOADER = [
    "data.reduced_decoding=false",
    "data.crop_cache=false",
    "++augment.on_device=false",
]


class Plan(BaseModel):
    """conf/task/speed.yaml explains these settings."""

    model_config = ConfigDict(extra="forbid")
    subject: list[str]
    with_checkpoint: list[str]
    options: dict[str, list[str] | None]
    rounds: int = Field(ge=1, le=1000)
    targets: PositiveInt
    frames: PositiveInt
    steps: int = Field(ge=1, le=100_000)
    others: dict[str, list[str] | None]


@dataclass(frozen=True)
class Case:
    name: str
    unit: str
    timing: Timing
    tuned: Job
    plain: Job | None
    """It is None where the path to compare with is the last plain one before it."""


class Cases:
    def __init__(self, job: Job, plan: Plan) -> None:
        self.job, self.plan, self.runs = job, plan, _runs(job, plan)
        default = [*plan.subject, *plan.with_checkpoint * bool(job.config["checkpoint"])]
        self.subject = [] if job.given & {"method", "experiment"} else default
        self.subject += without(job.overrides, *_NOT_TIMED, *_COMMON, "runtime")
        # Whatever cannot be trained is refused now, and not after some of the timings.
        read = self._job(self.subject).dry_run().usage.read
        job.usage.read |= set(without(read, *_NOT_TIMED))

    def all(self, scratch: Path) -> Iterator[Case]:
        tracking = partial(timings.tracking, runs=self.runs)
        evaluation = partial(timings.evaluation, runs=self.runs)
        options = list(self._options(scratch))
        for work, timed in (("tracking", tracking), ("evaluation", evaluation)):
            yield self._pair(work, "frame", timed, self.subject)
            for name, overrides in options:
                yield Case(f"{work}, {name}", "frame", timed, self._job(overrides), None)
        for name, timing in (
            ("training step", training_timings.stepping),
            ("training with loader", training_timings.training),
            ("loader alone", training_timings.loading),
        ):
            yield self._pair(name, "pair", partial(timing, steps=self.plan.steps), self.subject)
        for name, other in self.plan.others.items():
            if other:
                yield self._pair(name, "frame", tracking, other)

    def _options(self, scratch: Path) -> Iterator[tuple[str, list[str]]]:
        job = with_checkpoint(self._job(self.subject))
        keys = dict(flatten(job.config)).keys()
        options = {
            name: one
            for name, one in self.plan.options.items()
            if one and keys >= set(map(override_key, one))
        }
        yield from ((name, [*self.subject, *one]) for name, one in options.items())
        if one_device(job).gpus:
            return  # int8 runs on the CPU.
        network, _ = build_network(job), job.use(job.component("tracker"))
        files = (
            exports(stored_parts(job), network, open_videos(job).train)
            if can_export(network)
            else []
        )
        for int8 in (one for one in files if one.file == ResultFile.INT8_EXPORT):
            write_bytes(path := scratch / int8.file, int8.content)
            exported = within(self.subject, "method", "network", "tracker")
            exported.append(f"checkpoint={quoted(path)}")
            yield "int8", exported
            yield from ((f"int8, {name}", [*exported, *one]) for name, one in options.items())

    def _pair(self, name: str, unit: str, timing: Timing, overrides: list[str]) -> Case:
        plain = self._job([*overrides, *_PLAIN, *_PLAIN_LOADER], tuned=False)
        return Case(name, unit, timing, self._job(overrides), plain)

    def _job(self, overrides: list[str], tuned: bool = True) -> Job:
        asked = within(self.job.overrides, *_COMMON, *(["runtime"] if tuned else []))
        return self.job.step([*asked, *_QUIET, *overrides, f"output_dir={quoted(self.job.folder)}"])


def _runs(job: Job, plan: Plan) -> list[Run]:
    targets = open_benchmark(job).benchmark.targets
    verify_trackable(targets)
    require(
        min(map(len, targets)) > 1 + timings.WARM_UP,
        f"Timing needs videos of more than {1 + timings.WARM_UP} frames. Choose other "
        "benchmark.targets.",
    )
    step = max(len(targets) // plan.targets, 1)
    timed = targets[::step][: plan.targets]
    return one_pass(target[: 1 + timings.WARM_UP + plan.frames] for target in timed)
