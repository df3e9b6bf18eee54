"""Classifiers of target and background: a linear layer for each run, trained online on a network.

The runs' patches pass the network as one batch, and meet all of their linear layers in one product.
"""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, linear
from torch.optim.adam import adam

from sotlab.core.boxes import Floats
from sotlab.methods.particle.samples import Indices, Samples, gathered
from sotlab.runtime.transfers import download, upload

# On a CPU, this many patches keep a network's maps in the cache. On a GPU they take about 2 GB.
_CHUNK = {"cpu": 128}
_GPU_CHUNK = 32_768
_DEEP_RATE = 0.02
_BETAS = (0.8, 0.99)


@dataclass(frozen=True)
class Learning:
    rate: float
    decay: float
    anchor: float
    """The first frame's share of the positives' weight."""
    whole_network: bool
    memory: float
    """The weight with which the first frame's classifier is added to the present one."""


@dataclass(eq=False)
class Head:
    """What one run has learned."""

    origin: Tensor
    """The mean of the first negatives' features. Centred features need fewer steps."""
    weights: Tensor
    """One for each feature, and then the bias."""
    moments: tuple[Tensor, Tensor, Tensor]
    """Adam's two averages, and its count of steps."""
    own_network: tuple[nn.Module, torch.optim.Optimizer] | None
    serials: Indices
    features: Tensor
    """Those of the samples that it last learned from, which have these `serials`."""
    first_weights: Tensor
    """The weights after the first frame, before any sample could be wrong."""


