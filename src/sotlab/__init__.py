"""Single-object tracking experiments on PyTorch Lightning and Hydra."""

from typing import TYPE_CHECKING

from sotlab.core.errors import SotlabError
from sotlab.core.frames import read_frame
from sotlab.core.tracker import Estimate, Response, Search, Tracker

if TYPE_CHECKING:
    from sotlab.tasks.assembly import load_tracker

__all__ = ["Estimate", "Response", "Search", "SotlabError", "Tracker", "load_tracker", "read_frame"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line starts without PyTorch.
    if name == "load_tracker":
        from sotlab.tasks.assembly import load_tracker

        return load_tracker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
