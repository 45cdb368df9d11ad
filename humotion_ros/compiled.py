"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. NaN and infinity keep their meaning."""
    options = {"contract", "reassoc", "arcp", "nsz"}
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=options, error_model="numpy")(function))
