#!/usr/bin/python3
"""Builds C programs with clang and with `weir cc`, checks that their outputs agree, and prints the speed-ups.

A program is a C file, or a folder whose C files make one. Each runs in its own folder. Its standard input is a list of
numbers, one a line, unless --input gives another."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
CHECKED_THREADS = [1, 2, 8]
NUMBERS = range(10**9, 10**9 + 30_000)
TIMEOUT_SECONDS = 600

Outcome = tuple[int, bytes, bytes]


@dataclass
class Build:
    executable: Path
    build_seconds: float
    seconds: float = float("inf")


@dataclass
class Row:
    name: str
    builds: dict[str, Build] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    def speed_up(self, compiler: str) -> float | None:
        if self.errors.keys() & {compiler, "clang"}:
            return None
        return self.builds["clang"].seconds / self.builds[compiler].seconds


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.input = options.input or folder / "numbers"
        if not options.input:
            self.input.write_text("".join(f"{number}\n" for number in NUMBERS))
        self.compilers = {"clang": ["clang-19"], "weir": [str(options.weir), "cc"]}
        if options.peers:
            self.compilers["gcc"] = ["gcc", f"-ftree-parallelize-loops={options.threads}"]
            self.compilers["Polly"] = ["clang-19", "-mllvm", "-polly", "-mllvm", "-polly-parallel", "-l:libgomp.so.1"]

    def build(self, compiler: str, program: Path) -> Build:
        sources = sorted(program.glob("*.c")) if program.is_dir() else [program]
        executable = self.folder / compiler
        command = [*self.compilers[compiler], "-O2", "-w", *map(str, sources), *shlex.split(self.options.flags), "-lm"]
        start = time.perf_counter()
        subprocess.run([*command, "-o", str(executable)], check=True)
        return Build(executable, time.perf_counter() - start)

    def run(self, build: Build, program: Path, threads: int) -> tuple[Outcome, float]:
        """Output goes to files, since a reader of pipes would take one of the cores."""
        environment = os.environ | {"WEIR_THREADS": str(threads), "OMP_NUM_THREADS": str(threads)}
        output, errors = self.folder / "output", self.folder / "errors"
        with self.input.open("rb") as stdin, output.open("wb") as stdout, errors.open("wb") as stderr:
            start = time.perf_counter()
            process = subprocess.Popen([str(build.executable), *shlex.split(self.options.arguments)], env=environment,
                                       cwd=folder_of(program), stdin=stdin, stdout=stdout, stderr=stderr)
            watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)  # a `wait` with a timeout polls, and so is late
            watchdog.start()
            try:
                status = process.wait()
                seconds = time.perf_counter() - start
            finally:
                watchdog.cancel()
        return (status, output.read_bytes(), errors.read_bytes()), seconds

    def measure(self, program: Path) -> Row:
        row = Row(program.stem)
        for compiler in self.compilers:
            try:
                row.builds[compiler] = self.build(compiler, program)
            except subprocess.CalledProcessError:
                row.errors[compiler] = "no build"
        if "clang" in row.errors:
            return row
        wanted, row.builds["clang"].seconds = self.run(row.builds["clang"], program, 1)
        runs = [("weir", threads) for threads in CHECKED_THREADS if threads != self.options.threads]
        runs += [(compiler, self.options.threads) for compiler in self.compilers] * self.options.rounds
        for compiler, threads in runs:
            if compiler in row.errors:
                continue
            build = row.builds[compiler]
            outcome, seconds = self.run(build, program, threads)
            if outcome != wanted:
                row.errors[compiler] = f"differs on {threads}"
            if threads == self.options.threads:
                build.seconds = min(build.seconds, seconds)
        return row


def folder_of(program: Path) -> Path:
    return program if program.is_dir() else program.parent


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def row_cells(row: Row, rivals: list[str]) -> list[str]:
    times = [f"{row.builds[name].build_seconds:.2f}" if name in row.builds else "–" for name in ["clang", *rivals]]
    gains = [f"{gain:.2f}" if (gain := row.speed_up(name)) else row.errors.get(name, "–") for name in rivals]
    return [row.name, row.errors.get("clang") or f"{row.builds['clang'].seconds:.3f}", *gains, *times]


def mean_cell(rows: list[Row], compiler: str) -> str:
    """A failure must not raise the mean."""
    gains = [gain for row in rows if (gain := row.speed_up(compiler))]
    return f"{geometric_mean(gains):.2f}" if len(gains) == len(rows) else "–"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", type=Path, default=sorted((ROOT / "bench/loops").glob("*.c")))
    parser.add_argument("--weir", type=Path, default=ROOT / "build/weir")
    parser.add_argument("--peers", action="store_true", help="also try gcc -ftree-parallelize-loops and Polly")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for the timed runs")
    parser.add_argument("--rounds", type=int, default=5, help="the best of so many runs counts")
    parser.add_argument("--flags", default="", help="for every compiler, as in --flags='-DSMALL -Iinclude more.c'")
    parser.add_argument("--arguments", default="", help="for every program")
    parser.add_argument("--input", type=Path, help="the standard input of every program")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="weir-bench-") as folder:
        bench = Bench(options, Path(folder))
        rivals = list(bench.compilers)[1:]
        heading = ["program", "clang, s", *(f"{name}, speed-up" for name in rivals),
                   *(f"{name} build, s" for name in bench.compilers)]
        print(line(heading), line(["---"] + ["--:"] * (len(heading) - 1)), sep="\n")
        rows = []
        for program in options.programs:
            rows.append(bench.measure(program.resolve()))
            print(line(row_cells(rows[-1], rivals)), flush=True)
    print(line(["geometric mean", "", *(mean_cell(rows, name) for name in rivals), *[""] * (len(rivals) + 1)]))
    return int(any(row.errors.keys() & {"clang", "weir"} for row in rows))


if __name__ == "__main__":
    sys.exit(main())