class OnlineClassifier:
    def __init__(self, network: nn.Module, learning: Learning) -> None:
        self.network, self.learning = network, learning
        self.device = next(network.parameters()).device

    @torch.no_grad()
    def new_head(self, samples: Samples) -> Head:
        negatives = samples.patches[samples.first + samples.recent :]
        origin = self._features(self.network, negatives).mean(dim=0)
        weights, first, mean, square = (origin.new_zeros(len(origin) + 1) for _ in range(4))
        head = Head(
            origin,
            weights,
            moments=(mean, square, origin.new_zeros(())),
            own_network=None,
            serials=samples.serials[:0],
            features=origin[None][:0],
            first_weights=first,
        )
        if self.learning.whole_network:
            own, rate = (
                copy.deepcopy(self.network).requires_grad_(),
                _DEEP_RATE * self.learning.rate,
            )
            head.own_network = own, torch.optim.Adam(own.parameters(), rate, _BETAS, fused=True)
        return head

    @torch.no_grad()
    def logits(self, heads: list[Head], patches: list[Tensor]) -> list[Floats]:
        """Return the log odds that each of a run's patches shows its target."""
        weights = torch.stack([head.weights for head in heads])
        if memory := self.learning.memory:
            weights += memory * torch.stack([head.first_weights for head in heads])
        layer = _layer(heads, weights)
        scores = [
            linear(network(chunk), *layer)
            for network, batch in self._batches(heads, patches)
            for chunk in self._chunks(batch)
        ]
        (table,) = download([torch.cat(scores)])
        parts = np.split(table.astype(np.float64), np.cumsum(list(map(len, patches)))[:-1])
        return [part[:, run] for run, part in enumerate(parts)]

    @torch.enable_grad()
    def train(self, heads: list[Head], samples: list[Samples], steps: int) -> None:
        """Take full-batch gradient steps, with both classes weighted equally."""
        labels, shares = self._targets(samples)
        optimizers = [head.own_network[1] for head in heads if head.own_network]
        fixed = None if optimizers or not steps else self._cached_features(heads, samples)
        for _ in range(steps):
            features = self._features_of(heads, samples) if fixed is None else fixed
            weights = torch.stack([head.weights for head in heads]).requires_grad_()
            logits = linear(features, *_layer(heads, weights))
            loss = binary_cross_entropy_with_logits(logits, labels, shares, reduction="sum")
            (loss + self.learning.decay * weights[:, :-1].square().sum()).backward()
            self._step(heads, weights.grad)
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()

    @torch.no_grad()
    def _step(self, heads: list[Head], gradients: Tensor | None) -> None:
        """Take Adam's step for all heads at once. Each has made its own number of them."""
        assert gradients is not None
        means, squares, counts = map(list, zip(*(head.moments for head in heads), strict=True))
        weights, (beta1, beta2) = [head.weights for head in heads], _BETAS
        adam(
            *(weights, list(gradients.contiguous().unbind()), means, squares, [], counts),
            fused=True,
            amsgrad=False,
            beta1=beta1,
            beta2=beta2,
            lr=self.learning.rate,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )

    def _targets(self, samples: list[Samples]) -> tuple[Tensor, Tensor]:
        """Return the (n, runs) labels and weights. A patch has no weight for the other runs."""
        rows = []
        for run, one in enumerate(samples):
            anchor = self.learning.anchor if one.recent else 1.0
            each = np.array([anchor, 1 - anchor, 1]) / np.maximum(one.counts, 1)
            rows.append(np.repeat([[1, 1, 0], each, [run] * 3], one.counts, axis=1))
        labels, weights, owners = upload(np.hstack(rows), self.device)[:, :, None]
        shares = weights * (owners == torch.arange(len(samples), device=self.device))
        return labels.expand_as(shares), shares

    @torch.no_grad()
    def _cached_features(self, heads: list[Head], samples: list[Samples]) -> Tensor:
        """Pass only the patches through the network that a head has not met yet."""
        unseen = [
            np.flatnonzero(~np.isin(one.serials, head.serials))
            for head, one in zip(heads, samples, strict=True)
        ]
        starts = np.cumsum([0, *(len(one.serials) for one in samples)])
        places = np.concatenate([start + own for start, own in zip(starts, unseen, strict=False)])
        if len(places):
            (patches,) = gathered([one.patches for one in samples], [places])
            pool = [self._features(self.network, patches), *(head.features for head in heads)]
            picks, fresh_at, known_at = [], 0, len(places)
            for head, one, own in zip(heads, samples, unseen, strict=True):
                serials = np.append(one.serials[own], head.serials)
                rows = np.append(
                    fresh_at + np.arange(len(own)), known_at + np.arange(len(head.serials))
                )
                order = np.argsort(serials)
                picks.append(rows[order[np.searchsorted(serials, one.serials, sorter=order)]])
                fresh_at, known_at = fresh_at + len(own), known_at + len(head.serials)
            for head, one, features in zip(heads, samples, gathered(pool, picks), strict=True):
                head.serials, head.features = one.serials, features
        return _joined([head.features for head in heads])

    def _features_of(self, heads: list[Head], samples: list[Samples]) -> Tensor:
        batches = self._batches(heads, [one.patches for one in samples])
        return _joined([self._features(*batch) for batch in batches])

    def _batches(self, heads: list[Head], patches: list[Tensor]) -> list[tuple[nn.Module, Tensor]]:
        """Join the runs' patches, unless each run has a network of its own."""
        own = [head.own_network[0] for head in heads if head.own_network]
        return list(zip(own, patches, strict=True)) if own else [(self.network, _joined(patches))]

    def _features(self, network: nn.Module, patches: Tensor) -> Tensor:
        return _joined([network(chunk) for chunk in self._chunks(patches)])

    def _chunks(self, patches: Tensor) -> tuple[Tensor, ...]:
        return torch.split(patches, _CHUNK.get(self.device.type, _GPU_CHUNK))


def _layer(heads: list[Head], weights: Tensor) -> tuple[Tensor, Tensor]:
    """Turn the heads' stacked weights into a linear layer on features that are not centred."""
    origins = torch.stack([head.origin for head in heads])
    return weights[:, :-1], weights[:, -1] - (origins * weights[:, :-1]).sum(dim=1)


def _joined(parts: list[Tensor]) -> Tensor:
    """Concatenate, but spare a CPU the copy of a single part."""
    return parts[0] if len(parts) == 1 and parts[0].is_cpu else torch.cat(parts)
