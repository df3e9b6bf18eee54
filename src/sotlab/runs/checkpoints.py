"""Reads checkpoints and exports. They hold names and plain values only, so no code is run."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, Field, JsonValue, ValidationError

from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.files import exists, refuse_newer_format

if TYPE_CHECKING:
    from torch import nn

FORMAT_VERSION = 1
ENTRY = "sotlab"
_REMEDY = "Name a run's checkpoints/best.ckpt or last.ckpt, or a file from task=export."

NETWORK_PREFIX = "network."


class StoredPart(BaseModel):
    name: str
    built_in: bool
    settings: dict[str, JsonValue]
    classes: dict[str, str] | None = None
    """The bare class names of the components within its settings, by key."""


class _Description(BaseModel):
    format_version: int
    parts: dict[str, StoredPart]


class _Content(BaseModel):
    sotlab: _Description
    state_dict: dict[str, Any]
    epoch: int = Field(default=-1, ge=-1, strict=True)
    global_step: int = Field(default=0, ge=0, strict=True)


def checkpoint_entries(parts: Mapping[str, StoredPart]) -> dict[str, Any]:
    """Return the entry that makes a Lightning checkpoint a sotlab checkpoint."""
    return {ENTRY: _Description(format_version=FORMAT_VERSION, parts=dict(parts)).model_dump()}


def existing_checkpoint(path: str | Path) -> Path:
    path = Path(path).expanduser()
    require(exists(path) and path.is_file(), f"checkpoint={path} is not a file. {_REMEDY}")
    return path


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    sha256: str
    parts: dict[str, StoredPart]
    weights: dict[str, Any]
    """The network's tensors."""
    epochs: int
    """The number of finished epochs."""
    steps: int
    graph: bytes | None = None
    """An export holds its backbone or its whole network as ONNX. `weights` has only the rest."""

    @classmethod
    def read(cls, path: str | Path) -> Self:
        path = existing_checkpoint(path)
        from sotlab.runs.checkpoint_files import content_of, is_finite  # They need PyTorch.

        data = path.read_bytes()
        graph = data if path.suffix.lower() == ".onnx" else None
        try:
            content = content_of(data, path)
            version = int(content[ENTRY]["format_version"])
        except SotlabError:
            raise
        except Exception as error:  # Neither library has one error type for a bad file.
            raise SotlabError(
                f"{path} is damaged, or not a sotlab checkpoint. {_REMEDY}"
            ) from error
        refuse_newer_format(path, version, FORMAT_VERSION)
        try:
            checked = _Content.model_validate(content)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise SotlabError(
                f"{path} is damaged: its {key} is missing or wrong. {_REMEDY}"
            ) from error
        weights = {
            key.removeprefix(NETWORK_PREFIX): tensor
            for key, tensor in checked.state_dict.items()
            if key.startswith(NETWORK_PREFIX)
        }
        if broken := [key for key, one in weights.items() if not is_finite(one)]:
            raise SotlabError(
                f"{path} holds NaN or infinity in {listing(broken, 3)}. Its training diverged, or "
                "it is damaged. Name another checkpoint."
            )
        digest, stored = hashlib.sha256(data).hexdigest(), checked.sotlab.parts
        return cls(path, digest, stored, weights, checked.epoch + 1, checked.global_step, graph)

    def holds_as_graph(self, group: str) -> bool:
        """Tell whether this is an export, whose graph stands for the network or the backbone."""
        exported = "backbone" if "backbone" in self.parts else "network"
        return self.graph is not None and group == exported

    def load_into(self, network: "nn.Module") -> None:
        try:
            network.load_state_dict(self.weights)
        except RuntimeError as error:
            trained = "; ".join(
                f"{group}={part.name} {part.settings}"
                for group, part in self.parts.items()
                if group != "tracker"
            )
            raise SotlabError(
                f"The weights in {self.path} do not fit the configured network. "
                f"Use the settings that they were trained with: {trained}."
            ) from error
