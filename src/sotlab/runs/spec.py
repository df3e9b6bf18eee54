"""A run as plain values: where it writes, and the settings that it has read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from sotlab.core.settings import Settings
from sotlab.runs.identity import PRECISION_SETTINGS, identity_of
from sotlab.training.run_logger import RunLogger

Launcher = Literal["joblib", "submitit", "other"]


class PlaceInSweep(NamedTuple):
    folder: Path
    """The sweep's own folder."""
    number: int
    values: Settings
    """This job's values of the settings that the sweep varies."""
    reuse: list[Path]
    launcher: Launcher
    jobs_at_once: int
    """The number under joblib, where a negative one leaves it open."""


@dataclass(frozen=True)
class RunSpec:
    folder: Path
    overrides: list[str]
    config: Settings
    choices: dict[str, str]
    sweep: PlaceInSweep | None
    hardware: Settings
    facts: Settings
    """Further entries of the record, such as "fingerprints" and "precision"."""
    restated: Callable[[], set[str]] = set
    """Lists the typed settings that only repeat their default. That takes a moment."""

    @cached_property
    def identity(self) -> Settings:
        identity = identity_of(self.config, self.choices, self.facts["fingerprints"])
        # `auto` stands for another precision on other hardware.
        used = self.facts.get("precision", {})
        return identity | {PRECISION_SETTINGS[work]: name for work, name in used.items()}

    @property
    def wandb_group(self) -> str | None:
        return self.config["wandb"]["group"] or (self.sweep and self.sweep.folder.name)

    def make_logger(self, **names: str) -> RunLogger:
        settings = self.config["wandb"]
        options = {key: settings[key] for key in ("mode", "project", "entity", "notes")}
        name = settings["name"] or "/".join(self.folder.parts[-2 if self.sweep else -1 :])
        tags = settings["tags"] if isinstance(settings["tags"], list) else [settings["tags"]]
        own: Settings = {
            "group": self.wandb_group,
            "name": name,
            "tags": list(map(str, tags)) or None,
        }
        return RunLogger(self.folder, **options | own | names)
