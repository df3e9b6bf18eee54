"""The terminal, and its one line of progress. Redirected output gets no bars."""

import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import Any, Self

from rich.console import Console
from tqdm import tqdm

_REFRESH_SECONDS = 0.5
_WIDTH_IN_A_FILE = 120
_ERASE_LINE = "\r\x1b[K"


class _Console(Console):
    job: str | None = None
    """The name of the job, while the terminal belongs to its sweep."""
    _is_news: Callable[[str], bool] | None = None

    def print(self, *objects: Any, **options: Any) -> None:
        self.show_status("")  # Another process of the sweep may have left its bar there.
        super().print(*objects, **options)

    def detail(self, *objects: Any) -> None:
        """Print what a single run shows, and a sweep leaves to its summary."""
        if self.job is None:
            self.print(*objects)

    def notice(self, text: str) -> None:
        """Print a remark that several jobs of a sweep may make, for the first of them only."""
        if self._is_news is None:
            self.print(text)
        elif not self.quiet and self._is_news(text):
            self.print(f"{self.job}: {text}")

    def show_status(self, text: str) -> None:
        """Replace the terminal's last line, which the next print erases."""
        if sys.stderr.isatty() and not self.quiet:
            width = shutil.get_terminal_size().columns - 1
            print(f"{_ERASE_LINE}{text[:width]}\r", end="", file=sys.stderr, flush=True)

    @contextmanager
    def of_job(self, name: str, is_news: Callable[[str], bool]) -> Iterator[None]:
        self.job, self._is_news = name, is_news
        try:
            yield
        finally:
            self.job = self._is_news = None

    @contextmanager
    def muted(self) -> Iterator[None]:
        was_quiet, self.quiet = self.quiet, True
        try:
            yield
        finally:
            self.quiet = was_quiet


# Markup is off so that users' names stay text, and wrapping so that paths can be copied.
console = _Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
if not console.is_terminal:
    console.width = max(console.width, _WIDTH_IN_A_FILE)


class Bar[Item]:
    """A bar that shows once the work has proved slow, and clears itself afterwards.

    tqdm only formats the text. Its own bars share a lock and a thread, which a fork could break.
    """

    def __init__(self, title: str, items: Iterable[Item], unit: str, total: int | None) -> None:
        self.title, self.items, self.unit = title, items, unit
        self.total = len(items) if total is None and isinstance(items, Sized) else total
        self._done, self._began = 0, time.monotonic()
        self._shown = self._began

    def update(self, count: int = 1) -> None:
        self._done += count
        if (now := time.monotonic()) - self._shown > _REFRESH_SECONDS and console.job is None:
            self._shown, width = now, min(shutil.get_terminal_size().columns - 1, 100)
            text = tqdm.format_meter(
                self._done, self.total or 0, now - self._began, width, self.title, unit=self.unit
            )
            console.show_status(text)

    def __iter__(self) -> Iterator[Item]:
        with self:
            for item in self.items:
                yield item
                self.update()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown > self._began:
            console.show_status("")


def progress[Item](
    title: str, items: Iterable[Item], unit: str = "frame", total: int | None = None
) -> Bar[Item]:
    return Bar(title, items, unit, total)
