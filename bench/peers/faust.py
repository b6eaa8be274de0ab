"""Faust, scalar and vectorised, under gcc and clang. It has one sample rate, so it takes only such chains."""

from itertools import product
from pathlib import Path
from typing import Iterable, Iterator

import numpy as np

from case import Case, Contender
from harnessed import PEER_FLAGS, Harnessed
from stages import Array, Biquads, Fir, FirBank, Stage, Vocoder
from toolchain import CLANG, GCC, SOURCES, cached, call, compile_stage, stored

COLUMN = "Faust"
# Faust writes out every tap, and beyond this many it is slow to compile and never the best.
MAX_TAPS = 1024
# With -mcd, delay lines are flat arrays, which vectorise. Short vectors suit recursion, and long ones suit FIRs.
MODES = ("-scal", f"-vec -mcd {MAX_TAPS}", f"-vec -mcd {MAX_TAPS} -lv 1 -vs 512")
# What Faust's C expects of the file that it is pasted into.
PRELUDE = ["-include", "faust/gui/CInterface.h", "-Dmin(a,b)=((a)<(b)?(a):(b))"]


def numbers(values: Iterable[float]) -> str:
    return ", ".join(f"{value:.9e}" for value in values)


def biquads(sections: Array) -> str:
    return " : ".join(f"fi.tf2({numbers(np.delete(section, 3))})" for section in sections)


def vocoder(stage: Vocoder) -> str:
    channels = (f"({band} : abs : si.smooth({stage.pole})) * (buzz : {band})" for band in map(biquads, stage.bands()))
    buzz = f"buzz = (ba.time % {stage.period}) * {2 / stage.period} - 1;"
    return f"(_ <: {', '.join(channels)} :> *({stage.gain})) with {{ {buzz} }}"


def expression(stage: Stage) -> str | None:
    match stage:
        case Fir(up=1, down=1, width=1) if len(stage.taps) <= MAX_TAPS:
            return f"fi.fir(({numbers(stage.taps)}))"
        case FirBank() if stage.taps.size <= 4 * MAX_TAPS:
            branches = (f"fi.fir(({numbers(taps)})) * {weight}" for taps, weight in zip(stage.taps, stage.weights))
            return f"_ <: {', '.join(branches)} :> _"
        case Biquads():
            return biquads(stage.sections)
        case Vocoder():
            return vocoder(stage)
    return None


class Faust(Harnessed):
    starts_from_zeros = True

    def __init__(self, case: Case, block: int, program: str, mode: str, compiler: str):
        super().__init__(COLUMN, f"{compiler}: {mode}", case, block)
        self.program = program
        self.mode = mode
        self.compiler = compiler

    def compile(self) -> list[tuple[Path, Array]]:
        argv: list[str | Path] = ["faust", "-lang", "c", *self.mode.split(), stored("peer.dsp", self.program.encode())]
        source = cached("faust.c", argv, lambda path: call([*argv, "-o", path]))
        return [(compile_stage(self.compiler, PEER_FLAGS + PRELUDE, [source, SOURCES / "faust.c"], {}), np.zeros(0))]


def contenders(case: Case, block: int) -> Iterator[Contender]:
    expressions = list(map(expression, case.chain))
    if all(expressions):
        program = f'import("stdfaust.lib");\nprocess = {" : ".join(f"({text})" for text in expressions)};\n'
        for compiler, mode in product((GCC, CLANG), MODES):
            yield Faust(case, block, program, mode, compiler)
