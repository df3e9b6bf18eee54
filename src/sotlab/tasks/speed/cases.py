"""What is timed: for each row of the table, some work and the jobs of both paths."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sotlab.core.files import write_bytes
from sotlab.evaluation.protocols import Run, one_pass
from sotlab.methods.siamfc.network import SiamFC
from sotlab.tasks.benchmarks import open_benchmark
from sotlab.tasks.export_format import export_both
from sotlab.tasks.job import Job
from sotlab.tasks.overrides import last_of_each, quoted, within
from sotlab.tasks.setup import build_module, choose_parts
from sotlab.tasks.speed import timings
from sotlab.tasks.videos import read_videos

Timing = Callable[[Job], list[float]]

_COMMON = ("benchmark", "data", "trainer", "seed", "cache_dir")
_QUIET = ["trainer.max_epochs=1", "trainer.enable_progress_bar=false", "trainer.devices=1"]
_PLAIN = ["runtime=plain", "trainer.precision=32-true"]
_PLAIN_LOADER = ["data.reduced_decoding=false", "data.crop_cache=false"]
_FAST = "++tracker.scale_search=fast"


@dataclass(frozen=True)
class Case:
    name: str
    unit: str
    timing: Timing
    tuned: Job
    plain: Job | None
    """None where the path to compare with is the first case's plain one."""


@dataclass(frozen=True)
class Cases:
    job: Job
    subject: list[str]
    """The overrides that choose the network."""
    others: dict[str, list[str]]
    targets: int
    frames: int
    steps: int

    def all(self, scratch: Path) -> Iterator[Case]:
        runs = self._runs()
        tracking = partial(timings.tracking, runs=runs)
        yield self._pair("tracking", "frame", tracking, self.subject)
        for name, overrides in self._options(scratch):
            yield Case(f"tracking, {name}", "frame", tracking, self._job(overrides), None)
        yield self._pair(
            "evaluation", "frame", partial(timings.evaluation, runs=runs), self.subject
        )
        for name, timing in (
            ("training step", timings.stepping),
            ("training with loader", timings.training),
            ("loader alone", timings.loading),
        ):
            yield self._pair(name, "pair", partial(timing, steps=self.steps), self.subject)
        for name, overrides in self.others.items():
            yield self._pair(name, "frame", tracking, overrides)

    def _runs(self) -> list[Run]:
        targets = open_benchmark(self._job([])).benchmark.targets
        step = max(len(targets) // self.targets, 1)
        clips = [target[: 1 + timings.WARM_UP + self.frames] for target in targets[::step]]
        return one_pass(clips[: self.targets])

    def _options(self, scratch: Path) -> Iterator[tuple[str, list[str]]]:
        job = self._job(self.subject)
        parts, checkpoint = choose_parts(job)
        # Whatever cannot be trained is refused now, and not after some of the timings.
        network = build_module(job, parts, checkpoint).network
        if not (isinstance(network, SiamFC) and parts["tracker"].needs("scale_search")):
            return
        int8 = export_both(parts, network.eval(), read_videos(job)[0].train)["int8"]
        write_bytes(path := scratch / "int8.onnx", int8)
        exported = [f"checkpoint={quoted(path)}"]
        yield "fast", [*self.subject, _FAST]
        yield "int8", exported
        yield "int8, fast", [*exported, _FAST]

    def _pair(self, name: str, unit: str, timing: Timing, overrides: list[str]) -> Case:
        plain = self._job([*overrides, *_PLAIN, *_PLAIN_LOADER], tuned=False)
        return Case(name, unit, timing, self._job(overrides), plain)

    def _job(self, overrides: list[str], tuned: bool = True) -> Job:
        asked = within(self.job.overrides, *_COMMON, *(["runtime"] if tuned else []))
        place = f"output_dir={quoted(self.job.folder)}"
        return Job.of_command(last_of_each([*asked, *_QUIET, *overrides, place])).portable()
