"""The file formats of checkpoints and exports."""

import io
import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from sotlab.core.errors import SotlabError
from sotlab.methods.siamfc import published_weights
from sotlab.runs.checkpoints import ENTRY, NETWORK_PREFIX, StoredPart, checkpoint_entries


def content_of(data: bytes, path: Path) -> Any:
    """Return what a file holds, laid out as a Lightning checkpoint with sotlab's entry."""
    readers = {".onnx": _export_content, ".safetensors": _safetensors_content}
    return readers.get(path.suffix.lower(), _lightning_content)(data, path)


def _lightning_content(data: bytes, path: Path) -> Any:
    content = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    if ENTRY in content or not all(isinstance(one, Tensor) for one in content.values()):
        return content
    if (weights := published_weights.translated(content)) is None:
        raise SotlabError(
            f"{path} holds the weights of an unknown network. Besides its own checkpoints, sotlab "
            "reads those of siamfc-pytorch with its AlexNetV1."
        )
    options = published_weights.PARTS.items()
    parts = {group: StoredPart(name=name, built_in=True, settings={}) for group, name in options}
    state = {NETWORK_PREFIX + key: one for key, one in weights.items()}
    return checkpoint_entries(parts) | {"state_dict": state}


def _export_content(graph: bytes, path: Path) -> Any:
    from sotlab.runtime.onnx.reading import read_metadata  # Only an export pays for ONNX.

    content = json.loads(read_metadata(graph, path)[ENTRY])
    weights = {key: torch.tensor(values) for key, values in content["state_dict"].items()}
    return {**content, "state_dict": weights}


def _safetensors_content(data: bytes, path: Path) -> Any:
    with safetensors.safe_open(path, "pt") as file:
        return json.loads(file.metadata()[ENTRY]) | {"state_dict": safetensors.torch.load(data)}


def is_finite(weights: object) -> bool:
    is_float = isinstance(weights, Tensor) and weights.is_floating_point()
    return not is_float or bool(weights.to_dense().float().isfinite().all())  # type: ignore[attr-defined]
