"""Rewrites arguments that Hydra would reject, such as paths with spaces, brackets or `=`."""

import os
import re

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, RangeSweep
from hydra.errors import HydraException

from sotlab.tasks.overrides import quoted

_ASSIGNMENT = re.compile(r"(\+{0,2}[\w.]+)=(.+)", re.DOTALL)
_PATH_KEY = re.compile(
    r"\+{0,2}(output_dir|cache_dir|results|source|video|\w+\.weights|\w+\.root|(.+\.)?checkpoint)"
)
_RECIPE_KEY = re.compile(r"\+{0,2}(paper\.contenders\.\w+\.(train|evaluate)|speed\.others\.\w+)")
_LIST_TOKEN = re.compile(r"""(?<![^=,\[ ])(?:'[^']*'|"[^"]*")|.""", re.DOTALL)
_METHOD_SETTING = re.compile(
    r"[+~]*(augment|vae|patches|model|network|backbone|loss|optimizer|schedule|tracker)\b"
)
_MULTIRUN = ("-m", "--multirun")
_SHOW = ("--cfg", "-c", "--info", "-i")
_NUMERIC_NAME = re.compile(r"(?<![^\[, ])\d[\d_.e]*(?![^\], ])")
_BOX_FIELD = re.compile(r"[\w.+-]+")
_HYDRA_SYNTAX = re.compile(r"null|'.*'|\".*\"|.*\$\{.*")


def rewritten(arguments: list[str]) -> list[str]:
    for step in (
        quote_values,
        with_default_tracker,
        defer_method_settings,
        admit_checkpoint_settings,
        with_first_job,
    ):
        arguments = step(arguments)
    return arguments


def quote_values(arguments: list[str]) -> list[str]:
    """Also moves -m to the front, since Hydra refuses it between two settings."""
    flags = [argument for argument in arguments if argument in _MULTIRUN]
    return flags + [_quote_value(one, bool(flags)) for one in arguments if one not in flags]


def with_first_job(arguments: list[str]) -> list[str]:
    """Let a multirun's first job stand for it where Hydra needs a single config.

    Hydra composes the sweep itself without the swept groups, and so would refuse their settings.
    It has no --cfg for a multirun at all.
    """
    if not arguments or arguments[0] not in _MULTIRUN:
        return arguments
    if any(argument.partition("=")[0] in _SHOW for argument in arguments):
        return [_first_value(one) for one in arguments if one not in _MULTIRUN]
    rewritten = []
    for argument in arguments:
        key, first = argument.partition("=")[0], _first_value(argument)
        if first != argument and key.isidentifier() and not _PATH_KEY.fullmatch(key):
            rewritten.append(first)  # The sweeper takes the later of the two.
        rewritten.append(argument)
    return rewritten


def admit_checkpoint_settings(arguments: list[str]) -> list[str]:
    """Hydra would hold them against the default parts. The checkpoint's check them instead."""
    keys = {argument.partition("=")[0] for argument in arguments}
    if "checkpoint" not in keys or "checkpoint=null" in arguments:
        return arguments
    stored = tuple(f"{group}." for group in ("tracker", "network") if group not in keys)
    return [f"++{one}" if one.startswith(stored) else one for one in arguments]


def with_default_tracker(arguments: list[str]) -> list[str]:
    """On the user's own video, the tracker that needs no training."""
    chosen = {one.partition("=")[0] for one in arguments if one != "checkpoint=null"}
    if "task=track" not in arguments or chosen & {"checkpoint", "tracker"}:
        return arguments
    at = arguments.index("task=track") + 1
    return [*arguments[:at], "tracker=default", *arguments[at:]]


def defer_method_settings(arguments: list[str]) -> list[str]:
    """Hydra would hold them against the default parts. A paper's contenders check them instead."""
    deferred = list(filter(_METHOD_SETTING.match, arguments))
    if "task=paper" not in arguments or not deferred:
        return arguments
    at = arguments.index("task=paper") + 1
    packed = f"method_settings=[{','.join(map(quoted, deferred))}]"
    return [one for one in (*arguments[:at], packed, *arguments[at:]) if one not in deferred]


def _quote_value(argument: str, sweeping: bool) -> str:
    match = _ASSIGNMENT.fullmatch(argument)
    if match is None:
        return argument
    key, value = match.groups()
    if key in ("runs", "published", "sweep.reuse") and "${" not in value:
        return f"{key}=[{','.join(map(_quoted_path, _folders(value)))}]"
    if _RECIPE_KEY.fullmatch(key) and value.startswith("[") and value.endswith("]"):
        return f"{key}=[{','.join(map(_quoted_setting, _split_list(value[1:-1])))}]"
    if _HYDRA_SYNTAX.fullmatch(value):
        return argument
    if key == "box":  # As it is copied from a file of boxes, or from Python.
        return f"box=[{','.join(_BOX_FIELD.findall(value))}]"
    if key == "benchmark.targets":  # Hydra would read 1_1 as 11, and 007 as 7.
        argument = f"{key}={_NUMERIC_NAME.sub(lambda name: quoted(name[0]), value)}"
    if key == "sweep.baseline":
        return f"{key}={quoted(value)}"
    if key == "name":
        return f"name={','.join(map(quoted, value.split(',') if sweeping else [value]))}"
    if _PATH_KEY.fullmatch(key):
        is_list = sweeping and key != "output_dir" and not os.path.exists(value)
        paths = _split_paths(value) if is_list else [value]
        return f"{key}={','.join(path if path == 'null' else _quoted_path(path) for path in paths)}"
    try:
        OverridesParser.create().parse_overrides([argument])
    except HydraException:
        return f"{key}={_quoted_path(value)}"
    return argument


def _first_value(argument: str) -> str:
    try:
        (override,) = OverridesParser.create().parse_overrides([argument])
    except HydraException:
        return argument
    match values := override.value():
        case RangeSweep():
            first: object = values.start
        case ChoiceSweep(list=[_, *_]):
            first = next(iter(override.sweep_string_iterator()))
        case _:
            return argument
    return f"{override.get_key_element()}={first}"


def _split_list(text: str) -> list[str]:
    """At the commas that are not in brackets or quotes."""
    items, depth = [""], 0
    for token in _LIST_TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return list(filter(None, map(str.strip, items)))


def _quoted_setting(item: str) -> str:
    """Hydra takes no bare `=` in a list."""
    return item if item[0] in "'\"" else quoted(_quote_value(item, sweeping=False))


def _folders(text: str) -> list[str]:
    return _split_paths(text if _exists(text) else text.removeprefix("[").removesuffix("]"))


def _split_paths(text: str) -> list[str]:
    """A comma is part of a path where that makes it one that exists, as in a sweep's folders."""
    pieces, folders = text.split(","), []
    while pieces:
        joined = [_unquoted(",".join(pieces[: end + 1])) for end in range(len(pieces))]
        end = next((end for end, path in enumerate(joined) if _exists(path)), 0)
        folders.append(joined[end])
        pieces = pieces[end + 1 :]
    return list(filter(None, folders))


def _unquoted(text: str) -> str:
    return re.sub(r"""^(['"])(.*)\1$""", r"\2", text.strip())


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))


def _quoted_path(path: str) -> str:
    return quoted(os.path.expanduser(path))
