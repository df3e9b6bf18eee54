"""Finding one displacement and one change of scale in score maps at several scales."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sotlab.core.boxes import Floats
from sotlab.core.errors import require
from sotlab.runtime.transfers import download

# Maps that vary less than this, relative to their level, hold only rounding noise.
_FLAT = 1e-5


class Peak(NamedTuple):
    scale: int
    offset: Floats
    """The displacement (x, y) from the map's centre, in cells."""
    prominence: float
    """The peak's score minus the map's mean, and at least 0."""


class PeakFinder:
    """A peak finder whose choices do not change when the scores are offset or scaled."""

    def __init__(
        self,
        cells: int,
        upsampling: int,
        window_weight: float,
        scale_penalty: float,
        device: torch.device,
    ) -> None:
        self.upsampling = upsampling
        self.window_weight = window_weight
        self.scale_penalty = scale_penalty
        # An odd side has a centre, so a target at rest does not creep.
        self.side = (cells - 1) * upsampling + 1
        self.basis = _bicubic_basis(cells, self.side).to(device)
        hann = torch.hann_window(self.side, periodic=False, device=device)
        self.window = torch.outer(hann, hann) / hann.sum() ** 2

    def __call__(self, scores: Tensor) -> list[Peak]:
        """Find each run's peak in (runs, scales, cells, cells). Scale 0 is the current one."""
        # Heights above the floor are never negative, so the penalty can never reward a change.
        heights = scores - scores.amin(dim=(1, 2, 3), keepdim=True)
        flat = heights.amax(dim=(1, 2, 3)) <= _FLAT * scores.abs().amax(dim=(1, 2, 3))
        fine = self.basis @ (heights * ~flat[:, None, None, None]) @ self.basis.T
        tops = fine.amax(dim=(2, 3))
        tops[:, 1:] *= self.scale_penalty
        scales = tops.argmax(dim=1)

        chosen = fine[torch.arange(len(fine), device=fine.device), scales].flatten(1)
        shares = chosen - chosen.amin(dim=1, keepdim=True)
        shares /= shares.sum(dim=1, keepdim=True).clamp(min=1e-30)
        positions = torch.lerp(shares, self.window.flatten(), self.window_weight).max(dim=1).indices
        prominences = chosen.gather(1, positions[:, None])[:, 0] - chosen.mean(dim=1)
        return self._peaks(*download(map(_exact, (scales, positions, prominences, flat))))

    def _peaks(
        self, scales: Floats, positions: Floats, prominences: Floats, flat: Floats
    ) -> list[Peak]:
        require(
            bool(np.isfinite(prominences).all()),
            "The network's scores are NaN or infinite. Its training diverged, or its weights are "
            "damaged. Lower optimizer.lr, or name another checkpoint.",
        )
        rows, columns = np.divmod(positions, self.side)
        offsets = (np.column_stack([columns, rows]) - (self.side - 1) / 2) / self.upsampling
        offsets[flat > 0] = 0
        return list(map(Peak, map(int, scales), offsets, np.maximum(prominences, 0).tolist()))


def _exact(values: Tensor) -> Tensor:
    """Convert to a dtype that holds floats and large indices alike. MPS has no float64."""
    return (values.cpu() if values.is_mps else values).double()


def _bicubic_basis(cells: int, side: int) -> Tensor:
    """Return the (side, cells) matrix B such that B @ map @ B.T upsamples a map.

    This is Keys' kernel with a = -0.5, as in the original's MATLAB. PyTorch and OpenCV use -0.75,
    which moves the peak of a smooth map.
    """
    neighbours = torch.arange(-1, cells + 1)
    d = (torch.linspace(0, cells - 1, side)[:, None] - neighbours).abs()
    near, far = (1.5 * d - 2.5) * d**2 + 1, -0.5 * (d - 1) * (d - 2) ** 2
    weights = torch.where(d < 1, near, far) * (d < 2)
    return torch.zeros(side, cells).index_add(1, neighbours.clamp(0, cells - 1), weights)
