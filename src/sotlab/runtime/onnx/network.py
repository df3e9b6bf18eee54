"""A whole box network as one ONNX graph, and such a graph in the network's place."""

import onnx
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from sotlab.core.errors import SotlabError, require
from sotlab.core.pair_geometry import PairGeometry
from sotlab.core.settings import Settings, checked
from sotlab.runtime.box_network import BoxNetwork, Prediction
from sotlab.runtime.onnx.session import Session
from sotlab.runtime.onnx.tracing import trace

_EXEMPLAR, _SEARCH, _TEMPLATE = ["exemplar", "exemplar_box"], "search", "template"


def network_graph(network: BoxNetwork) -> onnx.ModelProto:
    """Trace a network for one pair of crops."""
    sides = network.geometry.exemplar_crop, network.geometry.search_size
    exemplar, search = (torch.zeros(1, side, side, 3, dtype=torch.uint8) for side in sides)
    inputs = zip([*_EXEMPLAR, _SEARCH], (exemplar, torch.ones(1, 4), search), strict=True)
    return trace(_WithTemplate(network), dict(inputs), [*Prediction._fields, _TEMPLATE])


def graph_settings(network: BoxNetwork) -> Settings:
    """Return what OnnxNetwork needs beside the network's graph."""
    return {**network.geometry._asdict(), "stride": network.stride}


class OnnxNetwork(BoxNetwork):
    """Runs a graph in two parts, which are cut apart at the template."""

    @checked
    def __init__(
        self,
        graph: bytes,
        exemplar_size: PositiveInt,
        search_size: PositiveInt,
        context: NonNegativeFloat,
        margin: NonNegativeInt,
        stride: PositiveInt,
    ) -> None:
        super().__init__()
        self.geometry = PairGeometry(exemplar_size, search_size, context, margin)
        self.stride = stride
        try:
            model = onnx.shape_inference.infer_shapes(onnx.load_from_string(graph))
            cut = onnx.utils.Extractor(model).extract_model
            steps = cut(_EXEMPLAR, [_TEMPLATE]), cut([_TEMPLATE, _SEARCH], [*Prediction._fields])
            inputs = {one.name: one.type.tensor_type.shape.dim for one in model.graph.input}
            sides = [inputs[name][1].dim_value for name in (_EXEMPLAR[0], _SEARCH)]
        except Exception as error:  # Its error types share no base.
            raise SotlabError(f"The graph is not as task=export writes it: {error}") from error
        require(
            sides == [self.geometry.exemplar_crop, search_size],
            f"The export takes crops of {sides[0]} and {sides[1]} pixels only. For another "
            "network.exemplar_size or search_size, export the checkpoint again with it.",
        )
        self._template, self._search = (Session(one.SerializeToString()) for one in steps)

    def template(self, exemplars: Tensor, boxes: Tensor) -> Tensor:
        return self._template.each(exemplar=exemplars, exemplar_box=boxes)[0]

    def search(self, templates: Tensor, searches: Tensor) -> Prediction:
        return Prediction(*self._search.each(template=templates, search=searches))


def onnx_network(network: BoxNetwork) -> OnnxNetwork:
    if isinstance(network, OnnxNetwork):
        return network
    return OnnxNetwork(network_graph(network).SerializeToString(), **graph_settings(network))


class _WithTemplate(nn.Module):
    def __init__(self, network: BoxNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, exemplar: Tensor, box: Tensor, search: Tensor) -> tuple[Tensor, ...]:
        template = self.network.template(exemplar, box)
        return *self.network.search(template, search), template
