"""A VAE of four convolutions, a hidden layer, a small latent space and a mirrored decoder."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

PATCH_SIZE = 64

_LAYERS = 4
# Beyond these exp() can overflow, and one bad step would end the training.
_LOG_VARIANCE_LIMITS = (-12.0, 6.0)
_FIRST_LOG_VARIANCE = -7.0
_Middle = tuple[list[nn.Module], list[nn.Module]]
"""The encoder's layers after its convolutions, and the decoder's before its own."""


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
    def __init__(self, latent_dim: int, width: int, hidden: int, spatial: bool = False) -> None:
        """Build a VAE with `width` channels in its first layer, doubling in each further one.

        A `spatial` one has `latent_dim` units in each of 8x8 cells, and only convolutions.
        """
        super().__init__()
        layers = _LAYERS - spatial
        channels = [3, *(width * 2**layer for layer in range(layers))]
        down = [_normalised(nn.Conv2d(*pair, 4, 2, 1, bias=False)) for pair in pairwise(channels)]
        up = [
            _normalised(nn.ConvTranspose2d(*pair, 4, 2, 1, bias=False))
            for pair in pairwise(channels[:0:-1])
        ]
        last = nn.ConvTranspose2d(width, 3, 4, 2, 1)
        nn.init.normal_(last.weight, std=0.02)  # A short training cannot undo a noisy start.
        middle = _convolutional_middle if spatial else _dense_middle
        inward, outward = middle(channels[-1], PATCH_SIZE // 2**layers, hidden, latent_dim)
        self.encoder: nn.Module = nn.Sequential(*down, *inward)
        self.decoder: nn.Module = nn.Sequential(*outward, *up, last)
        if spatial:
            cell, side = 2**layers, PATCH_SIZE // 2**layers
            to_code, to_colour = nn.Conv2d(3, 2 * latent_dim, 1), nn.Conv2d(latent_dim, 3, 1)
            # Codes start with little noise, which would drown all but the strongest signal.
            to_code.get_parameter("bias").data[latent_dim:] = _FIRST_LOG_VARIANCE
            self.encoder = _Beside(self.encoder, nn.AvgPool2d(cell), to_code, nn.Flatten())
            spread = nn.Upsample(scale_factor=cell, mode="bilinear")
            self.decoder = _Beside(
                self.decoder, nn.Unflatten(1, (-1, side, side)), to_colour, spread
            )

    def draw_weights(self, std: float) -> None:
        """Draw the convolutions' and linear layers' weights and biases from a Gaussian (Eq. 4)."""
        for name, layer in self.named_modules():
            kinds = nn.Conv2d | nn.ConvTranspose2d | nn.Linear
            if isinstance(layer, kinds) and "shortcut" not in name:
                for values in layer.parameters():
                    nn.init.normal_(values, std=std)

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


class _Beside(nn.Module):
    """Adds a linear shortcut to some layers.

    Without one, brightness fills a shared VAE's code first, and its samples stay grey.
    """

    def __init__(self, layers: nn.Module, *shortcut: nn.Module) -> None:
        super().__init__()
        self.layers, self.shortcut = layers, nn.Sequential(*shortcut)

    def forward(self, values: Tensor) -> Tensor:
        total: Tensor = self.layers(values) + self.shortcut(values)
        return total


def _dense_middle(channels: int, side: int, hidden: int, latent_dim: int) -> _Middle:
    features = channels * side**2
    inward = [
        nn.Flatten(),
        nn.Linear(features, hidden),
        nn.ReLU(),
        nn.Linear(hidden, 2 * latent_dim),
    ]
    outward = [nn.Linear(latent_dim, hidden), nn.ReLU(), nn.Linear(hidden, features), nn.ReLU()]
    return inward, [*outward, nn.Unflatten(1, (channels, side, side))]


def _convolutional_middle(channels: int, side: int, hidden: int, latent_dim: int) -> _Middle:
    """A code then says what is where, which one network can learn for any number of targets."""
    inward = [nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, 2 * latent_dim, 1)]
    outward = [
        nn.Conv2d(latent_dim, hidden, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(hidden, channels, 1),
    ]
    return [*inward, nn.Flatten()], [nn.Unflatten(1, (latent_dim, side, side)), *outward, nn.ReLU()]


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
    """Follow a layer with batch norm and ReLU (Eq. 4). The norm's shift is the bias."""
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.ReLU(inplace=True))
