"""Reconstructions and samples from a trained VAE, which must be in evaluation mode."""

import torch
from torch import Tensor

from sotlab.methods.hard_positives.network import VAE

_PLANE_CELLS = 7


@torch.inference_mode()
def reconstruct(network: VAE, patches: Tensor) -> Tensor:
    return network.decode(network.encode(patches).mean)


@torch.inference_mode()
def draw_codes(
    network: VAE, patches: Tensor, count: int, temperature: float, walk: float
) -> Tensor:
    """Sample (frames, count, latent_dim) codes for the frames of one track.

    A trained posterior is narrow, so each code also goes a random share of `walk` of the way to
    the code of another frame: along the manifold of this target's looks.
    """
    posterior = network.encode(patches)
    frames, device = len(patches), patches.device
    hops = torch.randint(1, max(frames, 2), (frames, count), device=device)
    others = posterior.mean[(torch.arange(frames, device=device)[:, None] + hops) % frames]
    own = posterior.mean[:, None]
    codes = own + walk * torch.rand(frames, count, 1, device=device) * (others - own)
    return codes + temperature * posterior.std[:, None] * torch.randn_like(codes)


@torch.inference_mode()
def generate(network: VAE, patches: Tensor, count: int, temperature: float, walk: float) -> Tensor:
    """Generate (frames, count, 64, 64, 3) uint8 hard positives."""
    codes = draw_codes(network, patches, count, temperature, walk)
    return torch.stack([network.decode(of_frame) for of_frame in codes])


def with_mean_colours(samples: Tensor, patches: Tensor) -> Tensor:
    """Shift each frame's samples to that frame's mean colour."""
    wanted = patches.float().mean(dim=(1, 2), keepdim=True)[:, None]
    shift = wanted - samples.float().mean(dim=(2, 3), keepdim=True)
    return (samples + shift).round().clamp(0, 255).to(torch.uint8)


@torch.inference_mode()
def latent_plane(network: VAE, patches: Tensor) -> Tensor:
    """Decode a (7, 7, 64, 64, 3) grid over the range of the codes' two principal components."""
    means = network.encode(patches).mean
    centre = means.mean(dim=0)
    directions = torch.linalg.svd(means - centre, full_matrices=False).Vh
    codes = centre.repeat(_PLANE_CELLS, _PLANE_CELLS, 1)
    steps = torch.linspace(0, 1, _PLANE_CELLS, device=means.device)[:, None]
    for direction, along in zip(directions, (steps[None], steps[:, None]), strict=False):
        places = (means - centre) @ direction
        codes += torch.lerp(places.min(), places.max(), along) * direction
    return torch.stack([network.decode(row) for row in codes])
