"""A classifier of target and background: a linear layer, trained online on top of a network."""

import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image

# On a CPU, this many patches keep a network's maps in the cache.
_CHUNK = {"cpu": 128}
_GPU_CHUNK = 4096
_DEEP_RATE = 0.02


@dataclass(frozen=True, eq=False)
class Samples:
    """Training patches, (n, 32, 32, 3). They are immutable, so their features can be cached."""

    first: Image
    """The first frame's target, scaled and rotated. These are kept, to prevent drift."""
    recent: Image
    """Later positives, in a first-in, first-out queue."""
    negatives: Image
    capacity: int

    def renewed(self, positives: Image, negatives: Image) -> Self:
        recent = np.concatenate([positives, self.recent])[: self.capacity]
        return replace(self, recent=recent, negatives=negatives)


@dataclass(frozen=True)
class Learning:
    rate: float
    decay: float
    anchor: float
    """The first frame's share of the positives' weight."""
    whole_network: bool


class OnlineClassifier:
    def __init__(self, network: nn.Module, samples: Samples, learning: Learning) -> None:
        self.learning = learning
        self.network = copy.deepcopy(network) if learning.whole_network else network
        self.device = next(network.parameters()).device
        with torch.no_grad():
            # Centred features need fewer steps.
            self.origin = self._features(samples.negatives).mean(dim=0)
        self.weight = torch.zeros_like(self.origin, requires_grad=True)
        self.bias = torch.zeros((), device=self.device, requires_grad=True)
        groups = [{"params": [self.weight, self.bias], "lr": learning.rate}]
        if learning.whole_network:
            deep = list(self.network.requires_grad_().parameters())
            groups.append({"params": deep, "lr": _DEEP_RATE * learning.rate})
        self.optimizer = torch.optim.Adam(groups, betas=(0.8, 0.99), fused=True)
        self._kept: tuple[Samples, Tensor] | None = None

    @torch.no_grad()
    def logits(self, patches: Image) -> Floats:
        """Return the (n,) log odds that each patch shows the target."""
        scores = [self._head(self.network(chunk)) for chunk in self._chunks(patches)]
        return torch.cat(scores).numpy(force=True).astype(np.float64)

    @torch.enable_grad()
    def train(self, samples: Samples, steps: int) -> None:
        """Take full-batch gradient steps, with both classes weighted equally."""
        counts = [len(samples.first), len(samples.recent), len(samples.negatives)]
        anchor = self.learning.anchor if counts[1] else 1.0
        each = np.array([anchor, 1 - anchor, 1]) / np.maximum(counts, 1)
        columns = np.repeat([[1, 1, 0], each], counts, axis=1)
        labels, weights = torch.tensor(columns, dtype=torch.float32, device=self.device)
        for _ in range(steps):
            logits = self._head(self._features_of(samples))
            loss = binary_cross_entropy_with_logits(logits, labels, weights, reduction="sum")
            self.optimizer.zero_grad()
            (loss + self.learning.decay * self.weight.square().sum()).backward()
            self.optimizer.step()

    def _head(self, features: Tensor) -> Tensor:
        return features @ self.weight + (self.bias - self.origin @ self.weight)

    def _features_of(self, samples: Samples) -> Tensor:
        if self.learning.whole_network or self._kept is None or self._kept[0] is not samples:
            patches = np.concatenate([samples.first, samples.recent, samples.negatives])
            self._kept = samples, self._features(patches)
        return self._kept[1]

    def _features(self, patches: Image) -> Tensor:
        return torch.cat([self.network(chunk) for chunk in self._chunks(patches)])

    def _chunks(self, patches: Image) -> tuple[Tensor, ...]:
        size = _CHUNK.get(self.device.type, _GPU_CHUNK)
        return torch.split(torch.from_numpy(patches).to(self.device), size)
