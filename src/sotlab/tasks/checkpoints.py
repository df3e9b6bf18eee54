"""What a checkpoint says about itself, and the tracker that follows from it.

A checkpoint holds names and plain values only, so loading one runs no code from it.
"""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import BaseModel, JsonValue, ValidationError
from torch import Tensor, nn

from sotlab.core.errors import SotlabError, require
from sotlab.core.files import refuse_newer_format
from sotlab.tasks.parts import Part

FORMAT_VERSION = 1
STORED_GROUPS = ("tracker", "network", "backbone")
EXPORT_KEY = "sotlab"
EXPORTED_BACKBONE = Part("backbone", "onnx", "sotlab.methods.exported.backbone.OnnxBackbone")

_KEY = "sotlab"
_NETWORK_PREFIX = "network."


class _StoredPart(BaseModel):
    name: str
    built_in: bool
    settings: dict[str, JsonValue]


class _Description(BaseModel):
    format_version: int
    parts: dict[str, _StoredPart]


def describe(parts: Mapping[str, Part]) -> dict[str, Any]:
    """The entry that makes a Lightning checkpoint a sotlab checkpoint."""
    stored = {
        group: _StoredPart(name=part.name, built_in=part.is_built_in, settings=part.settings)
        for group, part in parts.items()
    }
    return {_KEY: _Description(format_version=FORMAT_VERSION, parts=stored).model_dump()}


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    sha256: str
    stored: dict[str, _StoredPart]
    weights: dict[str, Tensor]
    epochs: int
    """Finished ones."""
    steps: int
    graph: bytes | None = None
    """An export holds its backbone as ONNX, and `weights` then has only the rest."""

    @classmethod
    def read(cls, path: str | Path) -> Self:
        path = Path(path).expanduser()
        remedy = "Name a run's checkpoints/best.ckpt or last.ckpt, or a file from task=export."
        require(path.is_file(), f"checkpoint={path} is not a file. {remedy}")
        data = path.read_bytes()
        graph = data if path.suffix.lower() == ".onnx" else None
        try:
            content = _export_content(graph) if graph else _lightning_content(data)
            version = int(content[_KEY]["format_version"])
        except Exception as error:  # Neither library has one error type for a bad file.
            raise SotlabError(f"{path} is damaged, or not a sotlab checkpoint. {remedy}") from error
        refuse_newer_format(path, version, FORMAT_VERSION)
        try:
            stored = _Description.model_validate(content[_KEY]).parts
            weights = {
                key.removeprefix(_NETWORK_PREFIX): tensor
                for key, tensor in content["state_dict"].items()
                if key.startswith(_NETWORK_PREFIX)
            }
        except (ValidationError, KeyError) as error:
            raise SotlabError(f"{path} lacks its settings or weights. {remedy}") from error
        epochs, steps = content.get("epoch", -1) + 1, content.get("global_step", 0)
        return cls(path, hashlib.sha256(data).hexdigest(), stored, weights, epochs, steps, graph)

    def parts(self, named: Mapping[str, Part]) -> dict[str, Part]:
        """The stored parts. One that the user names keeps its stored settings if it is the same."""
        parts = dict(named)
        if self.graph:
            require("backbone" not in named, f"{self.path} holds its backbone. Remove backbone=.")
            named = {**named, "backbone": EXPORTED_BACKBONE}
        for group in STORED_GROUPS:
            if (stored := self.stored.get(group)) is None:
                continue
            part = named.get(group)
            if part is None and stored.built_in:
                part = Part.built_in(group, stored.name)
            if part is None:
                raise SotlabError(
                    f"{self.path} was trained with the plug-in {group} {stored.name!r}. Name its "
                    f"config again: --config-dir DIR {group}={stored.name} on the command line, "
                    f"or {group}='DIR/{group}/{stored.name}.yaml' in load_tracker."
                )
            parts[group] = part.with_settings(stored.settings) if part.name == stored.name else part
        return parts

    def load_into(self, network: nn.Module) -> None:
        try:
            network.load_state_dict(self.weights)
        except RuntimeError as error:
            trained = "; ".join(
                f"{group}={part.name} {part.settings}"
                for group, part in self.stored.items()
                if group != "tracker"
            )
            raise SotlabError(
                f"The weights in {self.path} do not fit the configured network. "
                f"Use the settings that they were trained with: {trained}."
            ) from error


def _lightning_content(data: bytes) -> Any:
    return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)


def _export_content(graph: bytes) -> Any:
    import onnx  # Only an export pays for this import.

    entries = {entry.key: entry.value for entry in onnx.load_from_string(graph).metadata_props}
    content = json.loads(entries[EXPORT_KEY])
    weights = {key: torch.tensor(values) for key, values in content["state_dict"].items()}
    return {**content, "state_dict": weights}
