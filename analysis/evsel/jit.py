"""The one way in which evsel calls Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without importing the compiler, which costs each process half a second.

    Numba has no public switch for this; `tests/test_jit.py` notices if it stops working.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and release the GIL while it runs."""
    return _compiled(function)


def inner_kernel(function: Function) -> Function:
    """A kernel that makes no array and counts no references, which would cost more than a short loop."""
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _QuickCache(function)
    # Kernels take only arrays and numbers, so the Numba extensions of other packages need not be imported.
    dispatcher._compilation_chain_init_hook = lambda: None
    return cast(Function, dispatcher)
