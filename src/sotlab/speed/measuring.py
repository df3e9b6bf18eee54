"""Times the cases in turns, and prints the table."""

import statistics
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context

from sotlab.core.progress import console, progress
from sotlab.report.terminal import new_table
from sotlab.speed.cases import Case


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    plain_ms: float
    tuned_ms: float
    ratio: float


def measure(cases: list[Case], rounds: int) -> Iterator[Row]:
    """Time each path in a process of its own, since the tuned one changes the allocator."""
    process = partial(ProcessPoolExecutor, 1, mp_context=get_context("spawn"), initializer=_hush)
    plain_times: list[list[float]] = [[] for _ in cases]
    tuned_times: list[list[float]] = [[] for _ in cases]
    with process() as plain, process() as tuned:
        for at, case in progress("Timing", list(enumerate(cases)) * rounds, unit="case"):
            if case.plain:
                plain_times[at] += plain.submit(case.timing, case.plain).result()
            tuned_times[at] += tuned.submit(case.timing, case.tuned).result()
    plain_ms = 0.0
    for case, slow, fast in zip(cases, plain_times, tuned_times, strict=True):
        plain_ms = 1000 * statistics.median(slow) if slow else plain_ms
        tuned_ms = 1000 * statistics.median(fast)
        yield Row(case.name, case.unit, plain_ms, tuned_ms, plain_ms / tuned_ms)


def _hush() -> None:
    console.quiet = True


def print_rows(rows: list[Row], facts: dict[str, object]) -> None:
    table = new_table("median", "plain ms", "tuned ms", "ratio", "a second")
    for row in rows:
        times = (f"{row.plain_ms:.1f}", f"{row.tuned_ms:.1f}", f"{row.ratio:.2f}")
        table.add_row(row.name, *times, f"{1000 / row.tuned_ms:,.0f} {row.unit}s")
    console.print(table)
    bfloat16 = "with" if facts["native_bfloat16"] else "without"
    console.print(f"{facts['device']}, {facts['threads']} threads, {bfloat16} native bfloat16.")
