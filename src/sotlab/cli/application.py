"""Runs Hydra's own command line."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

import hydra

from sotlab.cli.jobs import run_job


@contextmanager
def _unchecked_help() -> Iterator[None]:
    """Hydra 1.3 describes a flag with an object that is no string, which Python 3.14 refuses."""
    setattr(argparse.ArgumentParser, "_check_help", lambda *_: None)  # noqa: B010
    try:
        yield
    finally:
        delattr(argparse.ArgumentParser, "_check_help")  # The inherited method applies again.


def run_application() -> None:
    with _unchecked_help():
        hydra.main("pkg://sotlab.conf", "config", version_base="1.3")(run_job)()
