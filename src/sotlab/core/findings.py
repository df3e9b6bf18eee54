"""What is wrong with a data set. A run stops at the first defect, but a check continues."""

from collections.abc import Iterator
from contextlib import contextmanager

from sotlab.core.errors import SotlabError


class Findings:
    def __init__(self, keep_going: bool) -> None:
        self.keep_going = keep_going
        self.defects: list[str] = []
        """The problems that stop a run, or spoil it."""
        self.notices: list[str] = []
        """The problems that a run copes with."""

    def defect(self, message: str) -> None:
        if not self.keep_going:
            raise SotlabError(message)
        self.defects.append(message)

    def notice(self, message: str) -> None:
        if self.keep_going:
            self.notices.append(message)

    @contextmanager
    def noting(self) -> Iterator[None]:
        """In a check, record an error that ends the block as a defect."""
        try:
            yield
        except (SotlabError, OSError) as error:
            if not self.keep_going:
                raise
            self.defects.append(str(error))


STRICT = Findings(keep_going=False)
