"""Success and precision as torchmetrics, around the arithmetic in `scores`."""

from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torchmetrics import Metric

from sotlab.core.boxes import Floats
from sotlab.evaluation.scores import ERROR_THRESHOLDS, OVERLAP_THRESHOLDS, score_run


class _MeanCurve(Metric):
    """A curve averaged equally over targets. `update` adds one's 0-based (frames, 4) boxes."""

    higher_is_better = True
    is_differentiable = False
    full_state_update = False
    curve_name: ClassVar[str]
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
        self.total += torch.from_numpy(getattr(curves, self.curve_name)).to(self.device)
        self.targets += 1

    def curve(self) -> Tensor:
        with self.sync_context():
            return self._mean()

    def _mean(self) -> Tensor:
        return self.total / self.targets


class Success(_MeanCurve):
    """The area under the success curve."""

    curve_name = "success"
    thresholds = OVERLAP_THRESHOLDS

    def compute(self) -> Tensor:
        return self._mean().mean()


class Precision(_MeanCurve):
    """The share of frames whose centre is within 20 pixels."""

    curve_name = "precision"
    thresholds = ERROR_THRESHOLDS

    def compute(self) -> Tensor:
        return self._mean()[20]


def _as_boxes(boxes: Tensor | ArrayLike) -> Floats:
    return np.asarray(boxes.numpy(force=True) if isinstance(boxes, Tensor) else boxes, np.float64)
