"""What a checkpoint says about itself, and the tracker that follows from it.

A checkpoint holds names and plain values only, so loading one runs no code from it.
"""

import hashlib
import io
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import BaseModel, Field, JsonValue, ValidationError
from torch import Tensor, nn

from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.files import refuse_newer_format
from sotlab.tasks.parts import Part, Settings

FORMAT_VERSION = 1
STORED_GROUPS = ("tracker", "network", "backbone")
EXPORT_KEY = "sotlab"
EXPORTED_BACKBONE = Part("backbone", "onnx", "sotlab.methods.exported.backbone.OnnxBackbone")

_KEY = "sotlab"
_NETWORK_PREFIX = "network."
_SOURCE_KEY = re.compile(
    "weights|model|arch|pretrained|checkpoint|ckpt|repo|hub|url|host|path|file|dir|folder|root"
)


class _StoredPart(BaseModel):
    name: str
    built_in: bool
    settings: dict[str, JsonValue]


class _Description(BaseModel):
    format_version: int
    parts: dict[str, _StoredPart]


class _Content(BaseModel):
    sotlab: _Description
    state_dict: dict[str, Any]
    epoch: int = Field(default=-1, ge=-1, strict=True)
    global_step: int = Field(default=0, ge=0, strict=True)


def describe(parts: Mapping[str, Part]) -> dict[str, Any]:
    """The entry that makes a Lightning checkpoint a sotlab checkpoint."""
    stored = {
        group: _StoredPart(
            name=part.name,
            built_in=part.is_built_in,
            settings=_without_weights(part.settings) if part.is_built_in else part.settings,
        )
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
            content = _export_content(graph, path) if graph else _lightning_content(data)
            version = int(content[_KEY]["format_version"])
        except SotlabError:
            raise
        except Exception as error:  # Neither library has one error type for a bad file.
            raise SotlabError(f"{path} is damaged, or not a sotlab checkpoint. {remedy}") from error
        refuse_newer_format(path, version, FORMAT_VERSION)
        try:
            checked = _Content.model_validate(content)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise SotlabError(
                f"{path} is damaged: its {key} is missing or wrong. {remedy}"
            ) from error
        weights = {
            key.removeprefix(_NETWORK_PREFIX): tensor
            for key, tensor in checked.state_dict.items()
            if key.startswith(_NETWORK_PREFIX)
        }
        if broken := [key for key, one in weights.items() if not _is_finite(one)]:
            raise SotlabError(
                f"{path} holds NaN or infinity in {listing(broken, 3)}. Its training diverged, or "
                "it is damaged. Name another checkpoint."
            )
        digest, stored = hashlib.sha256(data).hexdigest(), checked.sotlab.parts
        return cls(path, digest, stored, weights, checked.epoch + 1, checked.global_step, graph)

    def parts(self, named: Mapping[str, Part], given: Mapping[str, Settings]) -> dict[str, Part]:
        """Return the stored parts, with the settings that the user has `given` for each group.

        A part that the user has `named` keeps its stored settings if it is the same one.
        """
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
            if part.name == stored.name:
                part = self._restored(part, stored.settings, given.get(group, {}))
            parts[group] = part
        require("tracker" in parts, f"{self.path} names no tracker. Name one with tracker=.")
        return {group: part.with_settings(given.get(group, {})) for group, part in parts.items()}

    def _restored(self, part: Part, stored: Settings, given: Settings) -> Part:
        """Take the stored settings, except any by which the file would choose what is opened."""
        require(
            part.group != "tracker" or part.needs("network"),
            f"{self.path} names tracker={part.name}, which takes no trained weights. Name another "
            "checkpoint, or that tracker without one.",
        )
        if part.is_built_in or part is EXPORTED_BACKBONE:
            return part.with_settings(_without_weights(stored))
        for key, value in stored.items():
            is_known = key in given or value == part.settings.get(key) or part.is_choice(key)
            require(
                is_known or not _may_name_a_source(key, value),
                f"{self.path} stores {part.group}.{key}={value!r}, which may name a file or a "
                "download. If you trust it, give that setting yourself, or put it in the "
                "plug-in's config file.",
            )
        return part.with_settings(stored)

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


def _export_content(graph: bytes, path: Path) -> Any:
    from sotlab.methods.exported.reading import read_metadata  # Only an export pays for ONNX.

    content = json.loads(read_metadata(graph, path)[EXPORT_KEY])
    weights = {key: torch.tensor(values) for key, values in content["state_dict"].items()}
    return {**content, "state_dict": weights}


def _is_finite(weights: object) -> bool:
    return not isinstance(weights, Tensor) or bool(weights.to_dense().isfinite().all())


def _without_weights(settings: Settings) -> Settings:
    """Drop the place of the pretrained weights, since a checkpoint holds them itself."""
    return {key: value for key, value in settings.items() if key != "weights"}


def _may_name_a_source(key: str, value: object) -> bool:
    """Take any text for a path or a model's name, unless it is a plain word under a plain key."""
    if isinstance(value, dict):
        return any(_may_name_a_source(f"{key}.{inner}", one) for inner, one in value.items())
    if isinstance(value, list):
        return any(_may_name_a_source(key, one) for one in value)
    if not isinstance(value, str):
        return False
    return bool(_SOURCE_KEY.search(key) or re.search(r"[^\w+-]", value) or os.path.lexists(value))
