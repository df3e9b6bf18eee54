"""Learning-rate schedules over a whole run, advanced once a step."""

import math

from torch.optim import Optimizer
from torch.optim.lr_scheduler import ExponentialLR, LambdaLR, LRScheduler

from sotlab.core.settings import Share, checked


class OneCycle:
    """Up to the optimiser's rate over the first `rise` of the steps, then down a cosine to 0."""

    @checked
    def __init__(self, rise: Share) -> None:
        self.rise = rise

    def __call__(self, optimizer: Optimizer, steps: int) -> LRScheduler:
        # Not OneCycleLR, which divides by zero when a short run leaves a phase one step long.
        rising = round(self.rise * steps)

        def factor(step: int) -> float:
            if step < rising:
                return (step + 1) / rising
            return (1 + math.cos(math.pi * (step - rising) / max(steps - rising, 1))) / 2

        return LambdaLR(optimizer, factor)


class Geometric:
    """From the optimiser's rate to `final_ratio` times that on the last step."""

    @checked
    def __init__(self, final_ratio: Share) -> None:
        self.final_ratio = final_ratio

    def __call__(self, optimizer: Optimizer, steps: int) -> LRScheduler:
        return ExponentialLR(optimizer, self.final_ratio ** (1 / max(steps - 1, 1)))
