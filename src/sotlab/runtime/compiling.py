"""Compiling with Numba, for the loops that arrays cannot express."""

from collections.abc import Callable
from typing import Any, cast

from numba import njit


def compiled[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    def compile_it(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:  # No cache can be written, as in a read-only container.
            return cast(Function, njit(**options)(function))

    return compile_it
