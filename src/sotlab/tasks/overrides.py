"""Reading the key=value words of a command line, and writing values as they would be typed."""

from collections.abc import Iterable
from contextlib import suppress

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString

from sotlab.tasks.parts import Settings


def override_key(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def within(overrides: Iterable[str], *groups: str) -> list[str]:
    """Those that choose one of these groups' options, or set something in it."""
    prefixes = tuple(f"{group}." for group in groups)
    return [one for one in overrides if f"{override_key(one)}.".startswith(prefixes)]


def last_of_each(overrides: Iterable[str]) -> list[str]:
    return list({override_key(one): one for one in overrides}.values())


def quoted(value: object) -> str:
    return QuotedString(str(value), Quote.single).with_quotes()


def swept_values(overrides: Iterable[str], swept: Iterable[str]) -> Settings:
    parsed = OverridesParser.create().parse_overrides(list(overrides))
    values = {override.key_or_group: override.value() for override in parsed}
    return {key: values[key] for key in swept if key in values}


def as_typed(value: object) -> str:
    """One spelling for each value: null, true, and 5 for 5.0 or 5e0."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    with suppress(ValueError):
        return f"{float(str(value)):.12g}"
    return str(value)


def parse_baseline(baseline: str) -> dict[str, str]:
    words = (word.partition("=") for word in baseline.replace(",", " ").split())
    return {key: as_typed(value) for key, _, value in words}
