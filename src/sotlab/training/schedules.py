"""Learning-rate schedules over a whole run, advanced once a step."""

import math

from pydantic import PositiveInt
from torch.optim import Optimizer
from torch.optim.lr_scheduler import ExponentialLR, LambdaLR, LRScheduler

from sotlab.core.settings import Share, checked


class Cosine:
    """Cycles that rise over the first `rise` of their steps and fall along a cosine to 0.

    The first peaks at the optimiser's rate, and the later peaks fall in equal steps.
    """

    @checked
    def __init__(self, rise: Share, cycles: PositiveInt = 1) -> None:
        self.rise = rise
        self.cycles = cycles

    def __call__(self, optimizer: Optimizer, steps: int) -> LRScheduler:
        length = math.ceil(steps / self.cycles)
        rising = round(self.rise * length)

        def factor(step: int) -> float:
            cycle, step = divmod(step, length)
            peak = 1 - cycle / self.cycles
            if step < rising:
                return peak * (step + 1) / rising
            return peak * (1 + math.cos(math.pi * (step - rising) / (length - rising))) / 2

        return LambdaLR(optimizer, factor)


class Geometric:
    """A geometric fall from the optimiser's rate to `final_ratio` times that on the last step."""

    @checked
    def __init__(self, final_ratio: Share) -> None:
        self.final_ratio = final_ratio

    def __call__(self, optimizer: Optimizer, steps: int) -> LRScheduler:
        return ExponentialLR(optimizer, self.final_ratio ** (1 / max(steps - 1, 1)))
