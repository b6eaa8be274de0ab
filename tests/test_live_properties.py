#!/usr/bin/python3
"""Random graphs with live parameters give what their model says, at -O0 and optimised, whatever the calls.

As a test this tries a few seeds. By hand it tries any:

    test_live_properties.py 0 200                seeds 0 to 199
    test_live_properties.py 17 --thorough        one seed, on more targets
    test_live_properties.py 17 --keep FOLDER     and leave the libraries there
    test_live_properties.py 17 --print           only print the program
"""

import sys
import tempfile
import unittest
from pathlib import Path
from random import Random

import numpy as np

from generate.seeds import main
from live_model import NAMES, Generator, Model, Part
from live_support import Library

SEEDS = range(10)
BLOCKS = [0, 1, 1, 2, 3, 5, 16, 17, 40, 64, 130]
FIRST = {"a": 0.5, "b": -0.25, "c": 0.875}


def program(seed: int) -> tuple[str, Part]:
    return Generator(seed).program(generates=seed % 4 == 3)


def calls(library: Library, model: Model, random: Random, cramped: bool) -> tuple[list[float], list[float]]:
    """What each gives. If `cramped`, the output often fills up."""
    got: list[float] = []
    wanted: list[float] = []
    for count in [*random.choices(BLOCKS, k=40), 700, 1]:
        items = [random.randrange(-64, 64) / 64 for _ in range(count)]
        if not library.in_width:
            got += list(library.generate(count))
            wanted += model.generate(count)
        elif cramped:
            out, taken = library.process_some(items, random.choice([0, 1, 7, 100, 5000]))
            got += list(out)
            wanted += model.process(items[:taken])
        else:
            got += list(library.process(items))
            wanted += model.process(items)
        for name in random.sample(NAMES, random.choice([0, 1, 1, 2])):
            model.values[name] = random.randrange(-15, 16) / 16
            library.set(name, model.values[name])
    if cramped and library.in_width:
        got += list(library.process_some([], len(wanted) + 1)[0])
    return got, wanted


def fault(library: Library, part: Part, seed: int, cramped: bool) -> str:
    for name, value in FIRST.items():
        library.set(name, value)
    library.reset()
    got, wanted = calls(library, Model(part, FIRST), Random(seed), cramped)
    if len(got) != len(wanted) or library.message("error"):
        return f"{len(got)} items for {len(wanted)}; error: {library.message('error')}"
    wrong = np.flatnonzero(~np.isclose(got, wanted, rtol=1e-4, atol=1e-4))
    return f"item {wrong[0]} is {got[wrong[0]]}, not {wanted[wrong[0]]}" if len(wrong) else ""


def report(seed: int, thorough: bool = False, keep: Path | None = None) -> str:
    """Empty if all is well; otherwise the program, and what went wrong."""
    text, part = program(seed)
    faults = []
    with tempfile.TemporaryDirectory(prefix="weir-test-") as folder:
        for number, options in enumerate([["-O0"], []] + [["--cpu", "sse2"], ["--scalar"], ["--exact"]] * thorough):
            library = Library((keep or Path(folder)) / str(number), text, *options, arguments=(0, 0, 0),
                              cc=("clang-19", "-O0"))
            faults += [f"{options}, cramped {cramped}: {found}" for cramped in (False, True)
                       if (found := fault(library, part, seed, cramped))]
    return "\n".join([text.splitlines()[-1], *faults]) if faults else ""


class LivePropertyTest(unittest.TestCase):
    def test_random_programs(self) -> None:
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.assertEqual(report(seed), "")


if __name__ == "__main__":
    sys.exit(main(__doc__, lambda seed: program(seed)[0], report))
