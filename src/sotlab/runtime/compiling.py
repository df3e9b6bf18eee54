"""Compiling with Numba, for the loops that arrays cannot express."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    def compile_it(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:  # No cache can be written, as in a read-only container.
            return cast(Function, njit(**options)(function))

    return compile_it
