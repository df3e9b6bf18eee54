"""Gives the backbone a learning rate of its own."""

from collections.abc import Iterable
from typing import Any

from pydantic import NonNegativeFloat
from torch import nn

from sotlab.core.errors import require
from sotlab.core.settings import checked


@checked
def parameter_groups(
    parameters: Iterable[Any], network: nn.Module, backbone_lr: NonNegativeFloat | None
) -> list[Any]:
    """Split off the backbone's parameters, or those of its `pretrained_layers` if it has any."""
    if backbone_lr is None:
        return list(parameters)
    backbone = getattr(network, "backbone", nn.Identity())
    layers = getattr(backbone, "pretrained_layers", backbone)
    own = {weight for weight in layers.parameters() if weight.requires_grad}
    require(
        bool(own),
        "optimizer.backbone_lr means nothing to a network whose backbone is frozen, or that has "
        "none. Remove it.",
    )
    weights = list(parameters)
    return [
        {"params": [one for one in weights if one not in own], "name": "rest"},
        {"params": [one for one in weights if one in own], "name": "backbone", "lr": backbone_lr},
    ]
