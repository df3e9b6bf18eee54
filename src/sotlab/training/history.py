"""epochs.json: what each epoch came to. With last.ckpt, it is all that a run needs to resume."""

from pathlib import Path

from sotlab.core.errors import require
from sotlab.core.files import read_json, write_json
from sotlab.core.ranks import Ranks
from sotlab.core.run_files import WorkFile

FORMAT_VERSION = 1

Values = dict[str, float]
Epoch = dict[str, Values]
"""What was logged under "train", and the scores under "val" and "benchmark"."""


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
        """Return the epoch with the best held-out score after any warm-up. The later tie wins."""
        epochs = [epoch for epoch in reversed(self.scored()) if epoch >= warmup_epochs]
        return max(epochs, key=lambda at: self.epochs[at]["val"]["success_auc"], default=None)

    def _read(self, trained: int) -> list[Epoch]:
        stored = read_json(self._path, FORMAT_VERSION)["epochs"] if self._path.exists() else []
        require(
            trained <= len(stored) <= trained + 1,
            f"{self._path} is missing, or not that of last.ckpt, so the best epoch is unknown. "
            "Restore it, or choose another output_dir.",
        )
        return list(stored[:trained])
