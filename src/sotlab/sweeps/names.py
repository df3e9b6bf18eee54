"""Names trackers and arms by what sets them apart."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path

from sotlab.core.errors import require
from sotlab.evaluation.comparison import Entry, can_meet
from sotlab.sweeps.values import parse_baseline


def named(
    trackers: list[list[Entry]], folders: list[Path], short_names: Mapping[str, str]
) -> list[Entry]:
    """Name each tracker's entries. Those of one name differ by their settings, or else folders."""
    firsts = [entries[0] for entries in trackers]
    short = {name: parse_baseline(settings) for name, settings in short_names.items()}
    for name, wanted in short.items():
        require(
            any(one.arm and _fits(one.arm.settings, wanted) for one in firsts),
            f"sweep.names.{name}={short_names[name]} fits no arm. Give it settings that vary.",
        )
    names = [_by_settings(entry, [one.name for one in firsts], short) for entry in firsts]
    for name in set(names):
        places = [at for at, one in enumerate(names) if one == name]
        clashing = [
            at
            for at in places
            if any(_meet(trackers[at], trackers[to]) for to in places if to != at)
        ]
        for at, tail in zip(
            clashing, distinct_tails([folders[at] for at in clashing]), strict=True
        ):
            names[at] += f" ({tail})"
    return [
        replace(entry, name=name)
        for own, name in zip(trackers, names, strict=True)
        for entry in own
    ]


def distinct_tails(paths: list[Path]) -> list[str]:
    """Shorten paths to as few last parts as tell them apart."""
    for depth in range(1, max((len(path.parts) for path in paths), default=0)):
        tails = ["/".join(path.parts[-depth:]) for path in paths]
        if len(set(tails)) == len(paths):
            return tails
    return list(map(str, paths))


def _by_settings(entry: Entry, names: list[str], short: Mapping[str, dict[str, str]]) -> str:
    """A short name stands for its settings, and the arm's other settings follow it."""
    rest, words = dict(entry.arm.settings) if entry.arm else {}, []
    for name, wanted in sorted(short.items(), key=lambda item: -len(item[1])):
        if _fits(rest, wanted):
            words.append(name)
            rest = {key: value for key, value in rest.items() if key not in wanted}
    label = " ".join([*words, *map("=".join, rest.items())])
    if label and len(set(names)) == 1:
        return label
    return (
        f"{entry.name} {label}" if words or (label and names.count(entry.name) > 1) else entry.name
    )


def _fits(settings: Mapping[str, str], wanted: Mapping[str, str]) -> bool:
    return bool(wanted) and wanted.items() <= settings.items()


def _meet(first: list[Entry], second: list[Entry]) -> bool:
    return any(can_meet(one.evaluation, other.evaluation) for one, other in product(first, second))
