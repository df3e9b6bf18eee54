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
    def open(self, config: dict[str, Any], job_type: str | None = None) -> Iterator[None]:
        """The W&B run ends with the block, and with its true exit status."""
        # W&B reports its own use to its makers even when offline, unless told before its import.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        options: dict[str, Any] = {**self._identity, "mode": self.mode, "job_type": job_type}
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

    def table(self, name: str, columns: list[str], rows: list[list[Any]]) -> None:
        import wandb

        self._run.log({name: wandb.Table(columns=list(columns), data=rows)}, commit=False)

    def history(self, prefix: str, rows: list[dict[str, float]]) -> None:
        """The curves of an earlier stage, over the "step" of its own that each row has."""
        self._run.define_metric(f"{prefix}/*", step_metric=f"{prefix}/step")
        for row in rows:
            self._run.log({f"{prefix}/{key}": value for key, value in row.items()})
        self._append(f"{prefix}.csv", list(rows[0]), [list(row.values()) for row in rows])

    def picture(self, name: str, image: Image, epoch: int | None = None) -> None:
        import wandb

        suffix, when = ("", {}) if epoch is None else (f"-epoch{epoch:03d}", {"epoch": epoch})
        path = self.files / "pictures" / f"{name}{suffix}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_image(image, ".png"))
        self._run.log({f"pictures/{name}": wandb.Image(image), **when}, commit=False)

    def curves(self, benchmark: str, curves: Curves, epoch: int | None = None) -> None:
        import wandb

        for kind, axis, thresholds, shares in (
            ("success", "overlap threshold", OVERLAP_THRESHOLDS, curves.success),
            ("precision", "centre error threshold (px)", ERROR_THRESHOLDS, curves.precision),
        ):
            points = list(zip(thresholds.round(2).tolist(), shares.tolist(), strict=True))
            header = ["benchmark", "epoch", "curve", "threshold", "share"]
            self._append("curves.csv", header, [[benchmark, epoch, kind, *one] for one in points])
            table = wandb.Table(columns=[axis, kind], data=[list(point) for point in points])
            plot = wandb.plot.line(table, axis, kind, title=f"{benchmark}: {kind}")
            self._run.log({f"{benchmark}/{kind}_curve": plot}, commit=False)

    def _append(self, name: str, header: list[str], rows: list[list[Any]]) -> None:
        self.files.mkdir(exist_ok=True)
        with (self.files / name).open("a", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows if file.tell() else [header, *rows])
