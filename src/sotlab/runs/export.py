"""An export is an ONNX graph of the backbone, with the rest of its checkpoint as metadata."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnx
import torch

from sotlab.core.frames import Image
from sotlab.core.sequence import Sequence
from sotlab.data.pair_geometry import PairGeometry
from sotlab.data.pairs import PairSampler
from sotlab.data.training_data import TrainingData
from sotlab.runs.checkpoints import ENTRY, StoredPart, checkpoint_entries
from sotlab.runtime.onnx.backbone import OnnxBackbone
from sotlab.runtime.onnx.graphs import float_graph, int8_graph

_CALIBRATION_CROPS = 64
_BATCH = 4
_PLAIN_PAIRS = {"max_frame_gap": 100, "reduced_decoding": False, "crop_cache": False}


def can_export(network: object) -> bool:
    """Tell whether `embed` passes crops of its `geometry` through a `backbone` with a stride."""
    has_stride = hasattr(getattr(network, "backbone", None), "stride")
    return (
        has_stride
        and hasattr(network, "embed")
        and isinstance(getattr(network, "geometry", None), PairGeometry)
    )


def export_both(
    parts: Mapping[str, StoredPart], network: Any, tracks: list[Sequence]
) -> dict[str, bytes]:
    """Return the content of each file, by its precision. The tracks calibrate int8."""
    exact = float_graph(network.eval(), network.geometry.search_size)
    graphs = {"32-true": exact, "int8": int8_graph(exact, _search_crops(network, tracks, seed=0))}
    return {precision: _pack(one, precision, parts, network) for precision, one in graphs.items()}


@torch.inference_mode()
def feature_error(content: bytes, network: Any, tracks: list[Sequence]) -> float:
    """Compare an export's features with the network's, on crops that did not calibrate it."""
    crops = torch.from_numpy(next(_search_crops(network, tracks, seed=1)))
    exported, expected = OnnxBackbone(content, network.backbone.stride, ""), network.embed(crops)
    return float((exported(crops.permute(0, 3, 1, 2)) - expected).norm() / expected.norm())


def _search_crops(network: Any, tracks: list[Sequence], seed: int) -> Iterator[Image]:
    pairs = PairSampler(
        TrainingData(tracks, seed, _PLAIN_PAIRS.get, cache_dir=""), network.geometry
    )
    for first in range(0, _CALIBRATION_CROPS, _BATCH):
        yield np.stack([pairs.at(0, first + at).search for at in range(_BATCH)])


def _pack(
    model: onnx.ModelProto, precision: str, parts: Mapping[str, StoredPart], network: Any
) -> bytes:
    settings = {"stride": network.backbone.stride, "precision": precision}
    backbone = StoredPart(name="onnx", built_in=False, settings=settings)
    content = checkpoint_entries({**parts, "backbone": backbone})
    content["state_dict"] = {
        f"network.{key}": one.tolist()
        for key, one in network.state_dict().items()
        if not key.startswith("backbone.")
    }
    model.metadata_props.add(key=ENTRY, value=json.dumps(content))
    packed: bytes = model.SerializeToString()
    return packed
