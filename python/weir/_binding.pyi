"""The C extension. A result of `str | None` is the program's run-time error."""

from typing import Any, Callable

from numpy.typing import ArrayLike, DTypeLike, NDArray

def load(path: bytes, /) -> tuple[object, str, str]:
    """The library, its description in JSON, and the instruction sets that it needs and this CPU lacks."""

class Core:
    def __call__(self, x: ArrayLike, /, out: NDArray[Any] | None = None) -> NDArray[Any]: ...
    def _start(self, library: object, values: bytes, input_item: NDArray[Any], output_item: NDArray[Any],
               allocate: Callable[..., NDArray[Any]], item_dtype: DTypeLike, in_place: bool, /) -> str | None: ...
    def _process(self, x: NDArray[Any], out: NDArray[Any], /) -> tuple[int, int, str | None]:
        """The items written and consumed, and the error."""
    def _max_output(self, count: int, /) -> int | None: ...
    def _reset(self) -> str | None: ...
    def _set(self, changes: tuple[tuple[int, bytes, bytes], ...], /) -> str | None:
        """Each is a parameter's number, new value and old value. Returns why they were refused, if they were."""
