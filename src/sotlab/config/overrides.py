"""The key=value words of a command line."""

from collections.abc import Iterable

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString

from sotlab.config.options import STORED_GROUPS
from sotlab.core.settings import Settings, override_key

NO_EXPERIMENT = "~experiment"


def within(overrides: Iterable[str], *groups: str) -> list[str]:
    """Keep the overrides that choose one of these groups' options, or set something in it."""
    prefixes = tuple(f"{group}." for group in groups)
    return [one for one in overrides if f"{override_key(one)}.".startswith(prefixes)]


def without(overrides: Iterable[str], *groups: str) -> list[str]:
    return [one for one in overrides if not within([one], *groups)]


def quoted(value: object) -> str:
    return QuotedString(str(value), Quote.single).with_quotes()


def swept_values(overrides: Iterable[str], swept: Iterable[str]) -> Settings:
    parsed = OverridesParser.create().parse_overrides(list(overrides))
    values = {override.key_or_group: override.value() for override in parsed}
    return {key: values[key] for key in swept if key in values}


def without_demo(overrides: list[str]) -> list[str]:
    """Leave out the default experiment if a method is named, so that it gets none of the demo's."""
    keys = list(map(override_key, overrides))
    if "method" not in keys or "experiment" in keys:
        return overrides
    return [*overrides[: keys.index("method")], NO_EXPERIMENT, *overrides[keys.index("method") :]]


def admit_checkpoint_settings(overrides: list[str]) -> list[str]:
    """Hydra would check them against the default options. The checkpoint's check them instead."""
    keys = set(map(override_key, overrides))
    if not keys & {"checkpoint", "trained"} or "checkpoint=null" in overrides:
        return overrides
    stored = tuple(f"{group}." for group in STORED_GROUPS if group not in keys)
    return [f"++{one}" if one.startswith(stored) else one for one in overrides]
