"""Lets paths be typed as they are: Hydra's grammar rejects spaces, brackets and `=` in values."""

import os
import re

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

_ASSIGNMENT = re.compile(r"(\+{0,2}[\w.]+)=(.+)", re.DOTALL)
_PATH_KEY = re.compile(r"\+{0,2}(checkpoint|output_dir|cache_dir|\w+\.root)")
_HYDRA_SYNTAX = re.compile(r"null|'.*'|\".*\"|.*\$\{.*")


def quote_values(arguments: list[str]) -> list[str]:
    sweeping = not {"-m", "--multirun"}.isdisjoint(arguments)
    return [_quote_value(argument, sweeping) for argument in arguments]


def _quote_value(argument: str, sweeping: bool) -> str:
    match = _ASSIGNMENT.fullmatch(argument)
    if match is None or _HYDRA_SYNTAX.fullmatch(match[2]):
        return argument
    key, value = match.groups()
    if _PATH_KEY.fullmatch(key):
        is_list = sweeping and key != "output_dir" and not os.path.exists(value)
        paths = value.split(",") if is_list else [value]
        return f"{key}={','.join(path if path == 'null' else _quoted(path) for path in paths)}"
    try:
        OverridesParser.create().parse_overrides([argument])
    except HydraException:
        return f"{key}={_quoted(value)}"
    return argument


def _quoted(text: str) -> str:
    return QuotedString(os.path.expanduser(text), Quote.single).with_quotes()
