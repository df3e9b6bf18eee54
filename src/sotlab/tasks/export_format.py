"""An export is an ONNX graph of the backbone, with the rest of its checkpoint as metadata."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnx
import torch

from sotlab.core.frames import Image
from sotlab.core.sequence import Sequence
from sotlab.methods.exported.graphs import float_graph, int8_graph
from sotlab.methods.siamfc.network import SiamFC
from sotlab.tasks.checkpoints import EXPORT_KEY, EXPORTED_BACKBONE, describe
from sotlab.tasks.parts import Part
from sotlab.training.augmentation import Augmentation
from sotlab.training.pairs import PairDataset

CALIBRATION_CROPS = 64

_BATCH = 4


def export_both(
    parts: Mapping[str, Part], network: SiamFC, tracks: list[Sequence]
) -> dict[str, bytes]:
    """The content of each file, by its precision. The tracks calibrate int8."""
    exact = float_graph(network)
    graphs = {"32-true": exact, "int8": int8_graph(exact, search_crops(network, tracks, seed=0))}
    return {precision: _pack(one, precision, parts, network) for precision, one in graphs.items()}


def search_crops(network: SiamFC, tracks: list[Sequence], seed: int) -> Iterator[Image]:
    """Batches of crops as tracking meets them."""
    pairs = PairDataset(tracks, network.geometry, Augmentation(), max_frame_gap=100, seed=seed)
    for first in range(0, CALIBRATION_CROPS, _BATCH):
        yield np.stack([pairs.sample(0, first + at).search for at in range(_BATCH)])


def _pack(
    model: onnx.ModelProto, precision: str, parts: Mapping[str, Part], network: SiamFC
) -> bytes:
    backbone = EXPORTED_BACKBONE.with_settings({"stride": network.stride, "precision": precision})
    head: dict[str, torch.Tensor] = network.state_dict()
    content: dict[str, Any] = describe({**parts, "backbone": backbone})
    content["state_dict"] = {
        f"network.{key}": one.tolist()
        for key, one in head.items()
        if not key.startswith("backbone.")
    }
    model.metadata_props.add(key=EXPORT_KEY, value=json.dumps(content))
    packed: bytes = model.SerializeToString()
    return packed
