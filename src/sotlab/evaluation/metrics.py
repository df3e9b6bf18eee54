"""Success and precision as torchmetrics, around the arithmetic in `scores`."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torchmetrics import Metric

from sotlab.core.boxes import Floats
from sotlab.evaluation.scores import ERROR_THRESHOLDS, OVERLAP_THRESHOLDS, Curves, score_run


class _MeanCurve(Metric):
    """Each `update` adds one target's 0-based (frames, 4) boxes. Targets weigh the same."""

    higher_is_better = True
    is_differentiable = False
    full_state_update = False
    thresholds: ClassVar[Floats]
    total: Tensor
    targets: Tensor

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        empty = torch.zeros(len(self.thresholds), dtype=torch.float64)
        self.add_state("total", empty, dist_reduce_fx="sum")
        self.add_state("targets", torch.tensor(0), dist_reduce_fx="sum")

    def update(self, predicted: Tensor | ArrayLike, truth: Tensor | ArrayLike) -> None:
        curves = score_run(_as_boxes(predicted), _as_boxes(truth))
        self.total += torch.from_numpy(self._pick(curves)).to(self.device)
        self.targets += 1

    def curve(self) -> Tensor:
        with self.sync_context():
            return self._mean()

    def _mean(self) -> Tensor:
        return self.total / self.targets

    @abstractmethod
    def _pick(self, curves: Curves) -> Floats: ...


class Success(_MeanCurve):
    """The area under the success curve."""

    thresholds = OVERLAP_THRESHOLDS

    def compute(self) -> Tensor:
        return self._mean().mean()

    def _pick(self, curves: Curves) -> Floats:
        return curves.success


class Precision(_MeanCurve):
    """The share of frames whose centre is within 20 pixels."""

    thresholds = ERROR_THRESHOLDS

    def compute(self) -> Tensor:
        return self._mean()[20]

    def _pick(self, curves: Curves) -> Floats:
        return curves.precision


def _as_boxes(boxes: Tensor | ArrayLike) -> Floats:
    return np.asarray(boxes.numpy(force=True) if isinstance(boxes, Tensor) else boxes, np.float64)
