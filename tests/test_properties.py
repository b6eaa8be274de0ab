#!/usr/bin/python3
"""Random programs give what their model says at -O0, and the same when optimised.

As a test this tries a few seeds. By hand it tries any:

    test_properties.py 0 500                  seeds 0 to 499
    test_properties.py 17 --thorough          one seed, on every target, with and without --exact
    test_properties.py 17 --keep FOLDER       and leave the program and its inputs there
    test_properties.py 17 --print             only print the program
"""

import argparse
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

from generate.compose import generate
from generate.trial import Trial, differences

SEEDS = range(26)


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


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("end", type=int, nargs="?", help="the seed after the last")
    parser.add_argument("--print", action="store_true", help="print the programs, and run nothing")
    parser.add_argument("--thorough", action="store_true", help="try every target on each program")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the programs and their inputs here")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    seeds = range(arguments.first, arguments.first + 1 if arguments.end is None else arguments.end)
    if arguments.print:
        print(*[generate(seed).text for seed in seeds], sep="\n", end="")
        return 0
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    failed = []
    for seed in seeds:
        if text := report(seed, arguments.thorough, arguments.keep):
            failed.append(seed)
            print(f"FAIL seed {seed}", text, sep="\n", end="\n\n", flush=True)
    print(f"{len(seeds) - len(failed)} passed, {len(failed)} failed", *failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
