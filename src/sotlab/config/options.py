"""The files behind config groups' options: sotlab's own, and the user's."""

from collections.abc import Iterator
from functools import cache
from importlib import resources
from pathlib import Path

from omegaconf import OmegaConf

from sotlab.core.settings import Settings, flatten

BUILT_IN = Path(str(resources.files("sotlab.conf")))

FRAMEWORK_GROUPS = (
    *("task", "data", "benchmark", "trainer", "runtime", "callbacks", "logger", "hydra"),
    *("method", "experiment", "sweep", "paper"),
)
"""All other groups hold the parts of a method."""
STORED_GROUPS = ("tracker", "network", "backbone")
"""A checkpoint keeps their names and settings."""


@cache
def method_groups() -> tuple[str, ...]:
    groups = {file.parent.name for file in BUILT_IN.glob("*/*.yaml")}
    return tuple(sorted(groups - set(FRAMEWORK_GROUPS)))


def read_built_in(group: str, name: str) -> Settings | None:
    """Return what one of sotlab's options sets, by group. It must have no defaults list."""
    path = next(
        (file for file in (BUILT_IN / group).iterdir() if file.name == f"{name}.yaml"), None
    )
    content = _read(path) if path else None
    return content if content is None or group in content else {group: content}


def options_with(key: str) -> list[str]:
    """List sotlab's options that have a setting, as in loss=triplet. One at the top is a task's."""
    group = key.partition(".")[0] if "." in key else "task"
    names = sorted(file.stem for file in BUILT_IN.glob(f"{group}/*.yaml"))
    return [f"{group}={name}" for name in names if key in dict(flatten(read_built_in(group, name)))]


def keys_set_by(group: str, name: str, folders: tuple[Path, ...]) -> Iterator[tuple[str, bool]]:
    """Yield each key that an option sets in other groups, and whether it is in a user's file."""
    files = (
        folder / group / f"{name.removesuffix('.yaml')}.yaml" for folder in (BUILT_IN, *folders)
    )
    path = next(filter(Path.is_file, files), None)
    if path is None or "@package _global_" not in path.read_text(encoding="utf-8"):
        return
    content, is_users = _read(path), not path.is_relative_to(BUILT_IN)
    for entry in content.get("defaults") or ():
        if isinstance(entry, dict):
            yield from ((key.split()[-1].lstrip("/").partition("@")[0], is_users) for key in entry)
        elif entry not in ("_self_", name):
            yield from keys_set_by(group, entry.removeprefix(f"/{group}/"), folders)
    own = {key: value for key, value in content.items() if key not in ("defaults", "hydra", group)}
    yield from ((key, is_users) for key, _ in flatten(own))


def _read(path: Path) -> Settings:
    content: Settings = OmegaConf.to_container(OmegaConf.load(path))  # type: ignore[assignment]
    return content
