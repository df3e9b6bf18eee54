"""Changes to a network's layers that leave its function as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from sotlab.core.winograd import Winograd


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Evaluation mode for a while. Layers that were frozen before stay frozen after."""
    modes = {layer: layer.training for layer in network.modules()}
    network.eval()
    try:
        yield
    finally:
        for layer, training in modes.items():
            layer.training = training


def fold_batch_norm(network: nn.Module) -> None:
    for layers in _sequences(network):
        for index, (conv, norm) in enumerate(pairwise(list(layers))):
            if type(conv) is nn.Conv2d and _is_plain_batch_norm(norm):
                layers[index] = fuse_conv_bn_eval(conv, cast(nn.BatchNorm2d, norm))
                layers[index + 1] = nn.Identity()


def use_winograd(network: nn.Module) -> None:
    for layers in _sequences(network):
        for index, layer in enumerate(layers):
            if Winograd.pays_for(layer):
                layers[index] = Winograd(cast(nn.Conv2d, layer))


class LowPrecision(nn.Module):
    """A frozen network with 16-bit convolutions. It takes and gives float32."""

    def __init__(self, network: nn.Module, dtype: torch.dtype) -> None:
        super().__init__()
        self.network, self.dtype = network, dtype
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d):  # Or autocast would convert them in every call.
                layer.to(dtype)

    def forward(self, pixels: Tensor) -> Any:
        with torch.autocast(pixels.device.type, self.dtype):
            features = self.network(pixels)
        return features.float() if isinstance(features, Tensor) else [f.float() for f in features]


def _sequences(network: nn.Module) -> list[nn.Sequential]:
    """Only in these is it known what feeds each layer."""
    return [module for module in network.modules() if type(module) is nn.Sequential]


def _is_plain_batch_norm(layer: nn.Module) -> bool:
    # No subclass, which may add an activation. Lightning reverts SyncBatchNorm to the third.
    is_norm = type(layer).__name__ in ("BatchNorm2d", "SyncBatchNorm", "_BatchNormXd")
    return is_norm and bool(layer.track_running_stats)
