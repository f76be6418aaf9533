"""How the search's inner loop is compiled."""

import zlib
from functools import cache
from pathlib import Path
from typing import cast

from numba import njit

from hybrid_vrp.compiling import Function, compiled

# Compiled code allocates nothing, so it can do without Numba's reference counting (`_nrt`), which
# would otherwise count every array of a named tuple on every call.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# The files in this folder that compiled code is made from. In a subfolder, all count.
_SOURCES = ("costs", "instance", "arcs", "state", "ruin", "recreate", "reconnect", "loop")


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Like `inner`, for a function so hot that passing its arguments would show."""
    return cast(Function, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # Numba's cache notices edits to the function's own file only, not to those of its callees.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):08x}"
    return compiled(function, **_OPTIONS)


@cache
def _checksum(folder: Path) -> int:
    here = Path(__file__)
    files = [path for path in folder.glob("*.py") if folder != here.parent or path.stem in _SOURCES]
    return zlib.crc32(b"".join(path.read_bytes() for path in (here, *sorted(files))))
