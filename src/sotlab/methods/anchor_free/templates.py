"""A target's template, which mixes the first frame's with a running mean of later ones."""

from torch import Tensor


class Template:
    def __init__(self, first: Tensor, recent_weight: float, rate: float) -> None:
        self.first = self.recent = self.mixed = first
        self.recent_weight, self.rate = recent_weight, rate

    def add(self, fresh: Tensor) -> None:
        self.recent = self.recent.lerp(fresh, self.rate)
        self.mixed = self.first.lerp(self.recent, self.recent_weight)
