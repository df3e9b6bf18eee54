"""A run's log: one W&B run, with the same content beside it as CSV and PNG files."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sotlab.core.files import write_bytes
from sotlab.core.frames import Image, encode_image
from sotlab.core.run_files import LOGS, WorkFile
from sotlab.evaluation.scores import ERROR_THRESHOLDS, OVERLAP_THRESHOLDS, Curves
from sotlab.training.csv_log import CsvFile
from sotlab.training.wandb_run import WandbRun, import_wandb, mode_of, short_name

STEP, EPOCH = "trainer/global_step", "epoch"
CURVE_AXES = {"success": "overlap threshold", "precision": "centre error threshold (px)"}


class RunLogger:
    def __init__(self, folder: Path, mode: str | None = None, **options: Any) -> None:
        """`options` are W&B's project, entity, group, name, tags and notes."""
        self.folder, self.mode = folder, mode_of(mode)
        names = {key: short_name(options[key]) for key in ("group", "name") if options.get(key)}
        self._options = options | names
        self.metrics_file = CsvFile(folder / WorkFile.METRICS_LOG)
        self._curves = CsvFile(folder / WorkFile.CURVES_LOG)
        self.by_epoch: set[str] = set()
        """The prefixes of the keys that are charted over epochs, and not over training steps."""
        self.keys: set[str] = set()
        """All that has been logged."""
        self.is_open = False
        """Only the first rank opens its log."""

    @contextmanager
    def open(
        self,
        config: dict[str, Any],
        job_type: str,
        run_id: str | None = None,
        resumes: bool = False,
    ) -> Iterator[None]:
        """Start or resume the W&B run, which ends with the block and its true exit status."""
        # A later sync of a first attempt replaces what arrived of it. A resumption's would add.
        own = {"job_type": job_type, "id": run_id, "resume": "allow" if resumes else None}
        self.wandb = WandbRun(self.folder, self.mode, config, self._options | own)
        self.is_open = True
        try:
            yield
        except BaseException:
            with suppress(Exception):  # What ended the run may have ended W&B's process too.
                self.wandb.finish(exit_code=1)
            raise
        self.wandb.finish(exit_code=0)

    def rewind(self, steps: int, epochs: Collection[int]) -> None:
        """Drop from the files what an interrupted run logged beyond the work that it saved."""
        self.metrics_file.keep(lambda row: int(row["step"]) < steps)
        self._curves.keep(lambda row: bool(row["epoch"]) and int(row["epoch"]) in epochs)

    def backfill_epoch(self, epoch: int, step: int, values: dict[str, float]) -> None:
        """Log an epoch's values, unless the interrupted run had."""
        rows = self.metrics_file.rows()
        if not any(row.get("epoch") == str(epoch) and row.get("val/success_auc") for row in rows):
            self.metrics_file.append([{"step": step, **values, EPOCH: epoch}])
            self.send({**values, EPOCH: epoch}, step)

    def replay(self) -> None:
        """Send W&B the rows of a CSV log that was copied from another run."""
        for row in self.metrics_file.rows():
            values = {key: float(one) for key, one in row.items() if one and key != "step"}
            self.send(values, int(row["step"]))

    def summarise(self, prefix: str, scores: Mapping[str, object]) -> None:
        """Log final values, which become columns of W&B's table of runs."""
        named = {f"{prefix}/{key}".lstrip("/"): value for key, value in scores.items()}
        self.wandb.run.summary.update(named)

    def table(self, name: str, columns: list[str], rows: list[list[Any]]) -> None:
        self._log({name: self._table(name, columns, rows)})

    def history(self, prefix: str, rows: list[dict[str, float]]) -> None:
        """Log the curves of an earlier stage, over each row's own "step"."""
        self.wandb.run.define_metric(f"{prefix}/*", step_metric=f"{prefix}/step")
        for row in rows:
            self.wandb.run.log({f"{prefix}/{key}": value for key, value in row.items()})
        CsvFile(self.folder / LOGS / f"{prefix}.csv").write(rows)

    def picture(self, name: str, image: Image, epoch: int | None = None) -> None:
        suffix, when = ("", {}) if epoch is None else (f"-epoch{epoch:03d}", {EPOCH: epoch})
        write_bytes(
            self.folder / WorkFile.PICTURES / f"{name}{suffix}.png", encode_image(image, ".png")
        )
        self._log({f"pictures/{name}": import_wandb().Image(image), **when})

    def videos(self, name: str, captions: Mapping[Path, str]) -> None:
        """Log MP4 files, of which W&B takes copies."""
        video = import_wandb().Video
        self._log({name: [video(str(file), text, format="mp4") for file, text in captions.items()]})

    def curves(self, benchmark: str, curves: Curves, epoch: int | None = None) -> None:
        for kind, points in _points(curves).items():
            curve = {"benchmark": benchmark, "epoch": epoch, "curve": kind}
            self._curves.append([{**curve, "threshold": at, "share": one} for at, one in points])
        self.plot_curves(benchmark, curves)

    def plot_curves(self, prefix: str, curves: Curves) -> None:
        for kind, points in _points(curves).items():
            name, axis = f"{prefix}/{kind}_curve", CURVE_AXES[kind]
            table = self._table(f"{name}_table", [axis, kind], points)
            self._log(
                {name: import_wandb().plot.line(table, axis, kind, title=f"{prefix}: {kind}")}
            )

    def send(self, values: Mapping[str, float], step: int) -> None:
        """Log a row to W&B as Lightning does."""
        self.chart(values)
        self.wandb.run.log({**values, STEP: step})

    def chart(self, keys: Iterable[str]) -> None:
        """Give new keys their x-axis. W&B's own counts the calls to `log`."""
        for key in sorted(set(keys) - self.keys - {STEP, EPOCH}):
            axis = EPOCH if key.partition("/")[0] in self.by_epoch else STEP
            self.wandb.run.define_metric(key, step_metric=axis)
            self.keys.add(key)

    def _log(self, media: dict[str, Any]) -> None:
        """Add to the next row, so that media take no rows of their own."""
        self.keys.update(media)
        self.wandb.run.log(media, commit=False)

    def _table(self, name: str, columns: list[str], rows: list[list[Any]]) -> Any:
        """Make a table that is a file of the run.

        Left to itself, W&B also makes an artifact of it. That asks the server at once, and is
        staged under the home folder.
        """
        table, run = (
            import_wandb().Table(list(columns), rows, allow_mixed_types=True),
            self.wandb.run,
        )
        if not run.disabled:
            table.bind_to_run(run, name, run.step)
        return table


def _points(curves: Curves) -> dict[str, list[list[float]]]:
    return {
        kind: [[round(float(at), 2), float(one)] for at, one in zip(places, shares, strict=True)]
        for kind, places, shares in (
            ("success", OVERLAP_THRESHOLDS, curves.success),
            ("precision", ERROR_THRESHOLDS, curves.precision),
        )
    }
