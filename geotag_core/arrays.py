"""Array types, and the decorator for loops that numpy cannot vectorise."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Compile on first use, and keep the machine code for later processes.

    numba notices edits to the function's own file only. After changing a constant or a compiled
    function that another file uses, delete the `__pycache__` folders.
    """
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
