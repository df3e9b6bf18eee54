"""Rewrites arguments that Hydra would reject, such as paths with spaces, brackets or `=`."""

import os
import re
from pathlib import Path

from hydra._internal.grammar.utils import escape_special_characters
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, Glob, RangeSweep
from hydra.errors import HydraException

from sotlab.config.composing import config_loader
from sotlab.config.options import method_groups
from sotlab.config.overrides import admit_checkpoint_settings, quoted, within, without_demo

_ASSIGNMENT = re.compile(r"(\+{0,2}[\w.]+)=(.+)", re.DOTALL)
_PATH_KEY = re.compile(
    r"\+{0,2}(output_dir|cache_dir|trained|results|source|video|\w+\.weights|.+\.root|(.+\.)?checkpoint"
    r"|data\.(.+\.)?(masks|annotations))"
)
_RECIPE_KEY = re.compile(
    r"\+{0,2}(paper\.contenders\.\w+\.(train|evaluate)|speed\.((others|options)\.\w+|subject))"
)
_TARGETS_KEY = re.compile(r"benchmark\.(also\.\w+\.)?targets")
_SHORT_NAME = re.compile(r"\+{0,2}sweep\.names\.([^=]+)=(.+)")
# Hydra's own spelling of what adds a benchmark, or a protocol to it.
_ADDED_KEYS = {
    r"benchmark\.also\.[^.=]+=": "+benchmark@",
    r"benchmark\.also\.[^.=]+\.(protocol|starts|max_run_frames)=": "++",
}
_LIST_TOKEN = re.compile(r"""(?<![^=,\[ ])(?:'[^']*'|"[^"]*")|.""", re.DOTALL)
_MULTIRUN = ("-m", "--multirun")
_SHOW = ("--cfg", "-c", "--info", "-i")
_NUMERIC_NAME = re.compile(r"(?<![^\[, ])\d[\d_.e]*(?![^\], ])")
_CHOICE = re.compile(r"choice\((.*)\)", re.DOTALL)
_BOX_FIELD = re.compile(r"[\w.+-]+")
_HYDRA_SYNTAX = re.compile(r"null|'.*'|\".*\"|.*\$\{.*")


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


def quote_values(arguments: list[str]) -> list[str]:
    """Quote paths and lists. Move -m to the front, since Hydra refuses it between settings."""
    flags = [argument for argument in arguments if argument in _MULTIRUN]
    return flags + [_quote_value(one, bool(flags)) for one in arguments if one not in flags]


def with_stored_runs(arguments: list[str]) -> list[str]:
    """Make `trained=` of a sweep's folder, or of several folders, a multirun over their runs."""
    at = next((at for at, one in enumerate(arguments) if one.startswith("trained=")), None)
    if at is None or _HYDRA_SYNTAX.fullmatch(value := arguments[at].partition("=")[2]):
        return arguments
    from sotlab.runs.reading import trained_runs  # Other commands do not wait for its imports.

    places = [Path(one).expanduser() for one in _folders(value)]
    # A place without runs stays, so that its job can say what is wrong with it.
    runs = [run for place in places for run in trained_runs(place) or [place]]
    if len(runs) == 1:
        return [*arguments[:at], f"trained={runs[0]}", *arguments[at + 1 :]]
    swept = f"trained={','.join(map(quoted, runs))}"
    flag = [] if set(_MULTIRUN) & set(arguments) else ["-m"]
    return [*flag, *arguments[:at], swept, *arguments[at + 1 :]]


def with_short_names(arguments: list[str]) -> list[str]:
    """Gather the names in a dictionary, whose keys may have dots, spaces and signs."""
    matches = {one: match for one in arguments if (match := _SHORT_NAME.fullmatch(one))}
    if not matches:
        return arguments
    items = ",".join(
        f"{escape_special_characters(one[1])}:{quoted(_unquoted(one[2]))}"
        for one in matches.values()
    )
    at = arguments.index(next(iter(matches)))
    gathered = (*arguments[:at], f"++sweep.names={{{items}}}", *arguments[at:])
    return [one for one in gathered if one not in matches]


def with_added_keys(arguments: list[str]) -> list[str]:
    def prefix(argument: str) -> str:
        return next((one for key, one in _ADDED_KEYS.items() if re.match(key, argument)), "")

    return [prefix(argument) + argument for argument in arguments]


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
        return argument if "${" not in value or _parses(argument) else f"{key}={quoted(value)}"
    if key == "box":  # As it is copied from a file of boxes, or from Python.
        return f"box=[{','.join(_BOX_FIELD.findall(value))}]"
    if _TARGETS_KEY.fullmatch(key):  # Hydra would read 1_1 as 11, and 007 as 7.
        argument = f"{key}={_NUMERIC_NAME.sub(lambda name: quoted(name[0]), value)}"
    if key == "sweep.baseline":
        return f"{key}={quoted(value)}"
    if (
        sweeping
        and (choice := _CHOICE.fullmatch(value))
        and (key == "name" or _PATH_KEY.fullmatch(key))
    ):
        value = choice[1]
    if key == "name":
        names = map(_unquoted, value.split(",")) if sweeping else [value]
        return f"name={','.join(map(quoted, names))}"
    if _PATH_KEY.fullmatch(key):
        is_list = sweeping and key != "output_dir" and not os.path.exists(value)
        paths = _split_paths(value) if is_list else [value]
        return f"{key}={','.join(path if path == 'null' else _quoted_path(path) for path in paths)}"
    return argument if _parses(argument) else f"{key}={_quoted_path(value)}"


def _parses(argument: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([argument])
    except HydraException:
        return False
    return True


def _first_value(argument: str) -> str:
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


def _split_list(text: str) -> list[str]:
    """Split at the commas that are not in brackets or quotes."""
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
    """Split at commas, except those in a path that exists, such as a sweep job's folder."""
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
