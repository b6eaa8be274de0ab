"""Measures weir on transport-triggered machines, and prints Markdown tables.

A PROGRAM is a C file, or a folder whose C files make one program; those that another includes are not compiled apart.
It gets no input, and must exit with 0 and print what it prints natively. Flags for the C compiler go after `--`.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
FEATURES = ["regions", "speculation", "if-conversion", "delay-slots", "unrolling", "pipelining", "bypassing",
            "dead-results", "operand-sharing", "globals", "call-registers", "search", "all"]
REGISTERS = [24, 16, 12, 8]
LEAST_TIMED_CYCLES = 1_000_000  # a shorter run is mostly the decoding of its instructions

Figures = dict[str, float]


@dataclass(frozen=True)
class Program:
    name: str
    files: tuple[Path, ...]


def find_program(path: Path) -> Program:
    if not path.is_dir():
        return Program(path.stem, (path.resolve(),))
    files = sorted(path.resolve().rglob("*.c"))
    included = {Path(name).name for file in files
                for name in re.findall(r'#\s*include\s*"(.*?\.c)"', file.read_text(errors="replace"))}
    return Program(path.resolve().name, tuple(file for file in files if file.name not in included))


class Bench:
    def __init__(self, weir: Path, programs: list[Program], flags: list[str], folder: Path) -> None:
        self.weir, self.programs, self.flags, self.folder = weir, programs, flags, folder

    def run(self, program: Program, *options: str) -> bytes:
        # A macro that is new each time keeps the program, but not the C library, out of the cache.
        command = [str(self.weir), "run", *map(str, program.files), f"-DBENCH_{os.urandom(8).hex()}", *options]
        result = subprocess.run(command + self.flags, stdin=subprocess.DEVNULL, capture_output=True)
        if result.returncode != 0:
            sys.exit(f"{' '.join(command)}: exit status {result.returncode}\n{result.stderr.decode(errors='replace')}")
        return result.stdout

    @cache
    def native_output(self, program: Program) -> bytes:
        return self.run(program, "-O0")

    @cache
    def measure(self, program: Program, target: str, *options: str) -> Figures:
        stats = self.folder / "stats.json"
        if self.run(program, "--target", target, "--stats", str(stats), *options) != self.native_output(program):
            sys.exit(f"{program.name} on {target} {' '.join(options)}: the output is not the native one")
        figures: Figures = json.loads(stats.read_text())
        return figures

    def cycles(self, target: str, *options: str) -> list[float]:
        return [self.measure(program, target, *options)["cycles"] for program in self.programs]


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [heading, ["---"] + ["--:"] * (len(heading) - 1), *rows]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)


def print_cycles(bench: Bench, targets: list[str]) -> None:
    columns = [bench.cycles(target) for target in targets] + [bench.cycles(targets[0], "--profile")]
    names = [Path(target).stem for target in targets]
    rows = [[program.name, *(f"{count:,}" for count in counts)] for program, *counts in zip(bench.programs, *columns)]
    rows.append(["geometric mean", *(f"{geometric_mean(column):,.0f}" for column in columns)])
    print_table(["cycles", *names, f"{names[0]}, `--profile`"], rows)


def print_speeds(bench: Bench, targets: list[str]) -> None:
    def row(program: Program) -> list[str]:
        figures = bench.measure(program, targets[0])
        speed = figures["cycles"] / figures["simulation_seconds"] / 1e6
        return [program.name, f"{figures['instructions']:,}", f"{figures['compile_seconds']:.2f}",
                f"{speed:.0f}" if figures["cycles"] >= LEAST_TIMED_CYCLES else "–"]

    print_table([Path(targets[0]).stem, "instructions", "compile, s", "million cycles a second"],
                [row(program) for program in bench.programs])


def cost_row(bench: Bench, name: str, cycles: list[float], base: list[float]) -> list[str]:
    ratios = [mine / theirs for mine, theirs in zip(cycles, base)]
    worst = bench.programs[ratios.index(max(ratios))]
    return [name, f"{geometric_mean(ratios) - 1:+.1%}", f"{max(ratios) - 1:+.1%} ({worst.name})"]


def print_features(bench: Bench, targets: list[str]) -> None:
    base = bench.cycles(targets[0])
    print_table(["`--without`", "cycles, geometric mean", "worst"],
                [cost_row(bench, f"`{name}`", bench.cycles(targets[0], "--without", name), base) for name in FEATURES])


def print_registers(bench: Bench, _: list[str]) -> None:
    machine = json.loads((ROOT / "machines" / "tta.json").read_text())
    rows = []
    for count in REGISTERS:
        machine["register_files"][0]["registers"] = count
        path = bench.folder / f"tta{count}.json"
        path.write_text(json.dumps(machine))
        rows.append(cost_row(bench, str(count), bench.cycles(str(path)), bench.cycles("tta")))
    print_table(["registers of `tta`", "cycles, geometric mean", "worst"], rows)


TABLES: dict[str, Callable[[Bench, list[str]], None]] = {
    "cycles": print_cycles, "speed": print_speeds, "features": print_features, "registers": print_registers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", metavar="PROGRAM", type=Path, nargs="*", help="by default, those in examples/")
    parser.add_argument("--weir", type=Path, default=ROOT / "build" / "weir")
    parser.add_argument("--target", action="append", help="a machine; the first is for the tables that have only one")
    parser.add_argument("--table", action="append", choices=TABLES, help="by default, all")
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:cut])
    programs = [find_program(path) for path in options.programs or sorted((ROOT / "examples").glob("*.c"))]
    with tempfile.TemporaryDirectory(prefix="weir-bench-") as folder:
        bench = Bench(options.weir.resolve(), programs, words[cut + 1:], Path(folder))
        for name in options.table or TABLES:
            TABLES[name](bench, options.target or ["tta", "tiny", "wide"])


if __name__ == "__main__":
    main()
