"""Times weir and its peers over taps, recursive order, rate ratios and branch counts, and plots the curves."""

import argparse
import sys
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Callable

import numpy as np

import compiler
import peers
import sweep_plot
from case import BUILD, ROOT, Case, Contender, Failure
from measure import measure, one_core
from peers import faust, gnu_radio, liquid, plain, scientific, volk
from run import cpu_name
from stages import Fir, FirBank
from sweep_cases import SWEEPS, Point, Sweep, fir_case, ratio_case
from table import Row, figure, speed_cell
from toolchain import CLANG, GCC, SOURCES, call, compile_c

BLOCKS = (4096, 64)
ROUNDS = 3
MAX_FAUST_TAPS = 256
MAX_DOT_PRODUCT_TAPS = 4096

LATENCY_TAPS = 100_000
LATENCY_BLOCK = 64
LATENCY_CALLS = 20_000
SAMPLE_RATE = 48_000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, default=ROOT / "build" / "weir", metavar="PATH", help="the compiler")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="write an SVG file for each sweep here")
    parser.add_argument("--only", action="append", metavar="GLOB",
                        help="what to time, such as taps=64, 'ratio=*', latency or compile; may be repeated")
    arguments = parser.parse_args()
    if not arguments.weir.is_file():
        parser.error(f"{arguments.weir} does not exist: run ./setup, or give --weir")
    return arguments


def taps_an_output(case: Case) -> int:
    match case.chain:
        case [Fir(taps, up)]:
            return len(taps) // up
        case [FirBank(taps)]:
            return taps.size
    return 0


def is_hopeless(contender: Contender) -> bool:
    """Whether it would take long to time, and be far behind another peer."""
    taps, column, variant = taps_an_output(contender.case), contender.column, contender.variant
    if column == faust.COLUMN:
        return taps > MAX_FAUST_TAPS
    if column == scientific.COLUMN and variant in ("fftconvolve", "oaconvolve"):
        return contender.block <= 64
    by_dot_products = column in (volk.COLUMN, liquid.COLUMN, scientific.COLUMN, gnu_radio.COLUMN)
    return by_dot_products and "fft" not in variant and taps > MAX_DOT_PRODUCT_TAPS


def weir_contender(case: Case, block: int, weir: Path) -> compiler.Weir:
    return compiler.Weir("weir", case, block, weir, CLANG, [])


def time_case(case: Case, block: int, weir: Path) -> Row:
    """A FIR in plain C has one speed on any length of input, so where it is slow it gets a short one."""
    contenders = [weir_contender(case, block, weir), *(c for c in peers.contenders(case, block) if not is_hopeless(c))]
    if taps_an_output(case) <= MAX_DOT_PRODUCT_TAPS:
        return Row(case.name, measure(case, contenders, ROUNDS))
    short = replace(case, input=case.input[:(taps_an_output(case) // block + 2) * block])
    return Row(case.name, measure(case, [c for c in contenders if c.column != plain.COLUMN], ROUNDS) +
               measure(short, list(plain.contenders(short, block)), ROUNDS))


def time_point(sweep: Sweep, point: Point, block: int, weir: Path) -> Row:
    """Prints its line of the table."""
    row = time_case(point.case(), block, weir)
    cells = [point.label, str(block), *(speed_cell(row, column) for column in sweep_plot.STYLES), figure(row.ratio())]
    print(f"| {' | '.join(cells)} |", flush=True)
    for error in row.errors():
        print(f"{sweep.name}={point.label}: {error}", file=sys.stderr)
    return row


def worst(sweep: Sweep, curve: sweep_plot.Curve) -> str:
    point = min(curve, key=lambda point: curve[point].ratio() or 0)
    ratio = curve[point].ratio()
    return f"{figure(ratio) if ratio else 'a failure'} at {sweep.name}={point.label}"


def run_sweep(sweep: Sweep, weir: Path, plots: Path | None) -> bool:
    """Returns whether every contender worked."""
    heading = [sweep.axis, "block", *sweep_plot.STYLES, "weir / best peer"]
    print(f"\n{sweep.title}\n\n| {' | '.join(heading)} |\n|{' --: |' * len(heading)}")
    curves = {block: {point: time_point(sweep, point, block, weir) for point in sweep.points} for block in BLOCKS}
    print("\nWorst ratio to the best peer:",
          "; ".join(f"{worst(sweep, curve)} in blocks of {block}" for block, curve in curves.items()))
    if plots:
        plots.mkdir(parents=True, exist_ok=True)
        sweep_plot.write(plots / f"sweep-{sweep.name}.svg", sweep, curves)
    return not any(row.errors() for curve in curves.values() for row in curve.values())


def latency(weir: Path) -> str:
    (library, _), = weir_contender(fir_case(LATENCY_TAPS), LATENCY_BLOCK, weir).compile()
    timer = compile_c(GCC, ["-O2", str(library)], [SOURCES / "latency.c"])
    with one_core():
        times = 1e6 * np.array(call([timer, str(LATENCY_BLOCK), str(LATENCY_CALLS)]).split(), float)
    elapsed, cpu = times.reshape(-1, 2).T
    median, slow = np.percentile(elapsed, [50, 99.9])
    share = slow / (1e6 * LATENCY_BLOCK / SAMPLE_RATE)
    return (f"A call of {LATENCY_BLOCK} items through {LATENCY_TAPS:,} taps: 99.9th percentile {figure(slow)} µs, "
            f"{share:.1%} of the block at 48 kHz; {figure(np.percentile(cpu, 99.9))} µs in CPU time; "
            f"median {figure(median)} µs")


def compile_times(weir: Path) -> str:
    resampler, fir = (compiler.start_times(case, weir)[0] for case in (ratio_case(147, 160), fir_case(7000)))
    return f"Compile times: {figure(resampler)} s for the 147/160 resampler, {figure(fir)} s for a 7,000-tap FIR"


def run_single(measurement: Callable[[Path], str], weir: Path) -> bool:
    try:
        print(f"\n{measurement(weir)}")
    except Failure as failure:
        print(failure, file=sys.stderr)
        return False
    return True


def main() -> int:
    arguments = parse_arguments()

    def wanted(name: str) -> bool:
        return any(fnmatch(name, glob) for glob in arguments.only or ["*"])

    sweeps = [replace(sweep, points=points) for sweep in SWEEPS
              if (points := [point for point in sweep.points if wanted(f"{sweep.name}={point.label}")])]
    singles = [measurement for name, measurement in [("latency", latency), ("compile", compile_times)] if wanted(name)]
    if not sweeps and not singles:
        sys.exit(f"nothing matches {' or '.join(arguments.only)}")
    BUILD.mkdir(parents=True, exist_ok=True)
    print(f"Speeds are in millions of input items a CPU-second, on one core of: {cpu_name()}")
    weir = arguments.weir.resolve()
    worked = [run_sweep(sweep, weir, arguments.plots) for sweep in sweeps]
    worked += [run_single(measurement, weir) for measurement in singles]
    return int(not all(worked))


if __name__ == "__main__":
    sys.exit(main())
