"""The convolutional RBM with probabilistic max-pooling (Lee et al., 2009)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

BLOCK = 2

# This keeps exp finite. A unit this strongly driven is on in any case.
_MAX_INPUT = 60.0


class ConvRBM(nn.Module):
    """An RBM with visible units v and binary hidden units h, at most one on in each 2x2 block.

    The energy is -h * (W v + b) plus, for Gaussian units, (v - c)^2 / 2, or for binary ones, -c v.
    """

    def __init__(self, inputs: int, filters: int, kernel: int, stride: int, gaussian: bool) -> None:
        super().__init__()
        self.gaussian = gaussian
        self.filters = nn.Conv2d(inputs, filters, kernel, stride)
        self.visible_bias = nn.Parameter(torch.empty(inputs, 1, 1))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        assert self.filters.bias is not None
        nn.init.normal_(self.filters.weight, std=0.5 / self.filters.weight[0].numel() ** 0.5)
        nn.init.constant_(self.filters.bias, -3.0)
        nn.init.constant_(self.visible_bias, 0.0 if self.gaussian else -2.0)

    def forward(self, visible: Tensor) -> Tensor:
        """Return P(pooling unit on | v), the probability that any unit in its block is on."""
        totals = self._block_sums(self._odds(visible))
        return totals / (1 + totals)

    def hidden_probabilities(self, visible: Tensor) -> Tensor:
        """Return P(h = 1 | v), a softmax over each block's units and "all off"."""
        odds = self._odds(visible)
        return odds / functional.interpolate(1 + self._block_sums(odds), scale_factor=BLOCK)

    def sample_hidden(self, probabilities: Tensor) -> Tensor:
        blocks = functional.pixel_unshuffle(probabilities.contiguous()[:, :, None], BLOCK)
        passed = (blocks.cumsum(dim=2) > torch.rand_like(blocks[:, :, :1])).to(blocks.dtype)
        first_to_pass = passed - functional.pad(passed[:, :, :-1], (0, 0, 0, 0, 1, 0))
        return functional.pixel_shuffle(first_to_pass, BLOCK)[:, :, 0]

    def visible_means(self, hidden: Tensor) -> Tensor:
        """Return E[v | h]."""
        drive = self._transposed(hidden) + self.visible_bias
        return drive if self.gaussian else drive.sigmoid()

    def free_energy(self, visible: Tensor) -> Tensor:
        """Return the (B,) free energies, -log Σ_h exp(-energy)."""
        bias = self.visible_bias
        own = (visible - bias).square() / 2 if self.gaussian else -bias * visible
        hidden = self._block_sums(self._odds(visible)).log1p()
        return own.flatten(1).sum(dim=1) - hidden.flatten(1).sum(dim=1)

    def projected(self, filters: Tensor) -> Tensor:
        """Project the next layer's filters onto this layer's visible units."""
        return self._transposed(functional.interpolate(filters, scale_factor=BLOCK))

    def _transposed(self, hidden: Tensor) -> Tensor:
        return functional.conv_transpose2d(hidden, self.filters.weight, stride=self.filters.stride)

    def _odds(self, visible: Tensor) -> Tensor:
        drive: Tensor = self.filters(visible)
        return drive.clamp_(max=_MAX_INPUT).exp_()

    def _block_sums(self, odds: Tensor) -> Tensor:
        return functional.avg_pool2d(odds, BLOCK, divisor_override=1)


def contrastive_divergence(
    layer: ConvRBM, data: Tensor, steps: int, sparsity: float, sparsity_weight: float
) -> tuple[Tensor, dict[str, Tensor]]:
    """Return a loss with CD-k's gradient for each hidden position, and the values to log.

    The chain samples hidden units, and takes the means of visible ones. The sparsity term is the
    cross-entropy between `sparsity` and each filter's mean activity.
    """
    hidden = layer.hidden_probabilities(data)
    with torch.no_grad():
        fantasy = reconstruction = layer.visible_means(layer.sample_hidden(hidden))
        for _ in range(steps - 1):
            fantasy = layer.visible_means(layer.sample_hidden(layer.hidden_probabilities(fantasy)))
    gap = (layer.free_energy(data) - layer.free_energy(fantasy)).mean() / hidden[0, 0].numel()
    activity = hidden.mean(dim=(0, 2, 3))
    pull = -(sparsity * (activity + 1e-9).log() + (1 - sparsity) * (-activity).log1p()).sum()
    health = {
        "reconstruction_error": (data - reconstruction).square().mean(),
        "sparsity": activity.detach().mean(),
    }
    return gap + sparsity_weight * pull, health
