"""The tables of benchmarks' targets: their names, frames and attributes."""

import csv
from functools import cache
from importlib import resources
from itertools import dropwhile
from pathlib import Path

from pydantic import BaseModel, NonNegativeInt, PositiveInt, ValidationError

from sotlab.core.cells import cells_of
from sotlab.core.errors import SotlabError, require
from sotlab.core.files import exists, read_text

_SHIPPED = Path(str(resources.files(__package__))) / "tables"


class TargetRow(BaseModel):
    target: str
    video: str = ""
    """The name of its frames' folder, if that is not its own."""
    first_image: NonNegativeInt | None = None
    """The number of its first image, if it starts within the video."""
    frames: PositiveInt | None = None
    attributes: str = ""


def target_table(table: str) -> dict[str, TargetRow]:
    """Read a shipped table or a user's CSV file, by the targets' lower-case names."""
    path = Path(table).expanduser() if table.lower().endswith(".csv") else _SHIPPED / f"{table}.csv"
    require(
        exists(path) and path.is_file(),
        f"benchmark.table={table} does not exist. Name a CSV file of targets.",
    )
    lines = [cells_of(line) for line in read_text(path).splitlines() if line.strip()]
    lines = list(dropwhile(lambda cells: "target" not in map(str.lower, cells), lines))
    require(
        len(lines) > 1,
        f"{path} is not a table of targets. Give it a row for each, under a header with target "
        f"and any of {', '.join([*TargetRow.model_fields][1:])}.",
    )
    header, rows = [name.lower() for name in lines[0]], {}
    for cells in filter(any, lines[1:]):
        try:
            row = TargetRow.model_validate({k: v for k, v in zip(header, cells, strict=False) if v})
        except ValidationError as error:
            column = error.errors()[0]["loc"][0]
            raise SotlabError(f"{path}: the row {cells} has no valid {column}. Mend it.") from error
        rows[row.target.lower()] = row
    return rows


@cache
def shipped_table(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(read_text(_SHIPPED / f"{name}.csv").splitlines()))
