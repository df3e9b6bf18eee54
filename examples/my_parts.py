"""Parts for SiamFC that live outside sotlab. See docs/extending.md."""

import numpy as np
from lightning.pytorch import Callback
from numpy.typing import ArrayLike
from torch import Tensor, nn

import sotlab
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.tracker import SiamFCTracker


class SoftmaxLoss(nn.Module):
    """Takes a score map for a distribution over positions, and rewards its mass on the target."""

    def __init__(self, temperature: float) -> None:
        super().__init__()
        self.temperature = temperature

    def forward(self, scores: Tensor, positive: Tensor) -> Tensor:
        chances = (scores.flatten(1) / self.temperature).log_softmax(dim=1)
        return -chances.masked_fill(~positive.flatten(1), -np.inf).logsumexp(dim=1).mean()


class ThreeLayers(nn.Sequential):
    stride = 4

    def __init__(self, width: int) -> None:
        super().__init__(
            *(nn.Conv2d(3, width, 7, stride=2), nn.BatchNorm2d(width), nn.ReLU()),
            *(nn.Conv2d(width, width, 5, stride=2), nn.BatchNorm2d(width), nn.ReLU()),
            nn.Conv2d(width, width, 5),
        )


class SmoothedTracker(sotlab.Tracker):
    """SiamFC as its CPU recipe has it, whose boxes are averaged over time."""

    def __init__(self, network: SiamFC, smoothing: float) -> None:
        self.siamfc = SiamFCTracker(network, scale_penalty=0.99, template_rate=0.01)
        self.smoothing = smoothing

    def init(self, image: np.ndarray, box: ArrayLike) -> None:
        self.siamfc.init(image, box)
        self.box = np.array(box, dtype=float)

    def update(self, image: np.ndarray) -> sotlab.Estimate:
        box, confidence = self.siamfc.update(image)
        self.box = self.smoothing * self.box + (1 - self.smoothing) * box
        return sotlab.Estimate(self.box.copy(), confidence)


def occlude(crop: np.ndarray, rng: np.random.Generator, side: int) -> np.ndarray:
    """Paint a grey square over a random part of a crop."""
    x, y = rng.integers(len(crop) - side, size=2)
    crop = crop.copy()
    crop[y : y + side, x : x + side] = 128
    return crop


class WeightNorm(Callback):
    def on_train_epoch_end(self, trainer, module: sotlab.TrackingModule) -> None:
        norm = nn.utils.get_total_norm(module.network.parameters())
        module.log("train/weight_norm", norm)
