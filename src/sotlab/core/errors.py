"""Errors that users can fix themselves."""

import difflib
import errno
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MOST_CHOICES = 100


class SotlabError(Exception):
    """A mistake in the input. The message names the file or key, the cause and the remedy."""


class FrameError(SotlabError):
    """An image file that cannot be read whole."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise SotlabError(message)


@contextmanager
def if_stopped(advice: str) -> Iterator[None]:
    """Add advice to Ctrl-C and to a full disk."""
    try:
        yield
    except KeyboardInterrupt as stop:
        raise KeyboardInterrupt(advice) from stop
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            place = f"{error.filename}: " if error.filename else ""
            raise SotlabError(f"{place}{error.strerror}. Free some space. {advice}") from error
        raise


def listing(items: Iterable[object], limit: int = 8, separator: str = ", ") -> str:
    """Join the first few items, and say how many more there are."""
    names = [str(item) for item in items]
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return separator.join(names[:limit]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    return counted(minutes, "minute") if minutes < 100 else f"{minutes / 60:,.1f} hours"


def suggest(word: str, known: Iterable[str], prefix: str = "") -> str:
    """Return a sentence that offers the closest known word, or all of them if none is close."""
    choices = sorted(known)
    if closest := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {prefix}{closest[0]}?"
    return f"Choose from: {listing(choices, _MOST_CHOICES)}." if choices else "Remove it."
