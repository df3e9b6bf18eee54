"""The terminal, and progress bars on it."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from rich.console import Console
from tqdm import tqdm

Item = TypeVar("Item")

# Markup is off so that users' names stay text, and wrapping so that paths can be copied.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def refresh_seconds() -> float:
    """Return a bar's refresh interval, which is long for a log file that keeps every state."""
    return 0.5 if sys.stderr.isatty() else 15.0


def progress(description: str, items: Iterable[Item], **options: Any) -> "tqdm[Item]":
    """Return a bar that shows only once the work has proved slow, and clears itself afterwards."""
    pause = refresh_seconds()
    defaults: dict[str, Any] = {"delay": pause, "mininterval": pause, "leave": False}
    return tqdm(items, desc=description, disable=console.quiet, **defaults | options)
