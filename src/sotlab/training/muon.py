"""Muon (Jordan et al., 2024) for convolutions, which torch.optim.Muon does not accept."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from pydantic import NonNegativeFloat
from torch import Tensor
from torch.optim import Optimizer

from sotlab.core.settings import Share, configured

# A quintic that drives every singular value in (0, 1] to about 1 in a few steps.
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_STEPS = 4


class Muon(Optimizer):
    """Nesterov momentum whose step is orthogonalised, so that all directions learn alike.

    A filter bank is one matrix, a row a filter. Biases and batch norm's parameters take Adam's
    step at `vector_ratio` times the rate, without weight decay.
    """

    @configured("optimizer/muon")
    def __init__(
        self,
        params: Iterable[Any],
        lr: NonNegativeFloat,
        momentum: Share,
        weight_decay: NonNegativeFloat,
        vector_ratio: NonNegativeFloat,
    ) -> None:
        defaults = {"lr": lr, "momentum": momentum, "weight_decay": weight_decay}
        super().__init__(params, {**defaults, "vector_ratio": vector_ratio})

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                if weight.ndim >= 2:
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    direction = _muon(weight.grad, self.state[weight], group["momentum"])
                else:
                    direction = group["vector_ratio"] * _adam(weight.grad, self.state[weight])
                weight.sub_(direction, alpha=group["lr"])
        return loss


def orthogonalise(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:  # The smaller Gram matrix gives the same result.
        return orthogonalise(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


def _muon(gradient: Tensor, state: dict[str, Any], momentum: float) -> Tensor:
    velocity = state["velocity"] = gradient + momentum * state.get("velocity", 0)
    return orthogonalise((gradient + momentum * velocity).flatten(1)).reshape_as(gradient)


def _adam(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    step = state["step"] = state.get("step", 0) + 1
    mean = state["mean"] = 0.9 * state.get("mean", 0) + 0.1 * gradient
    square = state["square"] = 0.999 * state.get("square", 0) + 0.001 * gradient.square()
    direction: Tensor = mean / (1 - 0.9**step) / ((square / (1 - 0.999**step)).sqrt() + 1e-8)
    return direction
