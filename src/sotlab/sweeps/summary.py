"""What a sweep leaves in its own folder when it ends, and logs as one more run in its W&B group."""

import csv
import secrets
import shlex
import shutil
from collections.abc import Collection
from pathlib import Path

from filelock import FileLock

from sotlab.core.errors import SotlabError
from sotlab.core.files import write_text
from sotlab.core.frames import read_frame
from sotlab.core.progress import console
from sotlab.core.run_files import (
    ANSWER_ID,
    DASHBOARD_LINKS,
    FIGURES,
    SWEEP_LOCKS,
    TABLES,
    ResultFile,
)
from sotlab.report.contents import Contents
from sotlab.runs.reading import find_runs, is_finished
from sotlab.runs.result_log import log_artifacts
from sotlab.runs.spec import RunSpec
from sotlab.sweeps.comparison import compare_runs, present
from sotlab.training.wandb_run import import_wandb, mode_of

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
        is_changed = _tables(sweep) != earlier
        keys = log_summary(sweep, contents) if is_changed else ()
        show_dashboard(sweep, keys, is_changed)


def log_summary(sweep: RunSpec, contents: Contents) -> Collection[str]:
    """Log the verdicts, and return the keys. A table without any would repeat W&B's own."""
    if not any(one.summary.is_tested for one in contents.effects):
        return ()
    name = sweep.config["wandb"]["name"] or sweep.folder.name
    logger = sweep.make_logger(group=_group(sweep), name=f"{name}/answer")
    # A sweep that grows keeps one such run, so that old verdicts do not stand beside new ones.
    if not (resumes := (id_file := sweep.folder / ANSWER_ID).exists()):
        write_text(id_file, secrets.token_hex(6))
    config = {"overrides": sweep.overrides, "wandb": sweep.config["wandb"]}
    with logger.open(config, "answer", id_file.read_text(), resumes):
        for path in _table_files(sweep):
            with path.open(newline="", encoding="utf-8") as file:
                header, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
            cells = [[None if cell == "" else cell for cell in row] for row in rows]
            logger.table(f"answer/{path.stem}", header, cells)
        for path in sorted(sweep.folder.glob(f"{FIGURES}/*-arms-*.png")):
            logger.picture(path.stem, read_frame(path))
        log_artifacts(sweep, logger)
    return logger.keys


def show_dashboard(sweep: RunSpec, keys: Collection[str] = (), is_changed: bool = False) -> None:
    """Print an online sweep's links. The views are saved anew only if the results have changed."""
    if mode_of(sweep.config["wandb"]["mode"]) != "online":
        return
    import_wandb()
    from sotlab.sweeps.dashboard import save_dashboard  # An offline sweep does not wait for it.

    path, group = sweep.folder / DASHBOARD_LINKS, _group(sweep)
    try:
        if is_changed or not path.exists():
            links = save_dashboard(sweep.config["wandb"], group, keys=keys)
            write_text(path, "".join(f"{link}\n" for link in links))
        console.print(path.read_text(encoding="utf-8"), end="")
    except SotlabError as error:
        place = {key: sweep.config["wandb"][key] for key in ("entity", "project")} | {
            "group": group
        }
        settings = shlex.join(f"wandb.{key}={value}" for key, value in place.items() if value)
        console.print(f"{error} Once the runs are synced: sotlab task=dashboard {settings}")


def _group(sweep: RunSpec) -> str:
    return sweep.wandb_group or sweep.folder.name


def _tables(sweep: RunSpec) -> list[bytes]:
    return [file.read_bytes() for file in _table_files(sweep)]


def _table_files(sweep: RunSpec) -> list[Path]:
    return sorted(
        file for kind in _TABLE_KINDS for file in sweep.folder.glob(f"{TABLES}/*-{kind}.csv")
    )
