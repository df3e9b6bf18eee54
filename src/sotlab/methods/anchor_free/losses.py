"""The losses of the boxes and of their qualities. The scores take any loss of SiamFC's."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sotlab.runtime.box_network import Prediction


def overlap_and_giou(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Return the IoU of (..., 4) boxes, and their generalised IoU (Rezatofighi et al., 2019)."""
    ends = first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:]
    inner = torch.minimum(*ends) - torch.maximum(first[..., :2], second[..., :2])
    outer = torch.maximum(*ends) - torch.minimum(first[..., :2], second[..., :2])
    shared, hull = _area(inner.relu()), _area(outer)
    union = _area(first[..., 2:]) + _area(second[..., 2:]) - shared
    return shared / union, shared / union - (hull - union) / hull


def box_loss(gious: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted mean of 1 - GIoU over the cells of all maps."""
    return ((1 - gious) * weights).sum() / weights.sum().clamp(min=1e-6)


def quality_loss(prediction: Prediction, overlaps: Tensor) -> Tensor:
    """Return the cross-entropy of the qualities against the boxes' (B, n, n) overlaps.

    Each cell counts by the softmax of the scores, so it is the cells that a tracker would choose
    that learn. Their quality is then calibrated, even where the scores have no absolute level.
    """
    weights = prediction.scores.detach().flatten(1).softmax(dim=1)
    errors = binary_cross_entropy_with_logits(prediction.qualities, overlaps, reduction="none")
    return (errors.flatten(1) * weights).sum(dim=1).mean()


def _area(sizes: Tensor) -> Tensor:
    return sizes[..., 0] * sizes[..., 1]
