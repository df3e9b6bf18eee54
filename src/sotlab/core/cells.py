"""Splits a line of a user's table into its cells."""

import csv
import re


def separator_of(line: str) -> str:
    return next((one for one in ";\t," if one in line), " ")


def cells_of(line: str) -> list[str]:
    separator = separator_of(line)
    line = line.strip(" #%") if separator == " " else line
    cells = next(
        csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    )
    return [cell.strip() for cell in cells]


def numeric_cells(line: str) -> list[str]:
    """Split a row of numbers, which may be very long. Beside semicolons or tabs, 1,5 is 1.5."""
    line = line.replace('"', "").strip().rstrip(",; \t")
    if (separator := separator_of(line)) in ";\t":
        line = line.replace(",", ".").replace(separator, ",")
    return re.split(r"\s*,\s*|\s+", line) if line else []
