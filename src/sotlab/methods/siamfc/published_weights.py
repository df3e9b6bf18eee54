"""Translates the weights of siamfc-pytorch (Huang, 2018) into those of SiamFC with our AlexNet."""

from collections.abc import Mapping

import torch
from torch import Tensor

PARTS = {"tracker": "siamfc", "network": "siamfc", "backbone": "alexnet"}
"""The options that such weights fit, with their defaults."""

_THEIR_LAYERS = (
    # Its first release, whose trained weights are still passed around, and then its second.
    [f"feature.{at}" for at in (0, 1, 4, 5, 8, 9, 11, 12, 14)],
    [f"backbone.conv{at // 2 + 1}.{at % 2}" for at in range(9)],
)
_OUR_LAYERS = [f"backbone.layers.{at}" for at in (0, 1, 4, 5, 8, 9, 11, 12, 14)]
_THEIR_EPSILON, _OUR_EPSILON = 1e-6, 1e-5
_FIRST_KERNELS, _LAST_KERNELS = (96, 3, 11, 11), (256, 192, 3, 3)


def translated(weights: Mapping[str, Tensor]) -> dict[str, Tensor] | None:
    """Return weights that give the same score maps, or None if these are not that network's."""
    weights = {key.removeprefix("module."): one for key, one in weights.items()}
    for layers in _THEIR_LAYERS:
        ends = (weights.get(f"{layers[at]}.weight", torch.empty(0)).shape for at in (0, -1))
        if tuple(ends) == (_FIRST_KERNELS, _LAST_KERNELS):
            break
    else:
        return None
    names = dict(zip(layers, _OUR_LAYERS, strict=True))
    ours = {
        f"{names[layer]}.{kind}": one
        for (layer, _, kind), one in ((key.rpartition("."), one) for key, one in weights.items())
    }
    for convolution, norm in zip(_OUR_LAYERS[:-1:2], _OUR_LAYERS[1::2], strict=True):
        # Our convolutions have no bias before a batch norm, whose mean can take its place.
        mean, variance = f"{norm}.running_mean", f"{norm}.running_var"
        ours[mean] = ours[mean] - ours.pop(f"{convolution}.bias")
        ours[variance] = ours[variance] + (_THEIR_EPSILON - _OUR_EPSILON)
    return ours | {"bias": torch.zeros(())}
