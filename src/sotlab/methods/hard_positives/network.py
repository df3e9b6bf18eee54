"""A VAE of four convolutions, a hidden layer, a small latent space and a mirrored decoder."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

PATCH_SIZE = 64

_LAYERS = 4
_SMALLEST_MAP = PATCH_SIZE // 2**_LAYERS
# Beyond these exp() can overflow, and one bad step would end the training.
_LOG_VARIANCE_LIMITS = (-12.0, 6.0)


class Posterior(NamedTuple):
    """The posterior q(z | x), a diagonal Gaussian with (B, latent_dim) parameters."""

    mean: Tensor
    log_variance: Tensor

    @property
    def std(self) -> Tensor:
        return (self.log_variance / 2).exp()

    def sample(self) -> Tensor:
        """Sample codes by the reparametrisation of Eq. 8."""
        return self.mean + self.std * torch.randn_like(self.mean)

    def kl(self) -> Tensor:
        """Return the (B,) KL divergences of Eq. 7 from the standard normal prior, in nats."""
        return (self.mean.square() + self.log_variance.exp() - 1 - self.log_variance).sum(dim=1) / 2


class VAE(nn.Module):
    def __init__(self, latent_dim: int, width: int, hidden: int) -> None:
        """Build a VAE with `width` channels in its first layer, doubling in each further one."""
        super().__init__()
        channels = [3, *(width * 2**layer for layer in range(_LAYERS))]
        deepest = (channels[-1], _SMALLEST_MAP, _SMALLEST_MAP)
        features = channels[-1] * _SMALLEST_MAP**2
        down = [_normalised(nn.Conv2d(*pair, 4, 2, 1, bias=False)) for pair in pairwise(channels)]
        up = [
            _normalised(nn.ConvTranspose2d(*pair, 4, 2, 1, bias=False))
            for pair in pairwise(channels[:0:-1])
        ]
        last = nn.ConvTranspose2d(width, 3, 4, 2, 1)
        nn.init.normal_(last.weight, std=0.02)  # A short training cannot undo a noisy start.
        self.encoder = nn.Sequential(
            *down,
            nn.Flatten(),
            nn.Linear(features, hidden),
            nn.ReLU(),
            nn.Linear(hidden, 2 * latent_dim),
        )
        self.decoder = nn.Sequential(
            nn.Linear(latent_dim, hidden),
            nn.ReLU(),
            nn.Linear(hidden, features),
            nn.ReLU(),
            nn.Unflatten(1, deepest),
            *up,
            last,
        )

    def encode(self, patches: Tensor) -> Posterior:
        """Encode (B, 64, 64, 3) RGB patches in 0-255."""
        mean, log_variance = self.encoder(patches.permute(0, 3, 1, 2) / 127.5 - 1).chunk(2, dim=1)
        return Posterior(mean, log_variance.clamp(*_LOG_VARIANCE_LIMITS))

    def logits(self, codes: Tensor) -> Tensor:
        """Return (B, 64, 64, 3) logits. The paper's tanh(a), as a probability, is sigmoid(2a)."""
        activations: Tensor = self.decoder(codes)
        return 2 * activations.permute(0, 2, 3, 1)

    def decode(self, codes: Tensor) -> Tensor:
        """Decode to (B, 64, 64, 3) RGB uint8 patches."""
        return (255 * self.logits(codes).sigmoid()).round().to(torch.uint8)


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
    """Follow a layer with batch norm and ReLU (Eq. 4). The norm's shift is the bias."""
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.ReLU(inplace=True))
