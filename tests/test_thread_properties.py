#!/usr/bin/python3
"""Random programs give the same bits, errors and status on any number of threads.

As a test this tries a few seeds; the even ones are linear programs. By hand it tries any:

    test_thread_properties.py 0 500                  seeds 0 to 499
    test_thread_properties.py 17 --thorough          one seed, on every target
    test_thread_properties.py 17 --keep FOLDER       and leave the program and its input there
"""

import sys
import tempfile
import unittest
from pathlib import Path
from random import Random

import numpy as np

from generate import compose, linear
from generate.seeds import main
from generate.trial import other_targets
from support import WEIR, execute
from thread_support import eager

SEEDS = range(10)
ITEMS, MOST_OUTPUTS = 300_000, 3_000_000


def generate(seed):
    return compose.generate(seed // 2) if seed % 2 else linear.generate(seed // 2).program


def faults(seed, folder, options):
    program, rng = generate(seed), Random(seed)
    source = f"input.{program.input.extension}"
    (folder / "program.str").write_text(program.text)
    np.resize(program.input.signal(rng, 5003), ITEMS + seed).tofile(folder / source)
    command = [WEIR, "run", "program.str", "-i", source, "-n", MOST_OUTPUTS, *options, "--threads"]
    alone = execute(*command, 1, cwd=folder)
    for threads, how in [(2, "parts"), (rng.randint(3, 9), "parts"), (3, "slices")]:
        got = execute(*command, threads, cwd=folder, env=eager(how))
        if (got.returncode, got.stderr, got.stdout) != (alone.returncode, alone.stderr, alone.stdout):
            yield (f"{options}, {threads} threads in {how}: status {got.returncode}, {got.stderr} and "
                   f"{len(got.stdout)} bytes, against {alone.returncode}, {alone.stderr} and {len(alone.stdout)}")


def report(seed, thorough=False, keep=None):
    with tempfile.TemporaryDirectory(prefix="weir-test-") as folder:
        option_sets = [[], ["-O0"], *other_targets()] if thorough else [[]]
        return "\n".join(fault for options in option_sets for fault in faults(seed, keep or Path(folder), options))


class PropertyTest(unittest.TestCase):
    def test_random_programs(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.assertEqual(report(seed), "", f"See tests/test_thread_properties.py {seed} --keep DIR")


if __name__ == "__main__":
    sys.exit(main(__doc__, lambda seed: generate(seed).text, report))
