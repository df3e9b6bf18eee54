"""CSV files that grow by rows and columns, and can be resumed after a kill."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sotlab.core.files import naming, write_text

Row = Mapping[str, Any]


class CsvFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._columns: list[str] = []

    def rows(self) -> list[Row]:
        """Read the rows, without a last line that a full disk has cut off."""
        text = self.path.read_text(encoding="utf-8") if self.path.exists() else ""
        return list(csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1])))

    def write(self, rows: Sequence[Row]) -> None:
        self._columns = list(dict.fromkeys(key for row in rows for key in row))
        write_text(self.path, self._text([{key: key for key in self._columns}, *rows]))

    def append(self, rows: Sequence[Row]) -> None:
        if not all(row.keys() <= set(self._columns) for row in rows):
            self.write([*self.rows(), *rows])
            return
        with naming(self.path), self.path.open("a", encoding="utf-8") as file:
            file.write(self._text(rows))

    def keep(self, wanted: Callable[[Row], bool]) -> None:
        if rows := list(filter(wanted, self.rows())):
            self.write(rows)
        else:
            self.path.unlink(missing_ok=True)

    def _text(self, rows: Sequence[Row]) -> str:
        text = io.StringIO()
        csv.DictWriter(text, self._columns, lineterminator="\n").writerows(rows)
        return text.getvalue()
