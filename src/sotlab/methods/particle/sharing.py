"""Lets particles in nearly the same place share a score, so that few need one of their own."""

from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats, centres
from sotlab.methods.particle.samples import Indices

# A cell is this share of the target's sides: about three pixels of a patch.
_CELL = 0.12
_CELLS_OF_A_SHORTLIST = 12


class Cells(NamedTuple):
    """Boxes, grouped by the cell of a grid that their centres lie in."""

    delegates: Indices
    """For each cell, its box of the most usual size."""
    cell: Indices
    """For each box, its cell."""
    rank: Indices
    """For each box, the number of boxes before it in its cell."""

    @classmethod
    def of(cls, boxes: Floats) -> "Cells":
        usual = np.median(boxes[:, 2:], axis=0)
        columns, rows = np.floor(centres(boxes) / (_CELL * usual)).T
        _, cell = np.unique(columns + 1j * rows, return_inverse=True)
        by_size = np.lexsort([np.abs(np.log(boxes[:, 2:] / usual)).sum(axis=1), cell])
        firsts = np.searchsorted(cell[by_size], np.arange(cell.max() + 1))
        rank = np.empty(len(boxes), np.intp)
        rank[np.argsort(cell, kind="stable")] = np.arange(len(boxes)) - np.sort(firsts[cell])
        return cls(by_size[firsts], cell, rank)

    def best(self, scores: Floats, count: int) -> Indices:
        """Choose `count` boxes by their delegates' scores, but not all from a few full cells."""
        is_surplus = self.rank >= max(count // _CELLS_OF_A_SHORTLIST, 1)
        return np.sort(np.lexsort([-scores[self.cell], is_surplus])[:count])
