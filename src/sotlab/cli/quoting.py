"""Quotes values that Hydra would reject, such as paths with spaces, brackets or `=`."""

import os
import re

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from sotlab.config.overrides import quoted

_ASSIGNMENT = re.compile(r"(\+{0,2}[\w.]+)=(.+)", re.DOTALL)
PATH_KEY = re.compile(
    r"\+{0,2}(output_dir|cache_dir|trained|results|source|video|\w+\.weights|.+\.root|(.+\.)?checkpoint"
    r"|data\.(.+\.)?(masks|annotations))"
)
_RECIPE_KEY = re.compile(
    r"\+{0,2}(paper\.contenders\.\w+\.(train|evaluate)|speed\.((others|options)\.\w+|subject))"
)
_TARGETS_KEY = re.compile(r"benchmark\.(also\.\w+\.)?targets")
_LIST_TOKEN = re.compile(r"""(?<![^=,\[ ])(?:'[^']*'|"[^"]*")|.""", re.DOTALL)
MULTIRUN = ("-m", "--multirun")
_NUMERIC_NAME = re.compile(r"(?<![^\[, ])\d[\d_.e]*(?![^\], ])")
_CHOICE = re.compile(r"choice\((.*)\)", re.DOTALL)
_BOX_FIELD = re.compile(r"[\w.+-]+")
_NEXT_BOX = re.compile(r"[\])][\s,;]*[\[(]")
HYDRA_SYNTAX = re.compile(r"null|'.*'|\".*\"|.*\$\{.*")


def quote_values(arguments: list[str]) -> list[str]:
    """Quote paths and lists. Move -m to the front, since Hydra refuses it between settings."""
    flags = [argument for argument in arguments if argument in MULTIRUN]
    return flags + [_quote_value(one, bool(flags)) for one in arguments if one not in flags]


def _quote_value(argument: str, sweeping: bool) -> str:
    match = _ASSIGNMENT.fullmatch(argument)
    if match is None:
        return argument
    key, value = match.groups()
    if key in ("runs", "published", "sweep.reuse") and "${" not in value:
        return f"{key}=[{','.join(map(_quoted_path, split_folders(value)))}]"
    if _RECIPE_KEY.fullmatch(key) and value.startswith("[") and value.endswith("]"):
        return f"{key}=[{','.join(map(_quoted_setting, _split_list(value[1:-1])))}]"
    if HYDRA_SYNTAX.fullmatch(value):
        return argument if "${" not in value or _parses(argument) else f"{key}={quoted(value)}"
    if key == "box":  # As it is copied from a file of boxes, or from Python.
        boxes = [f"[{','.join(_BOX_FIELD.findall(one))}]" for one in _NEXT_BOX.split(value)]
        return f"box=[{','.join(boxes)}]" if boxes[1:] else f"box={boxes[0]}"
    if _TARGETS_KEY.fullmatch(key):  # Hydra would read 1_1 as 11, and 007 as 7.
        argument = f"{key}={_NUMERIC_NAME.sub(lambda name: quoted(name[0]), value)}"
    if key in ("sweep.baseline", "wandb.notes", "sweep_id"):
        return f"{key}={quoted(value)}"
    if key == "wandb.tags":  # With or without brackets, and never as a sweep.
        tags = (unquoted(one.strip()) for one in _split_list(value.strip("[]")))
        return f"{key}=[{','.join(map(quoted, filter(None, tags)))}]"
    if (
        sweeping
        and (choice := _CHOICE.fullmatch(value))
        and (key == "name" or PATH_KEY.fullmatch(key))
    ):
        value = choice[1]
    if key == "name":
        names = map(unquoted, value.split(",")) if sweeping else [value]
        return f"name={','.join(map(quoted, names))}"
    if PATH_KEY.fullmatch(key):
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


def split_folders(text: str) -> list[str]:
    return _split_paths(text if _exists(text) else text.removeprefix("[").removesuffix("]"))


def _split_paths(text: str) -> list[str]:
    """Split at commas, except those in a path that exists, such as a sweep job's folder."""
    pieces, folders = text.split(","), []
    while pieces:
        joined = [unquoted(",".join(pieces[: end + 1])) for end in range(len(pieces))]
        end = next((end for end, path in enumerate(joined) if _exists(path)), 0)
        folders.append(joined[end])
        pieces = pieces[end + 1 :]
    return list(filter(None, folders))


def unquoted(text: str) -> str:
    return re.sub(r"""^(['"])(.*)\1$""", r"\2", text.strip())


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))


def _quoted_path(path: str) -> str:
    return quoted(os.path.expanduser(path))
