"""Errors that users can fix themselves."""

import difflib
from collections.abc import Iterable

_MOST_CHOICES = 100


class SotlabError(Exception):
    """A mistake in the input. The message names the file or key, the cause and the remedy."""


class FrameError(SotlabError):
    """An image file that cannot be read whole."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise SotlabError(message)


def listing(items: Iterable[object], limit: int = 8, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return separator.join(names[:limit]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggest(word: str, known: Iterable[str], prefix: str = "") -> str:
    """A sentence that offers the closest known word, or all of them when none is close."""
    choices = sorted(known)
    if closest := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {prefix}{closest[0]}?"
    return f"Choose from: {listing(choices, _MOST_CHOICES)}." if choices else "Remove it."
