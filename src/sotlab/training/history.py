"""epochs.json: what each epoch came to. With last.ckpt, it is all that a run needs to resume."""

from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from sotlab.core.errors import require
from sotlab.core.files import read_json, write_json
from sotlab.core.ranks import Ranks
from sotlab.core.run_files import WorkFile
from sotlab.evaluation.statistics import PerTarget

FORMAT_VERSION = 1

Values = dict[str, float]
Epoch = dict[str, Values]
"""The log under "train", scores under "val" and "benchmark", and AUCs under "val_targets"."""


class History:
    """Each epoch's values. Every rank has them, and the first one stores them."""

    def __init__(self, folder: Path, ranks: Ranks, trained: int) -> None:
        """`trained` is the number of epochs in last.ckpt."""
        self._path, self._ranks = folder / WorkFile.HISTORY, ranks
        self.epochs: list[Epoch] = (
            ranks.run_on_rank_zero(lambda: self._read(trained)) if trained else []
        )

    def note(self, epoch: int, values: Epoch) -> None:
        if epoch == len(self.epochs):
            self.epochs.append({})
        self.epochs[epoch] |= values
        if self._ranks.is_first:
            write_json(self._path, {"format_version": FORMAT_VERSION, "epochs": self.epochs})

    def scored(self) -> list[int]:
        return [epoch for epoch, values in enumerate(self.epochs) if "val" in values]

    def best(self, warmup_epochs: int) -> int | None:
        """Return the latest epoch after any warm-up that no earlier one clearly beats.

        A few held-out videos would otherwise often prefer an early epoch by chance.
        """
        epochs = [epoch for epoch in self.scored() if epoch >= warmup_epochs]
        leaders = accumulate(epochs, partial(max, key=lambda at: self._held_out(at).mean()))
        latest_first = reversed(list(zip(epochs, leaders, strict=True)))
        return next((at for at, top in latest_first if not self._beats(top, at)), None)

    def _beats(self, first: int, second: int) -> bool:
        """Compare two epochs, paired by video. Too few videos for an interval go by the mean."""
        lead = self._held_out(first).minus(self._held_out(second))
        return (lead.interval() or [lead.mean()])[0] > 0

    def _held_out(self, epoch: int) -> PerTarget:
        scores = np.array(list(self.epochs[epoch]["val_targets"].values()))
        return PerTarget(scores, np.ones(len(scores)))

    def _read(self, trained: int) -> list[Epoch]:
        stored = read_json(self._path, FORMAT_VERSION)["epochs"] if self._path.exists() else []
        require(
            trained <= len(stored) <= trained + 1,
            f"{self._path} is missing, or not that of last.ckpt, so the best epoch is unknown. "
            "Restore it, or choose another output_dir.",
        )
        return list(stored[:trained])
