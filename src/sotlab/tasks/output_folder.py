"""An output folder takes one run or one sweep, so that no result is ever overwritten."""

from pathlib import Path

from sotlab.core.errors import SotlabError

_OUTPUTS = (
    "run.json",
    "multirun.yaml",
    "sweep.json",
    "config.yaml",
    "metrics.json",
    "boxes",
    "checkpoints",
    "logs/metrics.csv",
    "logs/curves.csv",
    "benchmark.npz",
    "details",
    "got10k",
    "submission.zip",
    "report.html",
    "report",
    "vae.json",
    "vaes",
    "findings.txt",
    "contact_sheet.png",
)


def refuse_used_folder(folder: Path) -> None:
    for name in _OUTPUTS:
        if (folder / name).exists():
            raise _taken(folder / name)


def claim(folder: Path) -> Path:
    """Create the empty run.json. Of two runs that race for one folder, only one succeeds."""
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / "run.json"
    try:
        record.touch(exist_ok=False)
    except FileExistsError as error:
        raise _taken(record) from error
    return record


def _taken(path: Path) -> SotlabError:
    return SotlabError(f"{path} exists already, and is not overwritten. Choose another output_dir.")
