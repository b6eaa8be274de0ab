"""The points of each sweep. A point's program is generated, from the filters of the programs in workloads/."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Sequence

import numpy as np

from case import BUILD, Case
from stages import Downsample, Fir, FirBank, OnePole, reference
from workloads import FOLDER, butterworth, chain_case, low_pass, resampler

TAPS_A_PHASE = 32
TAPS_A_BRANCH = 64


@dataclass(frozen=True)
class Point:
    label: str
    position: float  # along the plot
    case: Callable[[], Case]


@dataclass(frozen=True)
class Sweep:
    name: str
    title: str
    axis: str
    points: Sequence[Point]


def program(name: str, workload: str, *statements: str) -> Path:
    """A pipeline of these statements, which may use the streams of a workload."""
    path = BUILD / "sweep" / f"{name}.str"
    path.parent.mkdir(parents=True, exist_ok=True)
    imported = os.path.relpath(FOLDER / f"{workload}.str", path.parent.resolve())
    body = "".join(f"    {statement}\n" for statement in statements)
    path.write_text(f'import "{imported}";\n\nfloat->float pipeline Swept {{\n{body}}}\n')
    return path


def fir_case(taps: int) -> Case:
    return chain_case(program(f"fir{taps}", "fir64", f"add LowPass({taps}, 0.11);"), [Fir(low_pass(taps, 0.11))])


def iir_case(order: int) -> Case:
    """The order is 1 or even, so that no peer works on a half-empty section."""
    if order == 1:
        one_pole = "add float->float filter { float y; work pop 1 push 1 { y = 0.15 * pop() + 0.85 * y; push(y); } };"
        return chain_case(program("iir1", "iir8", one_pole), [OnePole(0.85)])
    return chain_case(program(f"iir{order}", "iir8", f"add Butterworth({order}, 0.025);"), [butterworth(order, 0.025)])


def ratio_case(up: int, down: int) -> Case:
    taps = TAPS_A_PHASE * max(up, down)
    statements = [f"add Upsample({up});"] * (up > 1) + [f"add LowPass({taps}, 0.45 / {max(up, down)});"]
    statements += [f"add Downsample({down});"] * (down > 1)
    case = chain_case(program(f"ratio{up}_{down}", "resample", *statements), resampler(up, down, taps))
    if up == 1:  # a separate Downsample waits for the items that it drops
        case.reference = partial(reference, [Fir(low_pass(taps, 0.45 / down)), Downsample(down)])
    return case


def bank_case(branches: int) -> Case:
    cutoffs, gains = np.linspace(0.05, 0.45, branches), np.linspace(1.5, 0.4, branches)
    adds = [f"    add pipeline {{ add LowPass({TAPS_A_BRANCH}, {cutoff:.8f}); add Amplify({gain:.8f}); }};"
            for cutoff, gain in zip(cutoffs, gains)]
    path = program(f"bank{branches}", "equalizer", "add splitjoin {", "    split duplicate;", *adds,
                   "    join roundrobin;", "};", f"add Sum({branches});")
    return chain_case(path, [FirBank(np.array([low_pass(TAPS_A_BRANCH, cutoff) for cutoff in cutoffs]), gains)])


def sized(make: Callable[[int], Case], *sizes: int) -> list[Point]:
    return [Point(str(size), size, partial(make, size)) for size in sizes]


RATIOS = [(1, 16), (1, 4), (1, 2), (147, 160), (3, 2), (4, 1)]
SWEEPS = [
    Sweep("taps", "A low-pass FIR", "taps", sized(fir_case, 3, 8, 24, 64, 128, 256, 1024, 4096, 20_000, 100_000)),
    Sweep("order", "A recursive low-pass", "order", sized(iir_case, 1, 2, 4, 8, 12, 20)),
    Sweep("ratio", f"A resampler, with {TAPS_A_PHASE} taps a phase", "outputs / inputs",
          [Point(f"{up}/{down}", up / down, partial(ratio_case, up, down)) for up, down in RATIOS]),
    Sweep("branches", f"A sum of {TAPS_A_BRANCH}-tap FIRs", "branches", sized(bank_case, 2, 4, 12, 32)),
]
