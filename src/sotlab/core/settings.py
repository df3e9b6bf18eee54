"""Settings as plain values. Constructors check them, so a bad one is refused before any work."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from importlib import resources
from typing import Annotated, Any

import yaml
from pydantic import ConfigDict, Field, validate_call

Settings = dict[str, Any]

checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]


def configured[Returned](
    option: str,
) -> Callable[[Callable[..., Returned]], Callable[..., Returned]]:
    """Check a function's arguments, and take their defaults from a file such as tracker/kcf.

    That file is the one home of the defaults, and explains them. On a dataclass, this applies to
    the constructor.
    """
    content = yaml.safe_load(resources.files("sotlab.conf").joinpath(f"{option}.yaml").read_bytes())
    settings = content.get(option.partition("/")[0], content)

    def decorate(function: Callable[..., Returned]) -> Callable[..., Returned]:
        if isinstance(function, type):
            function.__init__ = decorate(function.__init__)  # type: ignore[misc]
            return function
        parameters = inspect.signature(function).parameters.values()
        defaults = (settings.get(one.name, one.default) for one in parameters)
        function.__defaults__ = tuple(
            one for one in defaults if one is not inspect.Parameter.empty and one != "???"
        )
        return checked(function)

    return decorate


def flatten(node: Any, into_lists: bool = False, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the dotted key and the value of each leaf of nested settings."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict) or (into_lists and isinstance(value, list)):
            yield from flatten(value, into_lists, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def override_key(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def switched_off(
    switches: Mapping[tuple[str, object], tuple[str, ...]], group: str, values: Settings
) -> dict[str, str]:
    """Return each setting that the first matching (name, value) makes idle, with that cause."""
    for (name, value), idle in switches.items():
        if values.get(name) == value:
            return dict.fromkeys(idle, f"{group}.{name}={value}")
    return {}
