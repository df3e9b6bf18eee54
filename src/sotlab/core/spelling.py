"""The many spellings of a target's name."""

import re

_SEPARATORS = re.compile(r"[-_. ]+")


def words(name: str) -> list[str]:
    return [word for word in _SEPARATORS.split(name) if word]


def name_key(name: str) -> str:
    """The same for Jogging-1, Jogging.1, jogging_1 and Jogging1."""
    key = "".join(words(name)).casefold()
    # OTB's Human4 has two files of ground truth, and the first is empty.
    return "human42" if key == "human4" else key
