"""A network as an ONNX graph for inputs of one fixed shape, with which ONNX Runtime is fastest."""

import io
import warnings
from collections.abc import Mapping, Sequence

import onnx
import torch
from torch import Tensor, nn

from sotlab.core.errors import SotlabError
from sotlab.runtime.onnx.session import Session


def trace(
    network: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str] | None = None
) -> onnx.ModelProto:
    try:
        with warnings.catch_warnings(action="ignore"), torch.autocast("cpu", enabled=False):
            torch.onnx.export(
                network.eval(),
                tuple(inputs.values()),
                content := io.BytesIO(),  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=outputs,
                dynamo=False,  # The default exporter would delay each start by four seconds.
            )
    except torch.onnx.OnnxExporterError as error:
        raise SotlabError(
            "PyTorch cannot convert this network to ONNX. To track without that, add "
            f"runtime.onnx=false. {error}"
        ) from error
    return onnx.load_from_string(content.getvalue())


class Traced(nn.Module):
    """Stands for a network that maps a batch like `example` to a list of tensors."""

    def __init__(self, network: nn.Module, example: Tensor) -> None:
        super().__init__()
        self._session = Session(trace(network, {"batch": example}).SerializeToString())

    def forward(self, batch: Tensor) -> list[Tensor]:
        return self._session.each(batch=batch)
