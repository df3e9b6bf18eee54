"""Times the cases in turns, and tells the result."""

import os
import statistics
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from multiprocessing import get_context
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from sotlab.core.errors import require
from sotlab.core.files import write_json
from sotlab.core.machine import has_native_bfloat16
from sotlab.core.progress import console, progress
from sotlab.core.settings import checked
from sotlab.datasets.integrity import verify_trackable
from sotlab.tasks.benchmarks import open_benchmark
from sotlab.tasks.checkpoints import STORED_GROUPS
from sotlab.tasks.hardware import find_hardware
from sotlab.tasks.job import RECIPE_GROUPS, Job
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.overrides import within
from sotlab.tasks.record import write_record
from sotlab.tasks.speed.cases import Case, Cases
from sotlab.tasks.speed.timings import WARM_UP
from sotlab.tasks.summary import new_table

FORMAT_VERSION = 1

_SUBJECT = ("experiment", "checkpoint", *STORED_GROUPS, *RECIPE_GROUPS)


class Plan(BaseModel):
    """conf/task/speed.yaml explains it."""

    model_config = ConfigDict(extra="forbid")
    rounds: int = Field(ge=1, le=1000)
    targets: PositiveInt
    frames: PositiveInt
    steps: int = Field(ge=1, le=100_000)
    others: dict[str, list[str] | None]


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    plain_ms: float
    tuned_ms: float
    ratio: float


@checked
def speed(job: Job, speed: Plan) -> None:
    job = job.only("speed", "benchmark", "data", "trainer", "runtime", *_SUBJECT)
    refuse_used_folder(job.folder)
    hardware, targets = find_hardware(job.part("trainer")), open_benchmark(job).benchmark.targets
    verify_trackable(targets)
    require(
        min(map(len, targets)) > 1 + WARM_UP,
        f"Timing needs videos of more than {1 + WARM_UP} frames. Choose other benchmark.targets.",
    )
    # A checkpoint may have smaller crops than those that the original trains on.
    crops = (
        ["model.search_size=null"] if job.config.checkpoint and not job.named("experiment") else []
    )
    subject = ["experiment=siamfc_original", *crops, *within(job.overrides, *_SUBJECT)]
    others = {name: overrides for name, overrides in speed.others.items() if overrides}
    cases = Cases(job, subject, others, speed.targets, speed.frames, speed.steps)
    with tempfile.TemporaryDirectory(prefix="sotlab-") as scratch:
        rows = list(_measure(list(cases.all(Path(scratch))), speed.rounds))
    facts = hardware.facts() | {
        "cores": os.cpu_count(),
        "native_bfloat16": has_native_bfloat16(hardware.device),
    }
    write_record(job, [], facts)
    content = {"format_version": FORMAT_VERSION, **facts, "rows": list(map(asdict, rows))}
    write_json(job.folder / "speed.json", content)
    _print(rows, facts)
    console.print(f"Output: {job.folder}")


def _measure(cases: list[Case], rounds: int) -> Iterator[Row]:
    """Each path has a process of its own, since the tuned one also changes the allocator."""
    options = {"max_workers": 1, "mp_context": get_context("spawn"), "initializer": _hush}
    plain_times: list[list[float]] = [[] for _ in cases]
    tuned_times: list[list[float]] = [[] for _ in cases]
    with ProcessPoolExecutor(**options) as plain, ProcessPoolExecutor(**options) as tuned:  # type: ignore[call-overload]
        for at, case in progress("Timing", list(enumerate(cases)) * rounds, unit="case"):
            if case.plain:
                plain_times[at] += plain.submit(case.timing, case.plain).result()
            tuned_times[at] += tuned.submit(case.timing, case.tuned).result()
    for case, slow, fast in zip(cases, plain_times, tuned_times, strict=True):
        plain_ms, tuned_ms = (
            1000 * statistics.median(one) for one in (slow or plain_times[0], fast)
        )
        yield Row(case.name, case.unit, plain_ms, tuned_ms, plain_ms / tuned_ms)


def _hush() -> None:
    console.quiet = True


def _print(rows: list[Row], facts: dict[str, object]) -> None:
    table = new_table("median", "plain ms", "tuned ms", "ratio", "a second")
    for row in rows:
        times = (f"{row.plain_ms:.1f}", f"{row.tuned_ms:.1f}", f"{row.ratio:.2f}")
        table.add_row(row.name, *times, f"{1000 / row.tuned_ms:,.0f} {row.unit}s")
    console.print(table)
    bfloat16 = "with" if facts["native_bfloat16"] else "without"
    console.print(f"{facts['device']}, {facts['threads']} threads, {bfloat16} native bfloat16.")
