"""One display for a whole sweep. Jobs leave a mark as they end, in whichever process they ran."""

import shutil
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sotlab.core.errors import duration
from sotlab.core.progress import console
from sotlab.core.run_files import SWEEP_LOCKS

_MARKS = f"{SWEEP_LOCKS}/ended"
_BAR_WIDTH = 20


def mark_ended(sweep: Path, job_number: int) -> None:
    with suppress(OSError):  # Only the display depends on it.
        (sweep / _MARKS / str(job_number)).touch()


@contextmanager
def showing_progress(
    sweep: Path, waiting: Collection[int], at_once: int, seconds: float
) -> Iterator[None]:
    """Follow the jobs with these numbers. `seconds` is the plan's estimate, or 0."""
    marks, stop = sweep / _MARKS, threading.Event()
    shutil.rmtree(marks, ignore_errors=True)
    marks.mkdir(parents=True, exist_ok=True)

    def follow() -> None:
        began, done, total = time.monotonic(), 0, seconds
        while not stop.wait(1):
            ended = len({mark.name for mark in marks.glob("*")} & set(map(str, waiting)))
            elapsed, has_news, done = time.monotonic() - began, ended > done, ended
            if has_news:
                total = elapsed * rounds(len(waiting), at_once) / rounds(done, at_once)
            text = status(done, len(waiting), total - elapsed)
            if sys.stderr.isatty():
                filled = _BAR_WIDTH * done // max(len(waiting), 1)
                console.show_status(f"[{'#' * filled:<{_BAR_WIDTH}}] {text}")
            elif has_news and done < len(waiting):
                console.print(text)

    (thread := threading.Thread(target=follow, daemon=True)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        console.show_status("")
        shutil.rmtree(marks, ignore_errors=True)


def rounds(jobs: int, at_once: int) -> int:
    return -(-jobs // at_once)


def status(done: int, jobs: int, seconds_left: float) -> str:
    left = f", about {duration(seconds_left)} left" if seconds_left > 0 and done < jobs else ""
    return f"{done:,} of {jobs:,} jobs done{left}."
