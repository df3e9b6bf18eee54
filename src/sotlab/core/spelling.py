"""The many spellings of a target's name."""

import re
from collections import defaultdict
from collections.abc import Iterable

SEPARATORS = re.compile(r"[-_. ]+")

_IDLE_SEPARATORS = re.compile(r"(?<!\d)-|-(?!\d)")
# These are how other toolkits spell three of OTB's targets.
_ALIASES = {
    "human4": "human4-2",
    "human42": "human4-2",
    "skating21": "skating2-1",
    "skating22": "skating2-2",
}


def words(name: str) -> list[str]:
    return [word for word in SEPARATORS.split(name) if word]


def name_key(name: str) -> str:
    """Give one key to Jogging-1, Jogging.1 and jogging1, but different ones to car11 and car1_1."""
    key = _IDLE_SEPARATORS.sub("", "-".join(words(name))).casefold()
    return _ALIASES.get(key, key)


def squeezed(name: str) -> str:
    """Keep only a name's letters and digits, in lower case."""
    return "".join(filter(str.isalnum, name.casefold()))


class Names:
    """A data set's names, to be found under any spelling that fits only one of them."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for name in dict.fromkeys(names):
            self._by_key[name_key(name)].append(name)

    def find(self, spelling: str) -> str | None:
        alike = self._by_key.get(name_key(spelling), [])
        in_any_case = [name for name in alike if name.casefold() == spelling.casefold()]
        closest = [spelling] if spelling in alike else in_any_case or alike
        return closest[0] if len(closest) == 1 else None
