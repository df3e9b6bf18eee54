"""A part is a config group's choice: a name, the class or function behind it, and its settings."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from hydra.utils import get_object, instantiate
from omegaconf import DictConfig, OmegaConf
from pydantic import ValidationError

from sotlab.core.errors import SotlabError, require, suggest

Settings = dict[str, Any]
Built = TypeVar("Built")

LIBRARIES = ("torch.", "lightning.")


@dataclass(frozen=True)
class Part:
    group: str
    name: str
    target: str
    settings: Settings = field(default_factory=dict)
    """Plain values. They are passed on as they are, never resolved or instantiated."""
    components: Settings = field(default_factory=dict)
    """Nested configs with a `_target_` of their own. They only ever come from a YAML file."""

    @classmethod
    def from_config(cls, group: str, name: str, config: DictConfig) -> Self:
        values = cast(Settings, OmegaConf.to_container(config, resolve=True, throw_on_missing=True))
        require("_target_" in values, f"{group}={name} has no _target_. Add its import path.")
        target = values.pop("_target_")
        components = {key: value for key, value in values.items() if _has_target(value)}
        settings = {key: value for key, value in values.items() if key not in components}
        return cls(group, name, target, settings, components)

    @classmethod
    def from_file(cls, group: str, path: Path) -> Self:
        config = cast(DictConfig, OmegaConf.load(path))
        # A file that also sets other groups' values is rooted at the top of the config.
        return cls.from_config(group, path.stem, config.get(group, config))

    @classmethod
    def built_in(cls, group: str, name: str) -> Self | None:
        path = _built_in_file(group, name)
        return cls.from_file(group, path) if path else None

    def side_settings(self) -> dict[str, Settings]:
        """Return what a built-in option's file sets in other groups, by group."""
        path = _built_in_file(self.group, self.name)
        content = cast(Settings, OmegaConf.to_container(OmegaConf.load(path))) if path else {}
        return content if content.pop(self.group, None) else {}

    @property
    def is_built_in(self) -> bool:
        namesake = self.built_in(self.group, self.name)
        return namesake is not None and namesake.target == self.target

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        return replace(self, settings={**self.settings, **settings})

    def split(self, *keys: str) -> tuple[Self, Settings]:
        """The part without these settings, and those of them that it had."""
        taken = {key: value for key, value in self.settings.items() if key in keys}
        rest = {key: value for key, value in self.settings.items() if key not in keys}
        return replace(self, settings=rest), taken

    def is_choice(self, argument: str) -> bool:
        """Tell whether the target accepts only a fixed set of words for an argument."""
        parameter = inspect.signature(self._locate()).parameters.get(argument)
        return parameter is not None and "Literal[" in str(parameter.annotation)

    def needs(self, argument: str) -> bool:
        return argument in inspect.signature(self._locate()).parameters

    def build(self, *arguments: Any, **offered: Any) -> Any:
        """Call the target with the settings, and with those of `offered` that it has a use for."""
        keywords = {key: value for key, value in offered.items() if self.needs(key)}
        keywords |= {key: instantiate(value) for key, value in self.components.items()}
        try:
            return configure(self.group, self._locate(), self.settings, *arguments, **keywords)
        except SotlabError:
            raise
        except Exception as error:
            # A library's constructor fails on a bad value. Elsewhere the traceback shows a bug.
            if self.target.startswith(LIBRARIES):
                given = " ".join(
                    f"{self.group}.{key}={one!r}" for key, one in self.settings.items()
                )
                raise SotlabError(f"{error}\nCorrect one of these settings: {given}") from error
            raise

    def _locate(self) -> Callable[..., Any]:
        try:
            return cast(Callable[..., Any], get_object(self.target))
        except (ImportError, ValueError) as error:
            raise SotlabError(
                f"{self.group}._target_={self.target} cannot be imported: "
                f"{error.__cause__ or error}. Install its package, or add its folder to PYTHONPATH."
            ) from error


def configure(
    group: str,
    target: Callable[..., Built],
    settings: Settings,
    /,
    *arguments: Any,
    **keywords: Any,
) -> Built:
    """Call `target`, turning an unknown or invalid setting into a message that names its key."""
    parameters = inspect.signature(target).parameters
    if not any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        known = list(parameters)[len(arguments) :]
        for key in settings:
            if key not in known or key in keywords:
                hint = suggest(key, set(known) - set(keywords), prefix=f"{group}.")
                raise SotlabError(f"There is no setting {group}.{key}. {hint}")
    try:
        return target(*arguments, **keywords, **settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0])
        if key == "network" and key in keywords:
            raise SotlabError(
                f"The {group} does not fit the network, which is another method's. Name a "
                "checkpoint or an experiment of its own method, such as experiment=particle_cpu."
            ) from error
        value = f"={problem['input']}" if key in settings else ""
        name, setting = f"{group}.{key}" if group else key, settings.get(key)
        for inner in problem["loc"][1:]:
            if isinstance(setting, dict) and inner in setting:
                name, setting = f"{name}.{inner}", setting[inner]
        raise SotlabError(f"{name}{value} is not valid. {problem['msg']}.") from error


def _built_in_file(group: str, name: str) -> Path | None:
    files = resources.files("sotlab.conf").joinpath(group).iterdir()
    return next((Path(str(file)) for file in files if file.name == f"{name}.yaml"), None)


def _has_target(value: object) -> bool:
    if isinstance(value, dict):
        return "_target_" in value or any(map(_has_target, value.values()))
    return isinstance(value, list) and any(map(_has_target, value))
