"""What a folder's page has covered so far, so that a later command never draws it with less."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from pydantic import ValidationError
from pydantic.dataclasses import dataclass

from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.files import read_json, write_json
from sotlab.core.run_files import RecordFile
from sotlab.evaluation.protocols import Protocol
from sotlab.runs.folder import first_result, refuse_used_folder

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Scope:
    paper: str
    targets: tuple[str, ...] = ()
    filmed: tuple[str, ...] = ()
    """The targets that have their frames."""
    protocols: tuple[Protocol, ...] = ()
    published: tuple[str, ...] = ()

    def with_earlier(self, folder: Path) -> Self:
        """Add what the folder has covered, if it holds this paper."""
        path = folder / RecordFile.PAPER
        stored = read_json(path, FORMAT_VERSION) if path.exists() else {}
        if stored.get("paper") != self.paper or not first_result(folder):
            refuse_used_folder(folder)
            return self
        try:
            earlier = Scope(**stored)
        except ValidationError as error:
            raise SotlabError(f"{path} is damaged. Restore it.") from error
        lost = {*earlier.targets} - {*self.targets} | {*earlier.filmed} - {*self.filmed}
        require(
            not lost,
            f"The page in {folder} would lose {listing(sorted(lost))}. Give the earlier "
            "benchmark.root and benchmark.targets, or choose another output_dir.",
        )
        for place in earlier.published:
            require(
                Path(place).is_dir(),
                f"The page in {folder} shows the results in {place}, which is gone. Restore it, "
                f"or take it out of {path}.",
            )
        return replace(
            self,
            protocols=tuple(dict.fromkeys(earlier.protocols + self.protocols)),
            published=tuple(dict.fromkeys(earlier.published + self.published)),
        )

    def write(self, folder: Path) -> None:
        write_json(folder / RecordFile.PAPER, {"format_version": FORMAT_VERSION, **asdict(self)})
