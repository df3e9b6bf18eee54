"""A run as plain values: where it writes, and the settings that it has read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from sotlab.core.settings import Settings
from sotlab.runs.identity import identity_of

if TYPE_CHECKING:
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

    @cached_property
    def identity(self) -> Settings:
        return identity_of(self.config, self.choices, self.facts["fingerprints"])

    @property
    def logged_config(self) -> Settings:
        swept = {"swept": self.sweep.values} if self.sweep else {}
        return {**self.config, "choices": self.choices, **swept}

    def make_logger(self) -> "RunLogger":
        from sotlab.training.run_logger import RunLogger  # It brings PyTorch along.

        settings = dict(self.config["wandb"])
        settings["group"] = settings["group"] or (self.sweep and self.sweep.folder.name)
        settings["name"] = settings["name"] or "/".join(
            self.folder.parts[-2 if self.sweep else -1 :]
        )
        return RunLogger(self.folder, **settings)
