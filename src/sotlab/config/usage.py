"""Keeps track of what a task reads, so that a setting which nothing reads can be refused."""

import os
import re
from dataclasses import dataclass, field

from sotlab.core.settings import Settings, flatten

# These only switch off what a task that does not read them never does.
_SWITCHED_OFF = re.compile(
    r"\+*(wandb\.mode=(disabled|offline)|report\.(enabled=false|max_targets=0)|checkpoint=null"
    r"|trainer(\.accelerator)?=cpu|trainer\.enable_progress_bar=false|runtime\.precision=32-true)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"\$\{(\.*)([\w.]+)\}")
_REMEDIES = {
    "paper": "Add task=paper.",
    "trainer.precision": "It applies to training only. For tracking, set runtime.precision.",
}


@dataclass
class Usage:
    """The keys that were read, two levels deep, as `loss` and `loss.hard_negatives`."""

    references: dict[str, set[str]]
    """For each key, the keys that it interpolates."""
    read: set[str] = field(default_factory=set)
    idle: dict[str, str] = field(default_factory=dict)
    """Keys that a component takes but does not use, each with the setting that makes it so."""

    @classmethod
    def of(cls, unresolved: Settings) -> "Usage":
        references: dict[str, set[str]] = {}
        for key, value in flatten(unresolved, into_lists=True):
            for dots, path in _REFERENCE.findall(str(value)):
                above = key.split(".")[: -len(dots)] if dots else []
                references.setdefault(_tracked(key), set()).add(_tracked(".".join([*above, path])))
        return cls(references)

    def mark(self, key: str, value: object) -> None:
        below = (f"{key}.{name}" for name in value) if isinstance(value, dict) else ()
        self.read |= {key.partition(".")[0], key, *below}

    def mark_idle(self, key: str, cause: str) -> None:
        keys = {one for one in self.read if f"{one}.".startswith(f"{key}.")}
        self.read -= keys
        self.idle |= dict.fromkeys(keys, cause)

    def reads(self, key: str) -> bool:
        """Tell whether a key was read itself, or through an interpolation."""
        reached = set(self.read)
        while more := set().union(*(self.references.get(one, ()) for one in reached)) - reached:
            reached |= more
        return _tracked(key) in reached or key.partition(".")[0] in reached - self.read

    def unread(
        self, given: dict[str, str], typed: set[str], choices: dict[str, str]
    ) -> dict[str, str]:
        """Word a refusal for each unread key of `given`, whose values say how it was given."""
        # A file serves many runs, and a W&B agent's runs cannot see what the others read.
        strict = set() if "WANDB_SWEEP_ID" in os.environ else typed
        return {
            key: f"{text} means nothing {self._reader(key, choices)}. "
            + _REMEDIES.get(key, "Remove it.")
            for key, text in given.items()
            if not (self.reads(key) or _SWITCHED_OFF.fullmatch(text))
            and (key in strict or _tracked(key) not in self.idle)
        }

    def _reader(self, key: str, choices: dict[str, str]) -> str:
        if cause := self.idle.get(_tracked(key)):
            return f"with {cause}"
        is_of_network = key.partition(".")[0] in ("checkpoint", "network", "backbone")
        readers = ("network", "tracker") if is_of_network else ("model",)
        reader = next((group for group in readers if group in self.read), None)
        return f"to {reader}={choices[reader]}" if reader else "to this task"


def _tracked(key: str) -> str:
    return ".".join(re.split("[./]", key.partition("@")[0])[:2])
