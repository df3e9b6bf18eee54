"""Changes to a network's layers that leave its function as it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import ismethod
from itertools import pairwise
from typing import Any, cast

import torch
from lightning_utilities import apply_to_collection
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Use evaluation mode within the block, then restore each layer's own mode."""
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
    """Replace a frozen network's large convolutions, each with the ReLU that follows it."""
    from sotlab.runtime.cpu.winograd import FrozenWinograd, pays_for  # It brings Numba along.

    for layers in _sequences(network):
        for index, layer in enumerate(layers):
            if pays_for(layer):
                layers[index] = FrozenWinograd(
                    cast(nn.Conv2d, layer), _take_relu(layers, index + 1)
                )


def _take_relu(layers: nn.Sequential, first: int) -> bool:
    """Remove the next layer that does anything, if it is a ReLU."""
    for index in range(first, len(layers)):
        if type(layers[index]) is nn.ReLU:
            layers[index] = nn.Identity()
            return True
        if type(layers[index]) is not nn.Identity:
            break
    return False


def train_by_winograd(network: nn.Module) -> None:
    """Change only the class of its large convolutions, which keep their weights and names."""
    from sotlab.runtime.cpu.winograd import TrainedWinograd, pays_for

    for layer in filter(pays_for, network.modules()):
        layer.__class__ = TrainedWinograd


def restore_convolutions(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer).__name__ == "TrainedWinograd":  # Importing it would bring Numba along.
            layer.__class__ = nn.Conv2d


class LowPrecision(nn.Module):
    """A frozen network with 16-bit convolutions. It takes and gives float32."""

    def __init__(self, network: nn.Module, dtype: torch.dtype, device: torch.device) -> None:
        super().__init__()
        self.network, self.dtype, self.device_type = network, dtype, device.type
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d):  # Autocast would convert them in every call.
                layer.to(dtype)

    def forward(self, *inputs: Any, **options: Any) -> Any:
        return self._call(self.network, *inputs, **options)

    def __getattr__(self, name: str) -> Any:
        """Offer the network's own attributes and methods, such as its `stride`."""
        if name == "network" or name.startswith("_"):
            return super().__getattr__(name)
        value = getattr(self.network, name)
        return partial(self._call, value) if ismethod(value) else value

    def _call(self, function: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
        with torch.autocast(self.device_type, self.dtype):
            outputs = function(*inputs, **options)
        return apply_to_collection(
            outputs, Tensor, lambda one: one.float() if one.dtype == self.dtype else one
        )


def _sequences(network: nn.Module) -> list[nn.Sequential]:
    """List the Sequential modules, since only in these is it known what feeds each layer."""
    return [module for module in network.modules() if type(module) is nn.Sequential]


def _is_plain_batch_norm(layer: nn.Module) -> bool:
    # A subclass may add an activation. Lightning reverts SyncBatchNorm to _BatchNormXd.
    is_norm = type(layer).__name__ in ("BatchNorm2d", "SyncBatchNorm", "_BatchNormXd")
    return is_norm and bool(layer.track_running_stats)
