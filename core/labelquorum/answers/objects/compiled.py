"""Numba's decorator, with the project's options and with the function's type kept."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., object])

# `_LeanCache` uses Numba's internals, so any release that it was not tested with keeps Numba's own loader.
LEAN_LOADING = numba.version_info.short == (0, 68)


class _LeanCache(FunctionCache):  # type: ignore[misc]
    """Numba readies its whole compiler before it reads the cache, and imports SciPy to do so.

    Cached machine code needs only the allocator. After a miss, the compiler still readies itself.
    """

    def load_overload(self, sig: object, target_context: object) -> object:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
        return None


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code for later runs."""
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    if LEAN_LOADING:
        compiled._cache = _LeanCache(function)
    return cast(F, compiled)
