"""Calls a generated library that has live parameters, through ctypes."""

import ctypes
import platform
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from support import WEIR, execute

Array = NDArray[Any]
TYPES: dict[str, Any] = {"float": ctypes.c_float, "double": ctypes.c_double, "int32_t": ctypes.c_int32,
                         "bool": ctypes.c_bool}
NATIVE = ["-march=native"] if platform.machine() == "x86_64" else []
POINTER, SIZE = ctypes.c_void_p, ctypes.c_size_t


def must_succeed(*command: object) -> None:
    result = execute(*command)
    if result.returncode:
        raise RuntimeError(result.stderr.decode())


class Library:
    """Builds `text` in a new `folder`, and starts an instance of it with `arguments`."""

    def __init__(self, folder: Path, text: str, *options: str, arguments: tuple[float, ...] = (),
                 cc: tuple[str, ...] = ("gcc", "-O1")) -> None:
        folder.mkdir(parents=True)
        (folder / "it.str").write_text(text)
        must_succeed(WEIR, "build", folder / "it.str", "--emit", "c", "-o", folder, *options)
        must_succeed(*cc, "-std=c11", "-Wall", "-Wextra", "-Werror", *NATIVE, "-shared", "-fPIC", folder / "it.c",
                     "-o", folder / "it.so", "-lm")
        self.header = (folder / "it.h").read_text()
        self.code = ctypes.CDLL(str(folder / "it.so"))
        self.in_width, self.out_width = map(int, self.find(r"in, of (\d+) numbers each, and .* out, of (\d+)"))
        self.in_type = TYPES[self.find(r"const (\w+) \*in")[0]] if self.in_width else None
        self.out_type = TYPES[self.find(r"(\w+) \*out")[0]]
        self.memory = np.full(self.call("size", SIZE) // 8 + 1, np.nan)
        types = [TYPES[word.split()[0]] for word in self.find(r"it_init\((.*)\)")[0].split(",")[1:]]
        self.instance = POINTER(self.memory.ctypes.data)
        self.call("init", POINTER, self.instance, *(kind(value) for kind, value in zip(types, arguments, strict=True)))

    def find(self, pattern: str) -> tuple[str, ...]:
        found = re.search(pattern, self.header)
        assert found, pattern
        return found.groups()

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        function = getattr(self.code, f"it_{name}")
        function.restype = result
        return function(*(POINTER(value.ctypes.data) if isinstance(value, np.ndarray) else value
                          for value in arguments))

    def set(self, name: str, value: Any) -> None:
        const, kind = self.find(rf"it_set_{name}\(it \*self, (const )?(\w+) ")
        self.call(f"set_{name}", None, self.instance, np.array(value, TYPES[kind]) if const else TYPES[kind](value))

    def reset(self) -> None:
        self.call("reset", None, self.instance)

    def message(self, kind: str) -> str | None:
        """`kind` is "error" or "refusal"."""
        text = self.call(kind, ctypes.c_char_p, self.instance)
        return None if text is None else text.decode()

    def room(self, items: int) -> Array:
        return np.zeros(items * self.out_width, self.out_type)

    def process(self, cells: Any) -> Array:
        count = SIZE(len(cells) // self.in_width)
        out = self.room(self.call("max_output", SIZE, count))
        written = self.call("process", SIZE, self.instance, np.array(cells, self.in_type), count, out)
        return out[:written * self.out_width]

    def process_some(self, cells: Any, capacity: int) -> tuple[Array, int]:
        """The output, and the items that were taken."""
        out, taken = self.room(capacity), SIZE()
        written = self.call("process_some", SIZE, self.instance, np.array(cells, self.in_type),
                            SIZE(len(cells) // self.in_width), out, SIZE(capacity), ctypes.byref(taken))
        return out[:written * self.out_width], taken.value

    def generate(self, count: int) -> Array:
        out = self.room(count)
        return out[:self.call("generate", SIZE, self.instance, out, SIZE(count)) * self.out_width]
