#!/usr/bin/python3
"""Random programs give what their model says at -O0, and the same when optimised.

As a test this tries a few seeds. By hand it tries any:

    test_properties.py 0 500                  seeds 0 to 499
    test_properties.py 17 --thorough          one seed, on every target, with and without --exact
    test_properties.py 17 --keep FOLDER       and leave the program and its inputs there
    test_properties.py 17 --print             only print the program
"""

import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

from generate.compose import generate
from generate.seeds import main
from generate.trial import Trial, differences

SEEDS = [*range(10), 12]


def report(seed, thorough=False, keep=None):
    """Empty if all is well; otherwise the program, and what went wrong."""
    program = generate(seed)
    with tempfile.TemporaryDirectory(prefix="weir-test-") as folder:
        faults = Trial(program, keep or Path(folder)).faults(thorough)
    return "\n".join([program.text, *faults]) if faults else ""


class PropertyTest(unittest.TestCase):
    def test_random_programs(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                if text := report(seed):
                    self.fail(f"\n{text}\nTo look into it: tests/test_properties.py {seed} --keep FOLDER")

    def test_the_seeds_reach_each_part_of_the_language(self):
        text = "".join(generate(seed).text for seed in SEEDS)
        for part in ["feedbackloop", "split duplicate", "k + branch", "Identity<", "void->", "->void", "prework",
                     "iter()", "Util.", "push *", "pop [", "complex->complex", "// may fail"]:
            self.assertTrue(part in text, part)

    def test_the_comparison_sees_a_difference(self):
        wanted = np.array([0, 0.5, 1], np.float32)
        for got, exact in [([0, 0.5], False), ([0, 0.501, 1], False), ([0, np.nan, 1], False), ([-0.0, 0.5, 1], True)]:
            self.assertTrue(list(differences(np.array(got, np.float32), wanted, exact)), got)


if __name__ == "__main__":
    sys.exit(main(__doc__, lambda seed: generate(seed).text, report))
