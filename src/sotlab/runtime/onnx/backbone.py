"""An ONNX graph in the place of a backbone."""

from typing import Any, Self

import onnxruntime
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from sotlab.core.errors import SotlabError
from sotlab.core.settings import checked

INPUT, OUTPUT = "crops", "features"


class OnnxBackbone(nn.Module):
    """A backbone that ONNX Runtime runs on the CPU, with as many threads as PyTorch has."""

    has_own_threads = True

    @checked
    def __init__(self, graph: bytes, stride: PositiveInt, precision: str) -> None:
        super().__init__()
        self.stride, self.fixed_precision = stride, precision
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.log_severity_level = 4  # Its errors are raised as well.
        # Between calls, its idle threads would take the cores from everything else.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its error types share no base.
            raise SotlabError(f"ONNX Runtime cannot load the export: {error}") from error

    def forward(self, pixels: Tensor) -> Tensor:
        crops = pixels.permute(0, 2, 3, 1).byte().contiguous().numpy()
        try:
            (features,) = self._session.run([OUTPUT], {INPUT: crops})
        except Exception as error:
            raise RuntimeError(error) from error  # A backbone in PyTorch raises the same.
        return torch.from_numpy(features)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Return this object, since its runtime cannot be copied and never changes."""
        return self
