"""The files of task=export. Each holds the rest of its checkpoint as metadata."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import onnx
import safetensors.torch
import torch
from torch import Tensor, nn

from sotlab.core.pair_geometry import PairBatch, PairGeometry
from sotlab.core.run_files import ResultFile
from sotlab.core.sequence import Sequence
from sotlab.data.pairs import PairSampler
from sotlab.data.training_data import TrainingData
from sotlab.runs.checkpoints import ENTRY, StoredPart, checkpoint_entries
from sotlab.runtime.box_network import BoxNetwork
from sotlab.runtime.onnx.backbone import OnnxBackbone
from sotlab.runtime.onnx.graphs import float_graph, int8_graph
from sotlab.runtime.onnx.network import OnnxNetwork, graph_settings, network_graph

_CALIBRATION_CROPS = 64
_BATCH = 4
_PLAIN_PAIRS = {"max_frame_gap": 100, "reduced_decoding": False, "crop_cache": False}

Parts = Mapping[str, StoredPart]


class Export(NamedTuple):
    file: ResultFile
    content: bytes
    summary: str


def can_export(network: object) -> bool:
    """Tell whether it predicts boxes, or its `embed` passes crops through a strided `backbone`."""
    return isinstance(network, BoxNetwork) or (
        hasattr(getattr(network, "backbone", None), "stride")
        and hasattr(network, "embed")
        and isinstance(getattr(network, "geometry", None), PairGeometry)
    )


def exports(parts: Parts, network: Any, tracks: list[Sequence]) -> list[Export]:
    """Make the files. The tracks calibrate int8, and give the crops that check each graph."""
    graphs = _whole if isinstance(network, BoxNetwork) else _backbones
    weights = {key: one.contiguous().clone() for key, one in _weights(network).items()}
    content = safetensors.torch.save(weights, {ENTRY: json.dumps(checkpoint_entries(parts))})
    weights_only = Export(ResultFile.WEIGHTS_EXPORT, content, "the weights for PyTorch")
    return [*graphs(parts, network.eval(), tracks), weights_only]


def _whole(parts: Parts, network: Any, tracks: list[Sequence]) -> Iterator[Export]:
    settings = graph_settings(network)
    stored = {"tracker": parts["tracker"], "network": _graph_part(settings)}
    content = _pack(network_graph(network), stored, {})
    pairs = next(_batches(network, tracks, seed=1))
    with torch.inference_mode():
        inputs = pairs.exemplars, pairs.exemplar_boxes, pairs.searches
        error = max(map(_error, OnnxNetwork(content, **settings)(*inputs), network(*inputs)))
    yield Export(ResultFile.FLOAT_EXPORT, content, f"the whole network, off by {error:.2%}")


def _backbones(parts: Parts, network: Any, tracks: list[Sequence]) -> Iterator[Export]:
    exact, stride = float_graph(network, network.geometry.search_size), network.backbone.stride
    calibration = (pairs.searches.numpy() for pairs in _batches(network, tracks, seed=0))
    rest = {k: one for k, one in _weights(network).items() if not k.startswith("network.backbone.")}
    crops = next(_batches(network, tracks, seed=1)).searches
    for file, precision, graph in (
        (ResultFile.FLOAT_EXPORT, "32-true", exact),
        (ResultFile.INT8_EXPORT, "int8", int8_graph(exact, calibration)),
    ):
        backbone = _graph_part({"stride": stride, "precision": precision})
        content = _pack(graph, {**parts, "backbone": backbone}, rest)
        with torch.inference_mode():
            features = OnnxBackbone(content, stride, precision)(crops.permute(0, 3, 1, 2))
            error = _error(features, network.embed(crops))
        yield Export(file, content, f"features off by {error:.2%}")


def _batches(network: Any, tracks: list[Sequence], seed: int) -> Iterator[PairBatch]:
    data = TrainingData(tracks, seed, _PLAIN_PAIRS.get, cache_dir="")
    pairs = PairSampler(data, network.geometry)
    for first in range(0, _CALIBRATION_CROPS, _BATCH):
        yield pairs.collate([pairs.at(0, first + at) for at in range(_BATCH)])


def _weights(network: nn.Module) -> dict[str, Tensor]:
    return {f"network.{key}": one for key, one in network.state_dict().items()}


def _graph_part(settings: dict[str, Any]) -> StoredPart:
    return StoredPart(name="onnx", built_in=False, settings=settings)


def _error(found: Tensor, expected: Tensor) -> float:
    return float((found - expected).norm() / expected.norm())


def _pack(model: onnx.ModelProto, parts: Parts, weights: Mapping[str, Tensor]) -> bytes:
    content = checkpoint_entries(parts)
    content["state_dict"] = {key: one.tolist() for key, one in weights.items()}
    model.metadata_props.add(key=ENTRY, value=json.dumps(content))
    packed: bytes = model.SerializeToString()
    return packed
