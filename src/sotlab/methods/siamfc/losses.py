"""Labels and losses on score maps. Equation numbers are those of Zhang and Zhong, 2020."""

from abc import ABC, abstractmethod

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import softplus

from sotlab.core.settings import Share, configured


def positive_cells(offsets: Tensor, cells: int, radius: float) -> Tensor:
    """Mask the (B, cells, cells) cells within `radius` of targets at (B, 2) x, y offsets.

    The radius, and the offsets from the map's centre, are in cells.
    """
    axis = torch.arange(cells, device=offsets.device) - (cells - 1) / 2
    across = axis[None, None, :] - offsets[:, 0, None, None]
    down = axis[None, :, None] - offsets[:, 1, None, None]
    return across.square() + down.square() <= radius**2


def highest(scores: Tensor, among: Tensor, count: int | None) -> Tensor:
    """Mask each (B, cells) row's `count` best scores within `among`, or all of them for None."""
    if count is None or count >= scores.shape[1]:
        return among
    best = scores.detach().masked_fill(~among, -torch.inf).topk(count, dim=1).indices
    return torch.zeros_like(among).scatter(1, best, True) & among


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Return the (B,) means of each sample's values under its mask."""
    return (values * mask).flatten(1).sum(dim=1) / mask.flatten(1).sum(dim=1).clamp(min=1)


class MinedLoss(nn.Module, ABC):
    """A loss on each map's M positive cells and its H highest-scoring negative ones."""

    @configured("loss/logistic")
    def __init__(self, hard_negatives: PositiveInt | None) -> None:
        super().__init__()
        self.hard_negatives = hard_negatives

    def forward(self, scores: Tensor, positive: Tensor) -> Tensor:
        """Return the mean loss of (B, cells, cells) scores, given the positive cells' mask."""
        scores, positive = scores.flatten(1), positive.flatten(1)
        negative = highest(scores, ~positive, self.hard_negatives)
        return self.per_map(scores, positive, negative).mean()

    @abstractmethod
    def per_map(self, scores: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        """Return (B,) losses from flattened scores and masks."""


class LogisticLoss(MinedLoss):
    """The loss log(1 + exp(-y s)) of Eq. 9-11, weighting positives 1/2M and negatives 1/2H."""

    def per_map(self, scores: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        return _logistic(scores, positive, negative)


class TripletLoss(MinedLoss):
    """The mean of log(1 + exp(s_n - s_p)) over the M x H pairs of a map's scores (Eq. 12-14)."""

    @configured("loss/triplet")
    def __init__(
        self,
        hard_negatives: PositiveInt | None,
        warmup_epochs: NonNegativeInt,
        logistic_share: Share,
    ) -> None:
        """The module trains the first `warmup_epochs` with the logistic loss."""
        super().__init__(hard_negatives)
        self.warmup_epochs, self.logistic_share = warmup_epochs, logistic_share

    def per_map(self, scores: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        # Gathering the few positives first keeps the pairs at M x cells, not cells x cells.
        is_positive, where = positive.int().topk(int(positive.sum(dim=1).max()), dim=1)
        margins = scores[:, None, :] - scores.gather(1, where)[:, :, None]
        pairs = is_positive.bool()[:, :, None] & negative[:, None, :]
        loss = masked_mean(softplus(margins), pairs)
        if not self.logistic_share:
            return loss
        return loss.lerp(_logistic(scores, positive, negative), self.logistic_share)


def _logistic(scores: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    return (masked_mean(softplus(-scores), positive) + masked_mean(softplus(scores), negative)) / 2
