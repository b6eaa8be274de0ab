#!/usr/bin/python3
"""Times executables on one thread, on two, by default, and on two MPI ranks, and checks that their outputs agree."""

import argparse
import fnmatch
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from case import ROOT

sys.path.append(str(ROOT / "examples"))
import references  # noqa: E402

HEAVY = ["Shaper", "Predictors", "Amplifier", "Mixer", "Ladder", "Mandelbrot", "Reverb"]
SAMPLE_ITEMS = 246 * 33 * 64  # whole frames of every example, so that the input can repeat
MOST_BYTES = 6 << 30
# A program is bound by its input if one thread takes less than this many times as long as reading the file does.
INPUT_BOUND = 4
MPIRUN = ["mpirun", "-n", "2", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]


@dataclass
class Subject:
    name: str
    source: list[str]
    sample: bytes


def subjects() -> dict[str, list[Subject]]:
    noise = np.random.default_rng(1).uniform(-1, 1, SAMPLE_ITEMS).astype(np.float32).tobytes()
    return {"examples": [Subject(name, [str(example.path)], example.make_input(SAMPLE_ITEMS // 8).tobytes())
                         for name, example in references.EXAMPLES.items()],
            "bench/threads/heavy.str": [Subject(top, [str(ROOT / "bench/threads/heavy.str"), "--top", top], noise)
                                        for top in HEAVY]}


class Timer:
    def __init__(self, weir: str, folder: Path) -> None:
        self.weir, self.folder = weir, folder

    def call(self, *command: str) -> None:
        subprocess.run(command, cwd=self.folder, check=True, stdin=subprocess.DEVNULL)

    def seconds(self, *command: str) -> float:
        """From the first firing to the last output, so without the launcher's start."""
        self.call(*command, "-i", "input", "-o", "/dev/null", "--stats", "stats.json")
        return float(json.loads((self.folder / "stats.json").read_text())["seconds"])

    def digest(self, command: list[str]) -> bytes:
        output = subprocess.check_output([*command, "-i", "input", "-n", "2e7"], cwd=self.folder,
                                         stdin=subprocess.DEVNULL)
        return hashlib.sha256(output).digest()

    def write_input(self, sample: bytes, repeats: int) -> None:
        with open(self.folder / "input", "wb") as file:
            file.writelines([sample] * repeats)

    def fit_input(self, sample: bytes, seconds: float) -> None:
        self.write_input(sample, 1)
        once = min(self.seconds("./program", "--threads", "1") for _ in range(2))
        self.write_input(sample, max(1, min(round(seconds / once), MOST_BYTES // len(sample))))

    def measure(self, subject: Subject, seconds: float, rounds: int, mpi: bool) -> dict[str, float]:
        """The median seconds of each way to run it, and of copying its input."""
        ways = {"one": ["./program", "--threads", "1"], "two": ["./program", "--threads", "2"],
                "default": ["./program"]}
        self.call(self.weir, "build", *subject.source, "-o", "program")
        if mpi:
            self.call(self.weir, "build", *subject.source, "--mpi", "-o", "spread")
            ways["ranks"] = [*MPIRUN, "./spread", "--threads", "1"]
        self.fit_input(subject.sample, seconds)
        if len({self.digest(command) for command in ways.values()}) > 1:
            sys.exit(f"{subject.name}: the outputs differ")
        ways["copy"] = ["./copy", "--threads", "1"]
        times = [{name: self.seconds(*command) for name, command in ways.items()} for _ in range(rounds)]
        return {name: statistics.median(each[name] for each in times) for name in ways}


def print_table(title: str, rows: dict[str, dict[str, float]]) -> None:
    columns = [name for name in ["two", "default", "ranks"] if name in next(iter(rows.values()))]
    heads = {"two": "2 threads", "default": "default", "ranks": "2 ranks"}
    print(f"\n| {title} | reading's share | {' | '.join(heads[name] for name in columns)} |")
    print("|---|" + "--:|" * (len(columns) + 1))
    for name, row in rows.items():
        ratios = " | ".join(f"{row['one'] / row[column]:.2f}" for column in columns)
        print(f"| {name} | {row['copy'] / row['one']:.0%} | {ratios} |")
    bound = [row for row in rows.values() if row["one"] > INPUT_BOUND * row["copy"]]
    if bound:
        means = [statistics.geometric_mean(row["one"] / row[column] for row in bound) for column in columns]
        print(f"| geometric mean, where reading is under 25% | | {' | '.join(f'{mean:.2f}' for mean in means)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", default=str(ROOT / "build/weir"))
    parser.add_argument("--only", default="*", metavar="GLOB", help="the programs to time")
    parser.add_argument("--seconds", type=float, default=0.5, help="that one thread should take")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--mpi", action="store_true", help="time two ranks too")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="weir-bench-", dir="/dev/shm") as folder:
        timer = Timer(os.path.abspath(arguments.weir), Path(folder))
        (timer.folder / "copy.str").write_text("int->int filter Copy { work pop 64 push 1 { push(pop()); "
                                               "for (int i = 1; i < 64; i++) pop(); } }")
        timer.call(timer.weir, "build", "copy.str", "-o", "copy")
        for title, group in subjects().items():
            rows = {subject.name: timer.measure(subject, arguments.seconds, arguments.rounds, arguments.mpi)
                    for subject in group if fnmatch.fnmatch(subject.name, arguments.only)}
            if rows:
                print_table(title, rows)


if __name__ == "__main__":
    main()
