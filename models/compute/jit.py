"""The decorators that compile every kernel with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from models.compute.cache import keep_on_disk

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Sums may be reordered and fused, but NaN and infinity keep their meaning, so that checks still see them.
FAST_MATH = ("reassoc", "contract", "arcp", "nsz")


_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": set(FAST_MATH), "no_cfunc_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compile on first use, and keep the result on disk.

    Kernels release the GIL and run in our own threads: Numba's parallel mode is unsafe beside threads.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        keep_on_disk(compiled)
    return cast(_Function, compiled)


def subroutine(function: _Function) -> _Function:
    """For what only kernels call. It compiles sooner, and from Python it runs as plain Python."""
    return cast(_Function, register_jitable(**_OPTIONS)(function))
