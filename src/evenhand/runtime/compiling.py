"""Loops that run as machine code: compiled once for a machine, and free of the GIL."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from numba import njit

Loop = TypeVar("Loop", bound=Callable[..., Any])


def compiled(loop: Loop, fastmath: bool = False) -> Loop:
    jit = partial(njit, nogil=True, fastmath=fastmath, error_model="numpy")
    try:
        return cast(Loop, jit(cache=True)(loop))
    except RuntimeError:  # numba has no folder that it may write to, so each process compiles
        return cast(Loop, jit()(loop))


def vectorised(loop: Loop) -> Loop:
    """Compiled, and free to reorder its sums. It must meet no NaN or infinity."""
    return compiled(loop, fastmath=True)
