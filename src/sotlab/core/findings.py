"""What is wrong with a data set. A run stops at the first defect; a check goes on."""

from collections.abc import Iterator
from contextlib import contextmanager

from sotlab.core.errors import SotlabError


class Findings:
    def __init__(self, keep_going: bool) -> None:
        self.keep_going = keep_going
        self.defects: list[str] = []
        """These stop a run, or spoil it."""
        self.notices: list[str] = []
        """A run copes with these."""

    def defect(self, message: str) -> None:
        if not self.keep_going:
            raise SotlabError(message)
        self.defects.append(message)

    def notice(self, message: str) -> None:
        if self.keep_going:
            self.notices.append(message)

    @contextmanager
    def noting(self) -> Iterator[None]:
        """In a check, an error ends the block and becomes a defect."""
        try:
            yield
        except (SotlabError, OSError) as error:
            if not self.keep_going:
                raise
            self.defects.append(str(error))


STRICT = Findings(keep_going=False)
