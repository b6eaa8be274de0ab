#!/usr/bin/python3
"""Times the programs in live_workloads/ with their parameters live, beside the same with them fixed."""

import argparse
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from toolchain import CLANG, SOURCES, call

FOLDER = Path(__file__).resolve().with_name("live_workloads")
BLOCKS = [4096, 64]
ROUNDS = 3


class Case(NamedTuple):
    title: str
    program: str
    settings: list[str]
    change: str  # a C statement, as native/live.c wants it


RETUNE = "it_set_frequency(self, 0.1F + 0.05F * turn)"
WIDEN = "it_set_cutoff(self, 0.04F + 0.01F * turn)"
PEAKS = ["frequency=0.004", "q=1.5", "gain=6"]
CASES = [
    Case("FM receiver, oscillator's frequency", "mixer", ["frequency=0.1"], RETUNE),
    Case("the same with the library's mixer", "library_mixer", ["frequency=0.1"], RETUNE),
    Case("FM receiver, channel filter's cutoff", "bandwidth", ["cutoff=0.04"], WIDEN),
    Case("FM receiver, complex taps' frequency", "band_pass", ["frequency=0.1"], RETUNE),
    Case("ten FIR bands, gains", "sliders", ["gains={2,1.7,1.3,0.9,0.7,0.6,0.8,1.1,1.4,1.6}"],
         "it_set_gains(self, (float[]){2, 1, 1, 1, 1, 1, 1, 1, 1, 1 + turn})"),
    Case("one peaking biquad", "peaking", ["bands=1", *PEAKS], "it_set_gain(self, 3 + turn)"),
    Case("five peaking biquads", "peaking", ["bands=5", *PEAKS], "it_set_gain(self, 3 + turn)"),
    Case("FIR of 1,024 taps, cutoff", "taps", ["taps=1024", "cutoff=0.04"], WIDEN),
]


def build(weir: Path, compiler: str, case: Case, folder: Path, live: bool) -> Path:
    shutil.copytree(FOLDER, folder)
    text = (FOLDER / f"{case.program}.str").read_text()
    (folder / "it.str").write_text(text if live else text.replace("live ", ""))
    call([weir, "build", folder / "it.str", "--emit", "c", "-o", folder, *(f"--set={one}" for one in case.settings)])
    call([compiler, "-O2", "-march=native", f"-DCHANGE={case.change if live else ''}", f"-I{folder}",
          SOURCES / "live.c", folder / "it.c", "-lm", "-o", folder / "timer"])
    return folder / "timer"


def row(case: Case, timers: list[Path]) -> str:
    """`timers` are the fixed one and the live one."""
    cells = [case.title]
    for block in BLOCKS:
        runs = [[call([timer, str(block)]).split() for timer in timers] for _ in range(ROUNDS)]
        cells += [f"{1000 / min(float(run[which][0]) for run in runs):.0f}" for which in (0, 1)]
    return f"| {' | '.join(cells)} | {min(float(run[1][1]) for run in runs) / 1000:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, default=FOLDER.parent.parent / "build" / "weir")
    parser.add_argument("--cc", default=CLANG, help="the C compiler")
    parser.add_argument("--only", default="", help="the start of a program's name")
    arguments = parser.parse_args()
    print("Millions of input items a CPU-second, and microseconds a change.\n")
    print("| program |", *(f"fixed, calls of {block} | live |" for block in BLOCKS), "a change |")
    print("|---" * (2 * len(BLOCKS) + 2) + "|")
    for case in CASES:
        if case.program.startswith(arguments.only):
            with tempfile.TemporaryDirectory() as scratch:
                print(row(case, [build(arguments.weir, arguments.cc, case, Path(scratch, str(live)), live)
                                 for live in (False, True)]), flush=True)


if __name__ == "__main__":
    main()
