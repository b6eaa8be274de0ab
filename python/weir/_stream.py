"""A compiled program as a callable on NumPy arrays. The weir package and every generated module have this file.

A call whose arrays are just right never leaves _binding. All others come to `Stream._call`.
"""

from __future__ import annotations

import difflib
import json
import operator
import os
import re
import threading
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Mapping, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _binding

Array = NDArray[Any]
Self = TypeVar("Self", bound="Stream")

_POSITION = re.compile(r"^(?:(.*?):(\d+):(\d+)|weir): error: (.*)", re.MULTILINE)
_SPARE_ITEMS = 256
_IN_ORDER = 0x101  # NumPy's flags for C-contiguous and aligned


class Error(Exception):
    """A fault in a program. `file`, `line` and `column` are None where it has no position."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        found = _POSITION.search(message)
        file, line, column, cause = found.groups() if found else (None, None, None, message)
        self.file: str | None = file
        self.line: int | None = int(line) if line else None
        self.column: int | None = int(column) if column else None
        self.cause: str = cause or message


class RunError(Error):
    """The program failed as it ran. `output` has the items that the call gave before that."""

    output: Array | None = None


@dataclass(frozen=True)
class Item:
    """The type of the items on the input or the output. An array of n of them has the shape `(n, *shape)`."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


@dataclass(frozen=True)
class _Parameter:
    index: int
    name: str
    type: str
    length: int  # 0 for a scalar
    live: bool
    preset: Any  # the value that it was compiled with, or None

    def numbers(self, value: ArrayLike) -> Array:
        """The value as the program will hold it."""
        given = np.asarray(value)
        kinds, wanted = {"boolean": ("b", "True or False"), "int": ("biu", "an int")}.get(self.type, ("iuf", "real"))
        if given.dtype.kind not in kinds:
            raise TypeError(f"the parameter '{self.name}' must be {wanted}, not {value!r}")
        if self.length and given.ndim:
            given = given.ravel()
        if given.shape != ((self.length,) if self.length else ()):
            size = f"{self.length} numbers" if self.length else "a scalar"
            raise ValueError(f"the parameter '{self.name}' is {size}, but the value has the shape {np.shape(value)}")
        with np.errstate(over="ignore"):
            held = given.astype({"boolean": bool, "int": np.int32, "float": np.float32}.get(self.type, np.float64))
        if not (held == given if self.type == "int" else np.isfinite(held)).all():
            raise ValueError(f"the parameter '{self.name}' must be finite and fit its type, {self.type}; "
                             f"{value!r} does not")
        held.flags.writeable = False
        return held


def _as_doubles(numbers: Array) -> bytes:
    return numbers.astype(np.float64).tobytes()


def _item(description: dict[str, Any]) -> Item:
    return Item(description["name"], np.dtype(description["dtype"]), tuple(description["shape"]))


class Program:
    """Machine code, which any number of streams share. Messages drop `hidden`, a folder that means nothing to users."""

    def __init__(self, path: str, hidden: str = "") -> None:
        self.library, text, lacking = _binding.load(os.fsencode(path))
        description = json.loads(text)
        self.name: str = description["name"]
        if lacking:
            raise ImportError(f"{self.name} was built for a CPU with {lacking}which this one lacks; "
                              "build it again here, or for another CPU")
        self.hidden = hidden
        self.explanation: str = description["explanation"].replace(hidden, "")
        self.input = _item(description["input"]) if description["input"] else None
        self.output = _item(description["output"])
        self.rate = Fraction(*description["rate"]) if description["rate"] else None
        self.parameters = {fields["name"]: _Parameter(index, **fields)
                           for index, fields in enumerate(description["parameters"])}


