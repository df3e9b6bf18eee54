"""One display for a whole sweep. Jobs leave a mark as they end, in whichever process they ran."""

import hashlib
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

_BAR_WIDTH = 20


def marks_folder(sweep: Path, command: str) -> Path:
    """Each command has its own marks, since several may work on one sweep."""
    return sweep / SWEEP_LOCKS / f"marks-{command}"


def mark_ended(marks: Path, job_number: int) -> None:
    with suppress(OSError):  # Only the display depends on it.
        (marks / str(job_number)).touch()


def is_news(marks: Path, text: str) -> bool:
    """Tell whether no other job has said this yet."""
    try:
        (marks / hashlib.sha256(text.encode(errors="replace")).hexdigest()).touch(exist_ok=False)
    except OSError as error:
        return not isinstance(error, FileExistsError)
    return True


@contextmanager
def showing_progress(
    marks: Path, waiting: Collection[int], at_once: int, seconds: float
) -> Iterator[None]:
    """Follow the jobs with these numbers. `seconds` is the plan's estimate, or 0."""
    stop = threading.Event()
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
