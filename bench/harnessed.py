"""Contenders in C. Each is a chain of shared objects that native/harness.c runs in a process of its own."""

import os
import tempfile
from abc import abstractmethod
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Callable, Iterator, Sequence

import numpy as np

from case import BUILD, Case, Contender
from stages import Array, Stage
from toolchain import GCC, SOURCES, call, compile_c, compile_stage, stored

CELL_BYTES = 4
PEER_FLAGS = ["-O3", "-march=native", "-ffast-math"]


def cells_an_item(dtype: type[np.generic]) -> int:
    return np.dtype(dtype).itemsize // CELL_BYTES


class Harnessed(Contender):
    @abstractmethod
    def compile(self) -> list[tuple[Path, Array]]:
        """Each stage's shared object and coefficients."""

    def build(self) -> None:
        self.harness = compile_c(GCC, ["-O2", "-ldl"], [SOURCES / "harness.c"])
        self.stages = [path for library, coefficients in self.compile()
                       for path in (library, stored("coefficients", coefficients.astype(np.float32).tobytes()))]

    def run(self, x: Array, output: str, seconds: float) -> float:
        width = cells_an_item(x.dtype.type)
        source = stored("input", x.tobytes())
        return float(call([self.harness, source, output, str(self.block * width), str(seconds), *self.stages])) / width

    def output(self, x: Array) -> Array:
        with tempfile.NamedTemporaryFile(dir=BUILD) as file:
            self.run(x, file.name, 0)
            return np.fromfile(file.name, self.case.output_dtype)

    def speed(self, seconds: float) -> float:
        return self.run(self.case.input, os.devnull, seconds)


@dataclass
class Part:
    """One stage of a peer: a file in native/, the macros of native/shape.h, and what `stage_new` is given."""

    source: str
    shape: dict[str, int] = field(default_factory=dict)
    coefficients: Sequence[Array | float] = ()
    libraries: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{Path(self.source).name}{self.shape.get('FRAME', '')}"

    def compile(self, compiler: str) -> tuple[Path, Array]:
        flags = PEER_FLAGS + [f"-l{name}" for name in self.libraries]
        library = compile_stage(compiler, flags, [SOURCES / f"{self.source}.c"], self.shape)
        return library, np.concatenate([np.zeros(0), *map(np.ravel, self.coefficients)])


class Assembled(Harnessed):
    def __init__(self, column: str, case: Case, block: int, compiler: str, parts: Sequence[Part]):
        super().__init__(column, f"{compiler}: {', '.join(map(str, parts))}", case, block)
        self.compiler = compiler
        self.parts = parts

    def compile(self) -> list[tuple[Path, Array]]:
        return [part.compile(self.compiler) for part in self.parts]


def assemble(column: str, case: Case, block: int, compilers: Sequence[str],
             choices: Callable[[Stage], list[Part]]) -> Iterator[Assembled]:
    """A contender for each compiler and each way to choose a part for every stage."""
    for compiler, parts in product(compilers, product(*map(choices, case.chain))):
        yield Assembled(column, case, block, compiler, parts)
