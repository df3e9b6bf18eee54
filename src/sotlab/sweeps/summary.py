"""What a sweep leaves in its own folder when it ends, and logs as one more run in its W&B group."""

import csv
import shutil
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from sotlab.core.frames import read_frame
from sotlab.core.run_files import FIGURES, SWEEP_LOCKS, TABLES, ResultFile
from sotlab.report.contents import Contents
from sotlab.runs.reading import find_runs, is_finished
from sotlab.runs.spec import RunSpec
from sotlab.sweeps.comparison import compare_runs, present

_TABLE_KINDS = ("arms", "effects", "interactions", "causes")


def write_summary(sweep: RunSpec) -> None:
    """Summarise every finished job in the folder, in place of any earlier summary."""
    folder = sweep.folder
    if not any(map(is_finished, find_runs(folder))):
        return
    with FileLock(folder / SWEEP_LOCKS / "summary"):
        contents = compare_runs([folder], sweep)
        earlier = _tables(sweep)
        shutil.rmtree(folder / ResultFile.REPORT, ignore_errors=True)
        present(sweep, contents)
        if _tables(sweep) != earlier:
            log_summary(sweep, contents)


def log_summary(sweep: RunSpec, contents: Contents) -> None:
    """Log the verdicts. Without any, the table would only repeat W&B's own table of runs."""
    if not any(one.summary.is_tested for one in contents.effects):
        return
    wandb, name = sweep.config["wandb"], sweep.folder.name
    names = {"group": wandb["group"] or name, "name": f"{wandb['name'] or name}/answer"}
    logger = replace(sweep, config={"wandb": wandb | names}).make_logger()
    with logger.open({"overrides": sweep.overrides}, job_type="answer"):
        for path in _table_files(sweep):
            with path.open(newline="", encoding="utf-8") as file:
                header, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
            cells = [[None if cell == "" else cell for cell in row] for row in rows]
            logger.table(f"answer/{path.stem}", header, cells)
        for path in sorted(sweep.folder.glob(f"{FIGURES}/*-arms-*.png")):
            logger.picture(path.stem, read_frame(path))


def _tables(sweep: RunSpec) -> list[bytes]:
    return [file.read_bytes() for file in _table_files(sweep)]


def _table_files(sweep: RunSpec) -> list[Path]:
    return sorted(
        file for kind in _TABLE_KINDS for file in sweep.folder.glob(f"{TABLES}/*-{kind}.csv")
    )
