"""Times the workloads from Python, through `import weir` and through SciPy's best call, on arrays of several sizes."""

import os
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from unittest import mock

import numpy as np

import workloads
from case import ROOT, Case
from measure import measure
from peers import scientific

sys.path.insert(0, str(ROOT / "build" / "python"))
import weir  # noqa: E402

SHORT, LONG = 64, 1 << 20
BLOCKS = [SHORT, 4096, 1 << 16, LONG]
ROUNDS = 4


class Weir(scientific.Scientific):
    """The same loop calls it as calls SciPy, and each call makes a new array."""

    complete = True
    min_snr_db = 80

    def build(self) -> None:
        self.stream = weir.compile(self.case.program)

    def fresh(self) -> scientific.Step:
        return self.stream.fresh()


def speeds(case: Case, block: int) -> tuple[float, float]:
    """Input items a CPU-second, of weir and of SciPy."""
    case = replace(case, input=np.resize(case.input, max(block, len(case.input))))
    ours, *theirs = measure(case, [Weir("weir", "default", case, block), *scientific.contenders(case, block)], ROUNDS)
    for result in ours, *theirs:
        if result.error:
            sys.exit(f"{case.name}, {result.contender.column}: {result.error}")
    return ours.speed, max(result.speed for result in theirs)


def compile_seconds(case: Case) -> tuple[float, float]:
    """Elapsed time with an empty cache, and then with a full one."""
    times = []
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, WEIR_CACHE=cache):
        for _ in range(6):
            start = time.perf_counter()
            weir.compile(case.program)
            times.append(time.perf_counter() - start)
    return times[0], min(times[1:])


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    print("Millions of input items a CPU-second: weir / SciPy, by the items in a call.\n")
    row("program", *[f"{block:,}" for block in BLOCKS], f"a call on {SHORT}", "compile", "cached")
    row(*["---"] * (len(BLOCKS) + 4))
    ratios = []
    for case in workloads.cases():
        pairs = [speeds(case, block) for block in BLOCKS]
        cold, cached = compile_seconds(case)
        ratios.append([ours / theirs for ours, theirs in pairs])
        row(case.name, *[f"{ours / 1e6:,.0f} / {theirs / 1e6:,.1f}" for ours, theirs in pairs],
            f"{1e6 * SHORT / pairs[0][0]:.2f} µs", f"{cold:.2f} s", f"{1e3 * cached:.0f} ms")
    row("geometric mean of the ratios", *[f"{statistics.geometric_mean(column):.1f}x" for column in zip(*ratios)],
        "", "", "")


if __name__ == "__main__":
    main()
