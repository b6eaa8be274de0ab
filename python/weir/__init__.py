"""StreamIt programs as fast functions on NumPy arrays.

    f = weir.compile("low_pass.str", cutoff=0.1)
    y = f(x)
"""

from ._compile import CompileError, Options, compile
from ._stream import Error, Item, RunError, Stream

__all__ = ["CompileError", "Error", "Item", "Options", "RunError", "Stream", "compile"]
