"""The terminal, and progress bars on it."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from rich.console import Console
from tqdm import tqdm

Item = TypeVar("Item")

# No markup: names and paths come from users and stay text. No wrapping: paths stay copyable.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def refresh_seconds() -> float:
    """A log file keeps every state of a bar, so it gets few."""
    return 0.5 if sys.stderr.isatty() else 15.0


def progress(description: str, items: Iterable[Item], **options: Any) -> "tqdm[Item]":
    """A bar that shows only once the work has proved slow, and clears itself afterwards."""
    pause = refresh_seconds()
    defaults: dict[str, Any] = {"delay": pause, "mininterval": pause, "leave": False}
    return tqdm(items, desc=description, disable=console.quiet, **defaults | options)
