"""An ONNX graph in the place of a backbone."""

from pydantic import PositiveInt
from torch import Tensor, nn

from sotlab.core.settings import checked
from sotlab.runtime.onnx.session import Session

INPUT, OUTPUT = "crops", "features"


class OnnxBackbone(nn.Module):
    """A backbone that ONNX Runtime runs on the CPU."""

    has_own_threads = True

    @checked
    def __init__(self, graph: bytes, stride: PositiveInt, precision: str) -> None:
        super().__init__()
        self.stride, self.fixed_precision = stride, precision
        self._session = Session(graph)

    def forward(self, pixels: Tensor) -> Tensor:
        return self._session(**{INPUT: pixels.permute(0, 2, 3, 1).byte()})[0]
