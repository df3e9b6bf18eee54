"""Training a VAE on patches of targets."""

import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.nn.functional import affine_grid, binary_cross_entropy_with_logits, grid_sample
from torch.optim.lr_scheduler import LambdaLR

from sotlab.core.errors import require
from sotlab.methods.hard_positives.network import VAE

# This is Burda et al.'s threshold on the variance of a unit's mean over the data.
_ACTIVE_VARIANCE = 0.01
_RISING_STEPS = 10


def reconstruction_loss(logits: Tensor, patches: Tensor) -> Tensor:
    """Return the (B,) Bernoulli cross-entropies of Eq. 8, summed over each patch, in nats."""
    terms = binary_cross_entropy_with_logits(logits, patches / 255, reduction="none")
    return terms.flatten(1).sum(dim=1)


def active_units(means: Tensor) -> Tensor:
    """Count the latent units that vary over (B, latent_dim) codes. 0 is posterior collapse."""
    return (means.var(dim=0, correction=0) > _ACTIVE_VARIANCE).sum()


def distorted(patches: Tensor, amount: float) -> Tensor:
    """Give each patch a random affine warp, so that the encoder cannot memorise a few frames."""
    noise = 2 * torch.rand(len(patches), 2, 3, device=patches.device) - 1
    warps = torch.eye(2, 3, device=patches.device) + amount * noise
    pixels = patches.permute(0, 3, 1, 2).float()
    grid = affine_grid(warps, list(pixels.shape), align_corners=False)
    return grid_sample(pixels, grid, padding_mode="border", align_corners=False).permute(0, 2, 3, 1)


class VAEModule(LightningModule):
    def __init__(
        self, network: VAE, lr: float, anneal: bool, jitter: float, kl_weight: float = 1.0
    ) -> None:
        super().__init__()
        self.network = network
        self.lr = lr
        self.anneal = anneal
        self.jitter = jitter
        self.kl_weight = kl_weight

    def training_step(self, patches: Tensor) -> Tensor:
        """Return the negated bound of Eq. 8, estimated from one sample."""
        posterior = self.network.encode(distorted(patches, self.jitter) if self.jitter else patches)
        logits = self.network.logits(posterior.sample())
        reconstruction = reconstruction_loss(logits, patches).mean()
        kl = posterior.kl().mean()
        loss = reconstruction + self.kl_weight * kl
        require(
            bool(loss.isfinite()), "A VAE's training diverged to NaN or infinity. Lower vae.lr."
        )
        units = active_units(posterior.mean.detach()).float()
        self.log_dict({"reconstruction": reconstruction, "kl": kl, "active_units": units})
        return loss

    def configure_optimizers(self) -> OptimizerLRScheduler:
        # This is Hinton's decay. PyTorch's 0.99 makes the first steps ten times the rate.
        optimizer = torch.optim.RMSprop(self.parameters(), self.lr, alpha=0.9, foreach=True)
        steps = self.trainer.estimated_stepping_batches

        def factor(step: int) -> float:
            return min((step + 1) / _RISING_STEPS, 1 - step / steps) if self.anneal else 1.0

        schedule = LambdaLR(optimizer, factor)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
