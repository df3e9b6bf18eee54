"""Before a sweep starts: its jobs, how many run at once, and how long they will take."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sotlab.cli.sweep_progress import rounds
from sotlab.config.job import Job
from sotlab.config.overrides import swept_values
from sotlab.core.errors import counted, duration
from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile
from sotlab.core.settings import override_key
from sotlab.launch.capacity import jobs_that_fit, threads_for
from sotlab.runs.identity import is_placement
from sotlab.sweeps.folder import RESUMABLE_TASKS, job_name

Words = tuple[str, ...]

_TIMED_ARMS = 6
_LISTED_JOBS = 100


@dataclass(frozen=True)
class SweepPlan:
    sweep: Job
    jobs: list[Words]
    swept: list[str]
    has_launcher: bool
    """Whether the user has chosen a launcher, which then decides where and when jobs run."""

    @cached_property
    def at_once(self) -> int:
        asked = self.sweep.config["sweep"]["parallel"]
        if self.has_launcher or not self._waiting:
            return 1
        jobs: int = min(self._fitting() if asked == "auto" else asked, len(self._waiting))
        return jobs if jobs == 1 or self._is_unchanged() else 1

    @property
    def threads(self) -> int:
        return threads_for(self.at_once)

    def show(self, in_full: bool) -> float:
        """Print it, and return the seconds that it is expected to take, or 0.

        A launcher's jobs may run elsewhere, and are timed only for the full plan.
        """
        for words in self.jobs[:_LISTED_JOBS] if in_full else ():
            console.print(f"  {self._name_of(words)}")
        console.print(*self._sentences(), style="bold")
        is_timed = self._is_tracking and self._waiting and (in_full or not self.has_launcher)
        if seconds := self._seconds() if is_timed else 0:
            how = "one after another on this machine" if self.has_launcher else "here"
            console.print(
                f"Training and tracking will take about {duration(seconds)} {how}. Loading, "
                "reports and caches such as the VAEs' come on top."
            )
        return seconds

    @property
    def waiting_numbers(self) -> list[int]:
        return [at for at, words in enumerate(self.jobs) if words not in self._finished]

    def _sentences(self) -> Iterator[str]:
        sizes = {key: len({words[at] for words in self.jobs}) for key, at in self._places.items()}
        grid = ", by ".join(f"{counted(size, 'value')} of {key}" for key, size in sizes.items())
        jobs = counted(len(self.jobs), "job")
        yield f"The sweep has {jobs}: {grid}." if grid else f"The sweep has {jobs}."
        if self._finished:
            yield f"Finished before: {len(self._finished):,}."
        if self.at_once > 1:
            yield f"{self.at_once} run at once, with {counted(self.threads, 'thread')} each."

    def _name_of(self, words: Words) -> str:
        return job_name(swept_values([words[at] for at in self._places.values()], self.swept))

    @property
    def _is_tracking(self) -> bool:
        return self.sweep.choices["task"] in RESUMABLE_TASKS

    @cached_property
    def _places(self) -> dict[str, int]:
        keys = list(map(override_key, self.jobs[0])) if self.jobs else []
        return {key: at for at, key in enumerate(keys) if key.partition("@")[0] in self.swept}

    @cached_property
    def _finished(self) -> dict[Words, Path]:
        if not self.sweep.folder.exists():
            return {}
        folders = {words: self.sweep.folder / self._name_of(words) for words in self.jobs}
        return {words: one for words, one in folders.items() if (one / ResultFile.METRICS).exists()}

    @cached_property
    def _waiting(self) -> list[Words]:
        return [words for words in self.jobs if words not in self._finished]

    def _is_unchanged(self) -> bool:
        """Check a finished job of each arm. If it differs, it must stop the sweep in its turn."""
        arms = {_arm_of(words): words for words in self._finished}
        try:
            for words in arms.values() if self._is_tracking else ():
                self.sweep.step(words).check_against(self._finished[words])
        except Exception:  # The job will say what has changed.
            return False
        return True

    def _fitting(self) -> int:
        if not self._is_tracking or any(map(is_placement, self.swept)):
            return 1
        try:
            config = self.sweep.step(self._waiting[0]).config
            return jobs_that_fit(config, self.sweep.choices["task"] == "train")
        except Exception:  # The job will report what is wrong with it.
            return 1

    def _seconds(self) -> float:
        """Time a few of the arms, spread over the grid. It is 0 if none could be timed."""
        arms = {_arm_of(words): words for words in self._waiting}
        timed = list(arms.values())[:: math.ceil(len(arms) / _TIMED_ARMS)]
        seconds = list(self._timings(timed))
        return sum(seconds) / max(len(seconds), 1) * rounds(len(self._waiting), self.at_once)

    def _timings(self, jobs: list[Words]) -> Iterator[float]:
        from sotlab.runtime.threads import torch_threads  # These bring PyTorch along.
        from sotlab.speed.estimates import estimate_seconds

        for words in jobs:
            # A sampler may not work unprepared, and a job with a mistake will report it itself.
            with suppress(Exception), tempfile.TemporaryDirectory(prefix="sotlab-") as scratch:
                job = replace(self.sweep.step(words), folder=Path(scratch), is_planned=True)
                with console.muted(), torch_threads(self.threads):
                    seconds = estimate_seconds(job)
                yield seconds


def _arm_of(words: Words) -> Words:
    return tuple(word for word in words if override_key(word) != "seed")
