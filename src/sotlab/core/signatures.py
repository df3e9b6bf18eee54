"""The signatures of users' classes and functions."""

import inspect
import sys
from collections.abc import Callable
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Return it even if an annotation names a type that is imported only for type checkers."""
    if sys.version_info < (3, 14):  # See ruff's target-version in pyproject.toml.
        return inspect.signature(function)
    from annotationlib import Format

    return inspect.signature(function, annotation_format=Format.FORWARDREF)
