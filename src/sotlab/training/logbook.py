"""A run's log: one W&B run, with the same content beside it as CSV and PNG files."""

import csv
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from sotlab.core.errors import SotlabError
from sotlab.core.frames import Image, encode_image
from sotlab.core.settings import checked
from sotlab.evaluation.scores import ERROR_THRESHOLDS, OVERLAP_THRESHOLDS, Curves


class Logbook:
    @checked
    def __init__(
        self,
        folder: Path,
        mode: Literal["offline", "online", "disabled"] | None = None,
        project: str = "sotlab",
        entity: str | None = None,
        group: str | None = None,
        name: str | None = None,
    ) -> None:
        started_by_agent = "WANDB_SWEEP_ID" in os.environ
        self.mode = mode or os.environ.get(
            "WANDB_MODE", "online" if started_by_agent else "offline"
        )
        self.folder = folder
        self.files = folder / "logs"
        self._identity = {"project": project, "entity": entity, "group": group, "name": name}
        self.loggers: list[Logger] = []

    @contextmanager
    def open(self, config: dict[str, Any]) -> Iterator[None]:
        """The W&B run ends with the block, and with its true exit status."""
        # W&B reports its own use to its makers even when offline, unless told before its import.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        options: dict[str, Any] = {**self._identity, "mode": self.mode}
        try:
            self._run = wandb.init(
                dir=self.folder,
                config=config,
                settings=wandb.Settings(quiet=True, silent=self.mode != "online", console="off"),
                **options,
            )
        except wandb.Error as error:
            raise SotlabError(
                f"W&B did not start: {error} Fix that, or log with wandb.mode=offline."
            ) from error
        self.loggers = [
            CSVLogger(self.files, name="", version=""),
            WandbLogger(experiment=self._run, save_dir=self.folder),
        ]
        exit_code = 1
        try:
            yield
            exit_code = 0
        finally:
            self._run.finish(exit_code=exit_code)

    def summarise(self, prefix: str, scores: Mapping[str, float]) -> None:
        """Final values, which become columns of W&B's table of runs."""
        self._run.summary.update({f"{prefix}/{key}": value for key, value in scores.items()})

    def picture(self, name: str, image: Image, epoch: int) -> None:
        import wandb

        path = self.files / "pictures" / f"{name}-epoch{epoch:03d}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_image(image, ".png"))
        self._run.log({f"pictures/{name}": wandb.Image(image), "epoch": epoch}, commit=False)

    def curves(self, benchmark: str, curves: Curves, epoch: int | None = None) -> None:
        import wandb

        for kind, axis, thresholds, shares in (
            ("success", "overlap threshold", OVERLAP_THRESHOLDS, curves.success),
            ("precision", "centre error threshold (px)", ERROR_THRESHOLDS, curves.precision),
        ):
            points = list(zip(thresholds.round(2).tolist(), shares.tolist(), strict=True))
            self._append_curve([[benchmark, epoch, kind, *point] for point in points])
            table = wandb.Table(columns=[axis, kind], data=[list(point) for point in points])
            plot = wandb.plot.line(table, axis, kind, title=f"{benchmark}: {kind}")
            self._run.log({f"{benchmark}/{kind}_curve": plot}, commit=False)

    def _append_curve(self, rows: list[list[object]]) -> None:
        self.files.mkdir(exist_ok=True)
        with (self.files / "curves.csv").open("a", newline="", encoding="utf-8") as file:
            header = [] if file.tell() else [["benchmark", "epoch", "curve", "threshold", "share"]]
            csv.writer(file).writerows([*header, *rows])
