"""Rewrites a command as users type it into the one that Hydra needs."""

import re
from itertools import pairwise
from pathlib import Path

from hydra._internal.grammar.utils import escape_special_characters
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, Glob, RangeSweep
from hydra.errors import HydraException

from sotlab.cli.quoting import (
    HYDRA_SYNTAX,
    MULTIRUN,
    PATH_KEY,
    quote_values,
    split_folders,
    unquoted,
)
from sotlab.config.composing import config_loader
from sotlab.config.options import method_groups
from sotlab.config.overrides import admit_checkpoint_settings, quoted, within, without_demo

_SHORT_NAME = re.compile(r"\+{0,2}sweep\.names\.([^=]+)=(.+)")
# Hydra's own spelling of what adds a benchmark, or a protocol to it.
_ADDED_KEYS = {
    r"benchmark\.also\.[^.=]+=": "+benchmark@",
    r"benchmark\.also\.[^.=]+\.(protocol|starts|max_run_frames)=": "++",
}
_FLAGS_WITH_VALUES = (
    "--config-dir",
    "-cd",
    "--config-name",
    "-cn",
    "--config-path",
    "-cp",
    "--package",
    "-p",
    "--experimental-rerun",
)
_SHOW = ("--cfg", "-c", "--info", "-i")


def rewritten(arguments: list[str]) -> list[str]:
    for step in (
        with_stored_runs,
        with_short_names,
        quote_values,
        with_added_keys,
        with_default_tracker,
        defer_method_settings,
        admit_checkpoint_settings,
        without_demo,
        with_first_job,
    ):
        arguments = step(arguments)
    return arguments


def with_stored_runs(arguments: list[str]) -> list[str]:
    """Make `trained=` of a sweep's folder, or of several folders, a multirun over their runs."""
    at = next((at for at, one in enumerate(arguments) if one.startswith("trained=")), None)
    if at is None or HYDRA_SYNTAX.fullmatch(value := arguments[at].partition("=")[2]):
        return arguments
    from sotlab.runs.reading import trained_runs  # Other commands do not wait for its imports.

    places = [Path(one).expanduser() for one in split_folders(value)]
    # A place without runs stays, so that its job can say what is wrong with it.
    runs = [run for place in places for run in trained_runs(place) or [place]]
    if len(runs) == 1:
        return [*arguments[:at], f"trained={runs[0]}", *arguments[at + 1 :]]
    swept = f"trained={','.join(map(quoted, runs))}"
    flag = [] if set(MULTIRUN) & set(arguments) else ["-m"]
    return [*flag, *arguments[:at], swept, *arguments[at + 1 :]]


def with_short_names(arguments: list[str]) -> list[str]:
    """Gather the names in a dictionary, whose keys may have dots, spaces and signs."""
    matches = {one: match for one in arguments if (match := _SHORT_NAME.fullmatch(one))}
    if not matches:
        return arguments
    items = ",".join(
        f"{escape_special_characters(one[1])}:{quoted(unquoted(one[2]))}"
        for one in matches.values()
    )
    at = arguments.index(next(iter(matches)))
    gathered = (*arguments[:at], f"++sweep.names={{{items}}}", *arguments[at:])
    return [one for one in gathered if one not in matches]


def with_added_keys(arguments: list[str]) -> list[str]:
    def prefix(argument: str) -> str:
        return next((one for key, one in _ADDED_KEYS.items() if re.match(key, argument)), "")

    return [prefix(argument) + argument for argument in arguments]


def with_flags_last(arguments: list[str]) -> list[str]:
    """Hydra refuses a flag such as --config-dir between two settings."""
    settings: list[str] = []
    flags: list[str] = []
    for before, one in pairwise(["", *arguments]):
        is_value = before in _FLAGS_WITH_VALUES or (before in _SHOW and "=" not in one)
        (flags if one.startswith("-") or is_value else settings).append(one)
    return [*settings, *flags]


def with_first_job(arguments: list[str]) -> list[str]:
    """Let a multirun's first job stand for it where Hydra needs a single config.

    Hydra composes the sweep itself without the swept groups, and so would refuse their settings.
    It has no --cfg for a multirun at all.
    """
    if not arguments or arguments[0] not in MULTIRUN:
        return arguments
    if any(argument.partition("=")[0] in _SHOW for argument in arguments):
        return [first_value(one) for one in arguments if one not in MULTIRUN]
    rewritten = []
    for argument in arguments:
        key, first = argument.partition("=")[0], first_value(argument)
        if first != argument and key.isidentifier() and not PATH_KEY.fullmatch(key):
            rewritten.append(first)  # The sweeper takes the later of the two.
        rewritten.append(argument)
    return rewritten


def with_default_tracker(arguments: list[str]) -> list[str]:
    """Give task=track the tracker that needs no training, unless the user names another."""
    chosen = {one.partition("=")[0] for one in arguments if one != "checkpoint=null"}
    if "task=track" not in arguments or chosen & {"checkpoint", "tracker", "method"}:
        return arguments
    at = arguments.index("task=track") + 1
    return [*arguments[:at], "tracker=default", *arguments[at:]]


def defer_method_settings(arguments: list[str]) -> list[str]:
    """Hydra would check them against the default parts. A paper's contenders check them instead."""
    deferred = within(arguments, *method_groups())
    if "task=paper" not in arguments or not deferred:
        return arguments
    at = arguments.index("task=paper") + 1
    packed = f"method_settings=[{','.join(map(quoted, deferred))}]"
    return [one for one in (*arguments[:at], packed, *arguments[at:]) if one not in deferred]


def first_value(argument: str) -> str:
    try:
        (override,) = OverridesParser.create(config_loader([])).parse_overrides([argument])
    except HydraException:
        return argument
    match values := override.value():
        case RangeSweep():
            first: object = values.start
        case ChoiceSweep() | Glob():
            first = next(iter(override.sweep_string_iterator()), None)
        case _:
            first = None
    return argument if first is None else f"{override.get_key_element()}={first}"
