"""A run's log: one W&B run, with the same content beside it as CSV and PNG files."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import Logger, WandbLogger
from lightning.pytorch.loggers.logger import DummyLogger

from sotlab.core.errors import SotlabError
from sotlab.core.files import write_bytes
from sotlab.core.frames import Image, encode_image
from sotlab.core.run_files import LOGS, WorkFile
from sotlab.evaluation.scores import ERROR_THRESHOLDS, OVERLAP_THRESHOLDS, Curves
from sotlab.training.csv_log import CsvFile, CsvLogger


class RunLogger:
    def __init__(self, folder: Path, mode: str | None = None, **names: str | None) -> None:
        """`names` are W&B's project, entity, group and name."""
        started_by_agent = "WANDB_SWEEP_ID" in os.environ
        self.mode = mode or os.environ.get(
            "WANDB_MODE", "online" if started_by_agent else "offline"
        )
        self.folder, self._identity = folder, names
        self._metrics = CsvFile(folder / WorkFile.METRICS_LOG)
        self._curves = CsvFile(folder / WorkFile.CURVES_LOG)
        self.loggers: list[Logger] = [DummyLogger()]
        """They are real ones once it is open, which it is on the first rank only."""

    @contextmanager
    def open(
        self, config: dict[str, Any], job_type: str | None = None, run_id: str | None = None
    ) -> Iterator[None]:
        """Start or resume the W&B run, which ends with the block and its true exit status."""
        # W&B reports its own use to its makers even when offline, unless told before its import.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        options: dict[str, Any] = {**self._identity, "mode": self.mode, "job_type": job_type}
        options |= {"id": run_id, "resume": "allow"} if run_id else {}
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
            CsvLogger(self._metrics),
            WandbLogger(experiment=self._run, save_dir=self.folder),
        ]
        try:
            yield
        except BaseException:
            with suppress(Exception):  # What ended the run may have ended W&B's process too.
                self._run.finish(exit_code=1)
            raise
        self._run.finish(exit_code=0)

    def rewind(self, steps: int, epochs: Collection[int]) -> None:
        """Drop from the files what an interrupted run logged beyond the work that it saved."""
        self._metrics.keep(lambda row: int(row["step"]) < steps)
        self._curves.keep(lambda row: bool(row["epoch"]) and int(row["epoch"]) in epochs)

    def backfill_epoch(self, epoch: int, step: int, values: dict[str, float]) -> None:
        """Log an epoch's values, unless the interrupted run had."""
        rows = self._metrics.rows()
        if not any(row.get("epoch") == str(epoch) and row.get("val/success_auc") for row in rows):
            for logger in self.loggers:
                logger.log_metrics({**values, "epoch": epoch}, step)

    def summarise(self, prefix: str, scores: Mapping[str, float]) -> None:
        """Log final values, which become columns of W&B's table of runs."""
        self._run.summary.update({f"{prefix}/{key}": value for key, value in scores.items()})

    def table(self, name: str, columns: list[str], rows: list[list[Any]]) -> None:
        import wandb

        self._run.log({name: wandb.Table(columns=list(columns), data=rows)}, commit=False)

    def history(self, prefix: str, rows: list[dict[str, float]]) -> None:
        """Log the curves of an earlier stage, over each row's own "step"."""
        self._run.define_metric(f"{prefix}/*", step_metric=f"{prefix}/step")
        for row in rows:
            self._run.log({f"{prefix}/{key}": value for key, value in row.items()})
        CsvFile(self.folder / LOGS / f"{prefix}.csv").write(rows)

    def picture(self, name: str, image: Image, epoch: int | None = None) -> None:
        import wandb

        suffix, when = ("", {}) if epoch is None else (f"-epoch{epoch:03d}", {"epoch": epoch})
        write_bytes(
            self.folder / WorkFile.PICTURES / f"{name}{suffix}.png", encode_image(image, ".png")
        )
        self._run.log({f"pictures/{name}": wandb.Image(image), **when}, commit=False)

    def curves(self, benchmark: str, curves: Curves, epoch: int | None = None) -> None:
        import wandb

        for kind, axis, thresholds, shares in (
            ("success", "overlap threshold", OVERLAP_THRESHOLDS, curves.success),
            ("precision", "centre error threshold (px)", ERROR_THRESHOLDS, curves.precision),
        ):
            points = list(zip(thresholds.round(2).tolist(), shares.tolist(), strict=True))
            curve = {"benchmark": benchmark, "epoch": epoch, "curve": kind}
            self._curves.append([{**curve, "threshold": at, "share": one} for at, one in points])
            table = wandb.Table(columns=[axis, kind], data=[list(point) for point in points])
            plot = wandb.plot.line(table, axis, kind, title=f"{benchmark}: {kind}")
            self._run.log({f"{benchmark}/{kind}_curve": plot}, commit=False)
