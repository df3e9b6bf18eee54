"""A backbone as an ONNX graph, in float32 and in calibrated int8."""

import logging
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from sotlab.core.errors import SotlabError
from sotlab.core.frames import Image
from sotlab.runtime.onnx.backbone import INPUT, OUTPUT


def float_graph(network: Any, side: int) -> onnx.ModelProto:
    """Trace a network's `embed`, from (batch, height, width, 3) uint8 crops to float32 features."""
    example = torch.zeros(2, side, side, 3, dtype=torch.uint8)
    try:
        with _quietly():
            program = torch.onnx.export(
                _Embedding(network).eval(),
                (example,),
                input_names=[INPUT],
                output_names=[OUTPUT],
                dynamic_shapes=({0: "batch", 1: "height", 2: "width"},),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise SotlabError(f"PyTorch cannot export this backbone: {error}") from error
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    # The exporter notes the source lines behind each node, with this machine's paths.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]
    return model


def int8_graph(model: onnx.ModelProto, batches: Iterable[Image]) -> onnx.ModelProto:
    """Quantise a graph to int8, calibrating each activation's range on these batches of crops."""
    with tempfile.TemporaryDirectory(prefix="sotlab-") as scratch, _quietly():
        source, result = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
        onnx.save(model, source)
        quantization.quantize_static(
            source,
            result,
            _Calibration(batches),
            per_channel=True,
            reduce_range=True,  # Without VNNI, sums of full 8-bit products overflow.
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        return onnx.load(result)


class _Embedding(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Tensor) -> Tensor:
        features: Tensor = self.network.embed(crops)
        return features


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: Iterable[Image]) -> None:
        self._feeds = ({INPUT: batch} for batch in batches)

    def get_next(self) -> dict[str, Image] | None:
        return next(self._feeds, None)


@contextmanager
def _quietly() -> Iterator[None]:
    """Both libraries give advice that a user cannot act on."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
