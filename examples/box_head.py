"""A whole method outside sotlab: a Siamese tracker with a score and a box at each cell."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn.functional import conv2d, softplus

import sotlab


class BoxNetwork(nn.Module):
    def __init__(self, backbone: nn.Module, exemplar_size: int, search_size: int, width: int):
        super().__init__()
        self.backbone, self.stride = backbone, backbone.stride
        self.geometry = sotlab.PairGeometry(exemplar_size, search_size)
        with torch.no_grad():
            channels = self.embed(torch.zeros(2, exemplar_size, exemplar_size, 3)).shape[1]
        self.head = nn.Sequential(
            nn.BatchNorm2d(channels),
            *(nn.Conv2d(channels, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()),
            nn.Conv2d(width, 5, 1),
        )

    def embed(self, crops: Tensor) -> Tensor:
        """Map (B, H, W, 3) uint8 crops to (B, C, h, w) features."""
        return self.backbone(crops.permute(0, 3, 1, 2).float())

    def forward(self, templates: Tensor, searches: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return (B, N) logits, (B, N, 4) boxes in the search crop, and the (N, 2) cells' x, y."""
        kernels = templates.flatten(0, 1)[:, None]
        matches = conv2d(searches.flatten(0, 1), kernels, groups=len(kernels))
        maps = self.head(matches.unflatten(0, templates.shape[:2])).float()
        steps = torch.arange(maps.shape[-1], device=maps.device) - (maps.shape[-1] - 1) / 2
        cells = torch.cartesian_prod(steps, steps).flip(1) * self.stride
        cells += self.geometry.search_size / 2
        logits, shifts, log_sizes = maps.flatten(2).mT.split([1, 2, 2], dim=2)
        sizes = log_sizes.clamp(-3, 3).exp() * self.geometry.exemplar_size / 2
        boxes = torch.cat([cells + self.stride * shifts - sizes / 2, sizes], dim=2)
        return logits[..., 0], boxes, cells


class WithNegatives(sotlab.PairSampler):
    """Gives a pair, and whether its search crop shows the exemplar's target."""

    def __init__(self, data, geometry, augment, negative_share: float):
        super().__init__(data, geometry, augment)
        self.negative_share = negative_share

    def sample(self, index: int, rng: np.random.Generator) -> tuple[sotlab.Pair, bool]:
        own, other = self.data.random_track(rng), self.data.random_track(rng)
        if rng.random() >= self.negative_share or own.video == other.video:
            return super().sample(index, rng), True
        exemplar, search = ((track, int(rng.integers(len(track)))) for track in (own, other))
        return self.make_pair(exemplar, search, index, rng), False


class BoxLoss(nn.Module):
    """The balanced logistic loss of the scores, plus 1 - IoU of the positive cells' boxes."""

    def __init__(self, box_weight: float):
        super().__init__()
        self.box_weight = box_weight

    def forward(self, logits: Tensor, positive: Tensor, boxes: Tensor, truth: Tensor):
        def mean(values: Tensor, mask: Tensor) -> Tensor:
            return (values * mask).sum() / mask.sum().clamp(min=1)

        score = (mean(softplus(-logits), positive) + mean(softplus(logits), ~positive)) / 2
        box = mean(1 - iou(boxes, truth[:, None]), positive)
        return {"loss": score + self.box_weight * box, "score_loss": score, "box_loss": box}


def iou(first: Tensor, second: Tensor) -> Tensor:
    low = torch.maximum(first[..., :2], second[..., :2])
    high = torch.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    shared = (high - low).clamp(min=0).prod(dim=-1)
    return shared / (first[..., 2:].prod(dim=-1) + second[..., 2:].prod(dim=-1) - shared)


class BoxModule(sotlab.TrackingModule):
    def __init__(self, loss, augment, positive_radius: float, negative_share: float, **base):
        super().__init__(**base)
        self.loss, self.augment = loss, augment
        self.positive_radius, self.negative_share = positive_radius, negative_share

    def make_sampler(self, data: sotlab.TrainingData) -> sotlab.Sampler:
        return WithNegatives(data, self.network.geometry, self.augment, self.negative_share)

    def training_step(self, batch: tuple[sotlab.PairBatch, Tensor]) -> Tensor:
        (pairs, present), network = batch, self.network
        logits, boxes, cells = network(*map(network.embed, (pairs.exemplars, pairs.searches)))
        truth = pairs.search_boxes
        distances = (cells - (truth[:, None, :2] + truth[:, None, 2:] / 2)).norm(dim=2)
        positive = (distances <= self.positive_radius * network.stride) & present[:, None]
        return self.log_loss(self.loss(logits, positive, boxes, truth))


class BoxTracker(sotlab.Tracker):
    def __init__(self, network: BoxNetwork, device, window_weight: float, size_rate: float):
        self.network, self.geometry, self.device = network, network.geometry, device
        self.window_weight, self.size_rate = window_weight, size_rate

    def init(self, image: np.ndarray, box: ArrayLike) -> None:
        self.box = np.array(box, dtype=float)
        self.template, _ = self._embed(image, self.geometry.exemplar_size)

    def update(self, image: np.ndarray) -> sotlab.Estimate:
        side, frame_size = self.geometry.search_size, np.array(image.shape[1::-1])
        features, window = self._embed(image, side)
        logits, boxes, cells = self.network(self.template, features)
        chances, distances = logits[0].sigmoid(), (cells / side - 0.5).norm(dim=1)
        best = (chances - self.window_weight * distances / distances.max()).argmax()
        found = window.box_in_frame(boxes[0, best].cpu().numpy().astype(float), side)
        size = self.box[2:] + self.size_rate * float(chances[best]) * (found[2:] - self.box[2:])
        size = np.clip(size, 4, frame_size)
        centre = np.clip(found[:2] + found[2:] / 2, 0, frame_size)
        self.box = np.concatenate([centre - size / 2, size])
        return sotlab.Estimate(self.box.copy(), float(chances[best]))

    def _embed(self, image: np.ndarray, side: int) -> tuple[Tensor, sotlab.Window]:
        window = self.geometry.window(self.box, side)
        crop = torch.from_numpy(sotlab.crop(image, window, side)).to(self.device)
        return self.network.embed(crop[None]), window
