"""How a network is run outside training. These choices change speed, not the method."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeVar, cast

from pydantic import PositiveInt
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from sotlab.core.settings import checked

Network = TypeVar("Network", bound=nn.Module)


class Runtime:
    @checked
    def __init__(self, fold_batch_norm: bool = True, side_by_side: PositiveInt = 1) -> None:
        self.fold_batch_norm = fold_batch_norm
        self.side_by_side = side_by_side

    def frozen(self, network: Network) -> Network:
        """A copy for tracking, which leaves the original free to go on training."""
        network = copy.deepcopy(network).eval().requires_grad_(False)
        if self.fold_batch_norm:
            for module in list(network.modules()):
                if type(module) is nn.Sequential:
                    _fold_batch_norm(module)
        return network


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


def _fold_batch_norm(layers: nn.Sequential) -> None:
    for index, (conv, norm) in enumerate(pairwise(list(layers))):
        # No subclass, which may add an activation. Lightning reverts SyncBatchNorm to the third.
        is_norm = type(norm).__name__ in ("BatchNorm2d", "SyncBatchNorm", "_BatchNormXd")
        if type(conv) is nn.Conv2d and is_norm and norm.track_running_stats:
            layers[index], layers[index + 1] = (
                fuse_conv_bn_eval(conv, cast(nn.BatchNorm2d, norm)),
                nn.Identity(),
            )
