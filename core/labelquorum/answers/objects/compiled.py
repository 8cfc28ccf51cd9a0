"""Numba's decorator, with the project's options and with the function's type kept."""

from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code for later runs."""
    return cast(F, njit(cache=True, nogil=True, error_model="numpy")(function))
