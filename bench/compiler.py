"""weir as a contender, through the library that `weir build --emit c` writes, and how long it takes to start."""

import os
import tempfile
import time
from pathlib import Path
from typing import Sequence

import numpy as np

from case import BUILD, Case, Contender
from harnessed import Harnessed, cells_an_item
from stages import Array
from toolchain import CLANG, GCC, SOURCES, call, compile_stage

# The C compiler, and weir's options.
COLUMNS: dict[str, tuple[str, list[str]]] = {
    "weir": (CLANG, []),
    "weir, gcc": (GCC, []),
    "weir --no-linear": (CLANG, ["--no-linear"]),
}


class Weir(Harnessed):
    complete = True
    min_snr_db = 80

    def __init__(self, column: str, case: Case, block: int, weir: Path, compiler: str, options: Sequence[str]):
        super().__init__(column, compiler, case, block)
        self.argv: list[str | Path] = [weir, "build", case.program, "--emit", "c", *options]
        self.compiler = compiler

    def compile(self) -> list[tuple[Path, Array]]:
        case = self.case
        macros = {"PROGRAM": case.name, "IN_WIDTH": cells_an_item(case.input.dtype.type),
                  "OUT_WIDTH": cells_an_item(case.output_dtype)}
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            call([*self.argv, "-o", folder])
            sources = [Path(folder, f"{case.name}.c"), SOURCES / "weir.c"]
            return [(compile_stage(self.compiler, ["-O2", "-march=native"], sources, macros), np.zeros(0))]


def contenders(case: Case, block: int, weir: Path) -> list[Contender]:
    return [Weir(column, case, block, weir, *how) for column, how in COLUMNS.items()]


def start_times(case: Case, weir: Path) -> tuple[float, float]:
    """Elapsed seconds of `weir run` on no input: with an empty cache, and at best from the cache."""
    def once(cache: str) -> float:
        start = time.perf_counter()
        call([weir, "run", case.program], {**os.environ, "WEIR_CACHE": cache})
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory(dir=BUILD) as cache:
        return once(cache), min(once(cache) for _ in range(3))
