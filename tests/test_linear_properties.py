#!/usr/bin/python3
"""Random linear programs, as libraries, give as many items as -O0 after every call, and keep the precision rule.

As a test this tries a few seeds. By hand it tries any:

    test_linear_properties.py 0 500                  seeds 0 to 499
    test_linear_properties.py 17 --thorough          one seed, on every target and with --exact
    test_linear_properties.py 17 --keep FOLDER       and leave the program, its input and its C there
    test_linear_properties.py 17 --print             only print the program
"""

import ctypes
import re
import subprocess
import sys
import tempfile
import unittest
from functools import lru_cache
from pathlib import Path
from random import Random

import numpy as np

from generate import linear
from generate.seeds import main
from generate.trial import differences, other_targets
from support import WEIR, execute
from test_library import NATIVE, STRICT, Instance, ragged

SEEDS = [*range(10), 17]
OPTIMISED = [[], ["--cost", "flops"]]

# The precision rule of `weir check`.
ENOUGH_DB = 100
ALLOWANCE_DB = 6
# Under this, -O0 and the reference do not compute the same thing, and the rule would let any fault through.
SANE_DB = 70

generate = lru_cache(len(SEEDS))(linear.generate)
libraries = {}  # by compiler and text, since different options often give the same C


def succeed(*command):
    result = execute(*command)
    assert result.returncode == 0, f"{result.args} ended with {result.returncode}: {result.stderr.decode()[:2000]}"


def build_library(source, options, compiler="clang-19"):
    """`source` is a path to an fm.str. The C goes in a folder beside it, named after the options."""
    folder = source.parent / "_".join(["build", *options])
    succeed(WEIR, "build", source, "--emit", "c", "-o", folder, *options)
    key = compiler, (folder / "fm.h").read_bytes(), (folder / "fm.c").read_bytes()
    if key not in libraries:
        succeed(compiler, *STRICT, *NATIVE, "-shared", "-fPIC", folder / "fm.c", "-lm", "-o", folder / "fm.so")
        libraries[key] = ctypes.CDLL(str(folder / "fm.so"))
    return libraries[key]


def snr_db(got, reference):
    """A NaN in `got` gives minus infinity."""
    error, level = np.linalg.norm(got - reference), np.linalg.norm(reference)
    with np.errstate(all="ignore"):
        return np.inf if error == 0 else np.nan_to_num(20 * np.log10(level / error), nan=-np.inf, neginf=-np.inf)


def imprecision(got, written, reference):
    """Says how the precision rule is broken, if it is."""
    optimised, as_written = snr_db(got, reference), snr_db(written, reference)
    if optimised < min(ENOUGH_DB, as_written - ALLOWANCE_DB):
        worst = np.argmax(np.abs(got - reference))
        yield (f"SNR {optimised:.1f} dB, and {as_written:.1f} dB as written; "
               f"output {worst} of {len(got)} is {got[worst]}, not {reference[worst]}")


def miscounts(pieces, written, blocks):
    """Names the first call that gives more or fewer items than it does at -O0."""
    for call, (got, wanted) in enumerate(zip(pieces, written, strict=True)):
        if len(got) != len(wanted):
            before = sum(map(len, blocks[:call]))
            yield f"call {call}, of {len(blocks[call])} items after {before}, gave {len(got)} and not {len(wanted)}"
            return


def in_runs(items, rng):
    """Runs of blocks of one size, as a host gives them. A form may change its method with the size."""
    runs = [[1] * 150, [64] * 40, [4096], [0, 0], [rng.randint(2, 63)] * 20, [rng.randint(65, 3000)]]
    sizes = []
    while sum(sizes) < len(items):
        sizes += [size for run in rng.sample(runs, len(runs)) for size in run]
    ends = np.cumsum(sizes)
    return np.split(items, ends[ends < len(items)])


