"""Compiling a function that Python calls."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    """`function` under Numba, free of the GIL, and cached on disk if any cache can be written."""
    dispatcher = njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # a read-only installation, and no home either
        dispatcher.enable_caching()
    return cast(Function, dispatcher)
