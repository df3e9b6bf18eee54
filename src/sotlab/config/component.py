"""A component is a config node with a `_target_`. Building it calls that target."""

import inspect
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, cast

from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate
from pydantic import ValidationError
from pydantic.dataclasses import is_pydantic_dataclass

from sotlab.core.errors import SotlabError, require, suggest
from sotlab.core.settings import Settings, flatten
from sotlab.core.signatures import signature_of

_LIBRARIES = ("torch.", "lightning.")
_UNEXPECTED = re.compile(r"unexpected keyword argument '(\w+)'")
_MISSING = re.compile(r"(\w+)\(\) missing \d+ required .*?'(\w+)'")


@dataclass(frozen=True)
class Component:
    key: str
    """Where it is in the config, for messages."""
    config: Settings

    @cached_property
    def target(self) -> Callable[..., Any]:
        require("_target_" in self.config, f"{self.key} has no _target_. Add its import path.")
        try:
            return cast(Callable[..., Any], get_object(path := self.config["_target_"]))
        except (ImportError, ValueError) as error:
            raise SotlabError(
                f"{self.key}._target_={path} cannot be imported: {error.__cause__ or error}. "
                "Install its package, or add its folder to PYTHONPATH."
            ) from error

    @property
    def settings(self) -> Settings:
        return {key: value for key, value in self.config.items() if not is_hydra_key(key)}

    def takes(self, argument: str) -> bool:
        return argument in parameters_of(self.target)

    def without(self, *keys: str) -> "Component":
        return Component(self.key, {k: one for k, one in self.config.items() if k not in keys})

    def instantiate(self, **offered: Any) -> Any:
        """Build it for another component, which gets a function if it is `_partial_`."""
        if not self.config.get("_partial_"):
            return self.build(**offered)
        return partial(self.target, *self._arguments(), **self._wanted(offered), **self._settings())

    def build(self, *arguments: Any, **offered: Any) -> Any:
        """Call the target with its settings, and with those of `offered` that it names."""
        arguments, settings = (*arguments, *self._arguments()), self._settings()
        try:
            return configure(self.key, self.target, settings, *arguments, **self._wanted(offered))
        except SotlabError:
            raise
        except Exception as error:
            # A library's constructor fails on a bad value. Elsewhere the traceback shows a bug.
            if not self.config["_target_"].startswith(_LIBRARIES):
                raise
            given = " ".join(f"{self.key}.{key}={one!r}" for key, one in self.settings.items())
            raise SotlabError(f"{error}\nCorrect one of these settings: {given}") from error

    def _wanted(self, offered: Settings) -> Settings:
        return {key: value for key, value in offered.items() if self.takes(key)}

    def _arguments(self) -> list[Any]:
        return list(self._nested("_args_", self.config.get("_args_", [])))

    def _settings(self) -> Settings:
        return {key: self._nested(key, value) for key, value in self.settings.items()}

    def _nested(self, key: str, value: Any) -> Any:
        if not (self.config.get("_recursive_", True) and nested_targets({key: value})):
            return value
        try:
            with warnings.catch_warnings():
                # Albumentations would continue without an argument that it does not know.
                warnings.filterwarnings("error", ".*not valid for transform")
                return instantiate(value, _convert_=self.config.get("_convert_", "all"))
        except InstantiationException as error:
            raise SotlabError(f"{self.key}.{key} cannot be built. {error}") from error


def is_hydra_key(key: str) -> bool:
    return key.startswith("_") and key.endswith("_")


def nested_targets(settings: Settings) -> dict[str, str]:
    """Return the import path of each component within these settings, by its dotted key."""
    leaves = flatten(settings, into_lists=True)
    return {key.removesuffix("._target_"): one for key, one in leaves if key.endswith("._target_")}


def parameters_of(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return the named parameters, with those of base classes that get a subclass's **kwargs."""
    bases = target.__mro__[1:] if inspect.isclass(target) else ()
    named: dict[str, inspect.Parameter] = {}
    for function in (target, *(base for base in bases if "__init__" in vars(base))):
        try:
            parameters = signature_of(cast(Any, function)).parameters.values()
        except ValueError:  # A built-in type may have no signature.
            break
        named = {one.name: one for one in parameters if one.kind not in _VARIADIC} | named
        if not any(one.kind is one.VAR_KEYWORD for one in parameters):
            break
    return named


_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def configure[Built](
    key: str, target: Callable[..., Built], settings: Settings, /, *arguments: Any, **offered: Any
) -> Built:
    """Call `target`. An unknown, missing or invalid setting gets a message that names its key."""
    prefix = f"{key}." if key else ""
    known = set(list(parameters_of(target))[len(arguments) :]) - set(offered)

    def unknown(name: str) -> SotlabError:
        return SotlabError(f"There is no setting {prefix}{name}. {suggest(name, known, prefix)}")

    # A pydantic dataclass would ignore an unknown argument.
    ignored = settings.keys() - known if is_pydantic_dataclass(cast(type, target)) else set()
    for name in ignored | (settings.keys() & offered.keys()):
        raise unknown(name)
    try:
        return target(*arguments, **offered, **settings)
    except TypeError as error:
        if (match := _UNEXPECTED.search(str(error))) and match[1] in settings:
            raise unknown(match[1]) from error
        if (match := _MISSING.search(str(error))) and match[2] in known - set(settings):
            or_else = "" if match[1] == "__init__" else ", or _partial_: true to call it later"
            raise SotlabError(
                f"{prefix}{match[2]} is not set. Add it to its config{or_else}."
            ) from error
        raise
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if problem["type"] == "unexpected_keyword_argument":
            raise unknown(name) from error
        if "network" in offered and name in ("network", "0"):
            raise SotlabError(
                f"The {key} does not fit the network, which is another method's. Choose them "
                "together with method=, or name a checkpoint of the same method."
            ) from error
        value, setting = f"={problem['input']}" if name in settings else "", settings.get(name)
        for inner in problem["loc"][1:]:
            if isinstance(setting, dict) and inner in setting:
                name, setting = f"{name}.{inner}", setting[inner]
        raise SotlabError(f"{prefix}{name}{value} is not valid. {problem['msg']}.") from error