class Trial:
    """Leaves the program, its input and its builds in `folder`."""

    def __init__(self, sample, folder):
        self.sample, self.program, self.source = sample, sample.program, folder / "fm.str"
        self.source.write_text(self.program.text)
        sample.items.tofile(folder / f"input.{self.program.input.extension}")
        self.schedules = {"ragged blocks": list(ragged(sample.items)),
                          "runs of blocks, after a reset": in_runs(sample.items, Random(self.program.seed)),
                          "one block, after a reset": [sample.items]}
        self.written = {}

    def run(self, options):
        """What each call of each schedule gives."""
        compiler = "gcc" if options != ["-O0"] and self.program.seed % 5 == 4 else "clang-19"
        instance, pieces = Instance(build_library(self.source, options, compiler), self.program.output.dtype), {}
        for name, blocks in self.schedules.items():
            pieces[name] = [instance.process(block) for block in blocks]
            assert instance.error() is None, instance.error()
            instance.reset()
        return pieces

    def faults_as_written(self):
        self.written, reference = self.run(["-O0"]), self.sample.reference
        for name, pieces in self.written.items():
            got = np.concatenate(pieces)
            if len(got) != len(reference):
                yield f"in {name}: {len(got)} outputs, where the model has {len(reference)}"
            elif snr_db(got, reference) < SANE_DB:
                yield f"in {name}: only {snr_db(got, reference):.1f} dB from the model"

    def faults_with(self, options):
        for name, pieces in self.run(options).items():
            got, written = np.concatenate(pieces), np.concatenate(self.written[name])
            values = differences(got, written, True) if "--exact" in options else \
                imprecision(got, written, self.sample.reference)
            for fault in list(miscounts(pieces, self.written[name], self.schedules[name])) or values:
                yield f"in {name}: {fault}"

    def labelled(self, options, faults):
        label = " ".join(options) or "default options"
        try:
            return [f"{label}, {fault}" for fault in faults]
        except (AssertionError, subprocess.TimeoutExpired) as error:
            return [f"{label}: {error}"]

    def faults(self, thorough):
        others = [target for target in other_targets() if target != ["--no-linear"]] + [["--exact"]]
        seed = self.program.seed
        options = OPTIMISED + (others if thorough else [others[seed // 3 % len(others)]] * (seed % 3 == 0))
        return self.labelled(["-O0"], self.faults_as_written()) or \
            [fault for each in options for fault in self.labelled(each, self.faults_with(each))]


def report(seed, thorough=False, keep=None):
    """Empty if all is well; otherwise the program, and what went wrong."""
    sample = generate(seed)
    with tempfile.TemporaryDirectory(prefix="weir-test-") as scratch:
        folder = Path(keep or scratch).resolve() / f"seed{seed}"
        folder.mkdir(parents=True, exist_ok=True)
        faults = Trial(sample, folder).faults(thorough)
    return "\n".join([sample.program.text, *faults]) if faults else ""


class LinearPropertyTest(unittest.TestCase):
    def test_random_linear_programs(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                if text := report(seed):
                    self.fail(f"\n{text}\nTo look into it: tests/test_linear_properties.py {seed} --keep FOLDER")

    def test_the_seeds_reach_each_kind_of_structure(self):
        text = "".join(generate(seed).program.text for seed in SEEDS)
        for part in ["feedbackloop", "split duplicate", "split roundrobin", "prework", "complex->complex", "Upsample",
                     "Downsample", "Peeking", "Shifting", "Circular", "Symmetric", "Direct", "Transposed", "StateSpace",
                     "Mix", "Clip", r"push\(.*abs\(sum\)", r"sum \+ 0.125", r"\[\d{4}\] h;", r"complex\[\d+\] h;"]:
            self.assertTrue(re.search(part, text), part)

    def test_the_rule_sees_one_wrong_output(self):
        reference = np.sin(np.arange(10_000))
        written = reference.astype(np.float32)
        for error, wrong in [(1e-5, False), (1e-3, True), (np.nan, True), (np.inf, True)]:
            got = written.copy()
            got[77] += error
            self.assertEqual(bool(list(imprecision(got, written, reference))), wrong, error)

    def test_the_rule_allows_the_error_of_the_program_as_written(self):
        reference = np.sin(np.arange(10_000))
        self.assertFalse(list(imprecision(1.0015 * reference, 1.001 * reference, reference)))
        self.assertTrue(list(imprecision(1.003 * reference, 1.001 * reference, reference)))

    def test_an_output_that_comes_one_call_late_is_seen(self):
        self.assertTrue(list(miscounts([[1], [2, 3]], [[1, 2], [3]], [[0, 0], [0]])))


if __name__ == "__main__":
    sys.exit(main(__doc__, lambda seed: generate(seed).program.text, report))
