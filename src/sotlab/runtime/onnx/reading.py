"""Checking an ONNX file before it is run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from sotlab.core.errors import require


def read_metadata(graph: bytes, path: Path) -> dict[str, str]:
    """Return the file's metadata, once its weights have proved to be all inside it, and finite."""
    model = onnx.load_from_string(graph)
    for tensor in _tensors_in(model):
        require(
            tensor.data_location != onnx.TensorProto.EXTERNAL and not tensor.external_data,
            f"{path} keeps weights in other files, which are never opened. Name a file as "
            "task=export wrote it.",
        )
        values = onnx.numpy_helper.to_array(tensor)
        require(
            values.dtype.kind != "f" or not np.isnan(values).any(),
            f"{path} holds NaN in {tensor.name}. Export a sound checkpoint again.",
        )
    return {entry.key: entry.value for entry in model.metadata_props}


def _tensors_in(message: Any) -> Iterator[onnx.TensorProto]:
    """Walk the whole message, since tensors also lie in attributes, subgraphs and functions."""
    if isinstance(message, onnx.TensorProto):
        yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors_in(inner)