class Stream(_binding.Core):
    """An instance of a program. `f(x)` takes all of `x`, and returns every item that the input so far allows.

    `f(x, out=y)` writes to `y`, and returns the part of it that was written. State carries over from call to call.
    Calls release the GIL, and those on one instance take turns. Live parameters are attributes.
    """

    _program: Program
    _values: dict[str, Array]
    _nothing: Array
    _lock: threading.Lock  # for what takes several calls of the binding

    def __init__(self, program: Program, values: Mapping[str, ArrayLike | None]) -> None:
        """`values` are by parameter. One that is live may be left out, if it was given a value at compile time."""
        numbers = {}
        for name, parameter in program.parameters.items():
            value = values.get(name)
            if value is None and parameter.preset is None:
                raise TypeError(f"{program.name} needs a value for its parameter '{name}'")
            numbers[name] = parameter.numbers(parameter.preset if value is None else value)
        takes, gives = (np.zeros((1, *item.shape), item.dtype) for item in (program.input or program.output,
                                                                            program.output))
        in_place = program.rate == 1 and takes.nbytes == gives.nbytes
        error = self._start(program.library, b"".join(map(_as_doubles, numbers.values())), takes, gives, np.empty,
                            np.dtype((gives.dtype, gives.shape[1:])), in_place)
        vars(self).update(_program=program, _values=numbers, _lock=threading.Lock(), _nothing=takes[:0])
        self._check(error)

    @property
    def input(self) -> Item | None:
        """What it takes; None for a generator."""
        return self._program.input

    @property
    def output(self) -> Item:
        """What it gives."""
        return self._program.output

    @property
    def rate(self) -> Fraction | None:
        """Items out for each item in; None for a generator or a dynamic rate."""
        return self._program.rate

    @property
    def parameters(self) -> dict[str, Any]:
        """The present values of the parameters that are not compiled in."""
        return {name: value if value.ndim else value.item() for name, value in self._values.items()}

    def max_output(self, count: int) -> int:
        """The items that `out` must have room for, when `x` has `count`."""
        room = self._max_output(_count(count))
        if room is None:
            raise TypeError(f"{self._program.name} has no fixed ratio of output to input")
        return room

    def generate(self, count: int, out: Array | None = None) -> Array:
        """The next `count` items of a program that has no input; fewer if it has ended."""
        if self.input:
            raise TypeError(f"{self._program.name} takes items of {self.input.name}, so call it with an array of them")
        y = self._output_array(out, _count(count))
        written, _, error = self._process(self._nothing, y[:count])
        return self._finish(y, written, error)

    def process_some(self, x: ArrayLike, out: Array) -> tuple[int, int]:
        """For a dynamic rate: writes what fits in `out`, and returns the numbers of items written and consumed.

        After a call that fills `out`, call again with the rest of `x`, even if that is empty.
        """
        if self.rate:
            raise TypeError(f"{self._program.name} has fixed rates, so call it as f(x, out=out)")
        written, consumed, error = self._process(self._input_array(x), self._output_array(out, 0))
        self._finish(out, written, error)
        return written, consumed

    def reset(self) -> None:
        """Goes back to the first state, with the parameters as they now are, and clears any error."""
        with self._lock:
            self._check(self._reset())

    def fresh(self: Self) -> Self:
        """Another instance, in its first state, with the same parameters. Nothing is compiled."""
        other = type(self).__new__(type(self))
        Stream.__init__(other, self._program, self._values)
        return other

    def set(self, /, **values: ArrayLike) -> None:
        """Changes live parameters, all from the next call on. If it raises an error, none has changed."""
        numbers = {name: self._live(name, TypeError).numbers(value) for name, value in values.items()}
        with self._lock:
            self._check(self._set(tuple((self._program.parameters[name].index, _as_doubles(value),
                                         _as_doubles(self._values[name])) for name, value in numbers.items())))
            self._values.update(numbers)

    def explain(self) -> str:
        """What `weir explain` says of the program: what was optimised, and why not more."""
        return self._program.explanation

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_values", {}):
            raise AttributeError(f"the stream has no attribute or run-time parameter '{name}'")
        return self.parameters[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self._live(name, AttributeError)
        self.set(**{name: value})

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._values]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a stream cannot be copied or pickled; fresh() makes another one")

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        takes = self.input.name if self.input else "void"
        return f"<stream {takes}->{self.output.name} {self._program.name}({values})>"

    def _live(self, name: str, error: type[Exception]) -> _Parameter:
        live = {key: parameter for key, parameter in self._program.parameters.items() if parameter.live}
        if name in live:
            return live[name]
        near = difflib.get_close_matches(name, live, 1)
        hint = f"did you mean '{near[0]}'?" if near else "only a parameter that is declared 'live' can change"
        raise error(f"{self._program.name} has no live parameter '{name}'; {hint}")

    def _check(self, error: str | None, output: Array | None = None) -> None:
        if error:
            failure = RunError(error.replace(self._program.hidden, ""))
            failure.output = output
            raise failure

    def _finish(self, y: Array, written: int, error: str | None) -> Array:
        y = y if written == len(y) else y[:written]
        self._check(error, y)
        return y

    def _call(self, x: ArrayLike, out: Array | None) -> Array:
        items = self._input_array(x)
        if self._program.rate is not None:
            room = self.max_output(len(items))
            y = self._output_array(out, room)
            written, _, error = self._process(items, y[:room])
            return self._finish(y, written, error)
        if out is not None:
            raise TypeError(f"{self._program.name} has a dynamic rate, so no out is sure to be large enough; "
                            "leave it out, or use process_some(x, out)")
        with self._lock:
            return self._drain(items)

    def _drain(self, x: Array) -> Array:
        """The result grows where it lies, and is cut to size at the end."""
        item = self._program.output
        y = np.empty((len(x) + _SPARE_ITEMS,) + item.shape, item.dtype)
        total, consumed, error = self._process(x, y)
        while not error and (total == len(y) or 0 < consumed < len(x)):
            if total == len(y):
                y.resize((2 * total,) + item.shape, refcheck=False)
            x = x[consumed:]
            written, consumed, error = self._process(x, y[total:])
            total += written
        y.resize((total,) + item.shape, refcheck=False)
        return self._finish(y, total, error) if error else y

    def _input_array(self, x: ArrayLike) -> Array:
        """Copies only a list, or an array whose items do not lie in order and aligned."""
        program = self._program
        item, name = program.input, program.name
        if not item:
            raise TypeError(f"{name} has no input; generate(count) gives its next items")
        items = _from_list(x, item) if isinstance(x, (list, tuple, range)) else np.asarray(x)
        if items.ndim == 0:
            raise TypeError(f"{name} takes an array of {item.dtype}, not {type(x).__name__}")
        if items.dtype != item.dtype:
            convertible = items.dtype.kind in ("biufc" if item.dtype.kind == "c" else "biuf")
            raise TypeError(f"{name} takes items of {item.name}, so the array must be of {item.dtype}, "
                            f"not {items.dtype}" + f"; convert it with x.astype(numpy.{item.dtype})" * convertible)
        if items.shape[1:] != item.shape:
            raise ValueError(f"{name} takes items of {item.name}, so the array must have the shape {_shape(item)}, "
                             f"not {items.shape}{_shape_hint(items.shape, item)}")
        return items if items.flags.num & _IN_ORDER == _IN_ORDER else items.copy()

    def _output_array(self, out: Array | None, room: int) -> Array:
        item, name = self.output, self._program.name
        if out is None:
            return np.empty((room, *item.shape), item.dtype)
        if not isinstance(out, np.ndarray) or out.dtype != item.dtype:
            raise TypeError(f"{name} gives items of {item.name}, so out must be an array of {item.dtype}, "
                            f"not {out.dtype if isinstance(out, np.ndarray) else type(out).__name__}")
        if out.ndim == 0 or out.shape[1:] != item.shape:
            raise ValueError(f"{name} gives items of {item.name}, so out must have the shape {_shape(item)}, "
                             f"not {out.shape}")
        if not out.flags.carray:
            raise ValueError("out must be writeable, C-contiguous and aligned")
        if len(out) < room:
            raise ValueError(f"out has room for {len(out)} items, but this call needs room for {room}"
                             + "; max_output(len(x)) tells how much" * bool(self.rate))
        return out


def _count(count: int) -> int:
    if operator.index(count) < 0:
        raise ValueError(f"a count of items cannot be {count}")
    return operator.index(count)


def _from_list(x: ArrayLike, item: Item) -> Array:
    """Python's numbers have no size, so they take the item's, unless that would lose more than rounding."""
    given = np.asarray(x)
    if given.shape == (0,):
        return np.empty((0, *item.shape), item.dtype)
    if not np.can_cast(given.dtype, item.dtype, "same_kind"):
        return given
    items = given.astype(item.dtype)
    if item.dtype.kind == "i" and (items != given).any():
        raise ValueError(f"the list has {given[items != given][0]}, which does not fit an int32")
    return items


def _shape(item: Item) -> str:
    return str((0, *item.shape)).replace("0", "n", 1)


def _shape_hint(shape: tuple[int, ...], item: Item) -> str:
    if not item.shape:
        return "; use x.ravel() if the program takes interleaved channels, or else a fresh() stream for each channel"
    if shape[:-1] == item.shape:
        return "; time goes along the first axis, as in numpy.moveaxis(x, -1, 0)"
    return f"; if the channels are interleaved, use x.reshape{(-1, *item.shape)}" if len(shape) == 1 else ""
