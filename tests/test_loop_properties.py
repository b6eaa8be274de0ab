#!/usr/bin/python3
"""Random loops print the same when `weir cc` builds them as when clang does, on any number of threads.

As a test this tries a few seeds. By hand it tries any:

    test_loop_properties.py 0 100                seeds 0 to 99
    test_loop_properties.py 17 --thorough        one seed, many times over, and under the sanitizers to check the seed
    test_loop_properties.py 17 --keep FOLDER     and leave the program, its input, its builds and its log there
    test_loop_properties.py 17 --print           only print the program
"""

import itertools
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from generate.loops import LOOPS, program, standard_input
from generate.seeds import main
from support import WEIR, execute

SEEDS = range(12)
FLAGS = ["-O2", "-w", "-lm"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
RUN_SECONDS = 60
LEAST_PARALLEL_SHARE = 1 / 2


def difference(got, wanted):
    """The first line that differs, and the next that names a function."""
    if got.returncode != wanted.returncode:
        return f"status {got.returncode} for {wanted.returncode}: {got.stderr[-300:]!r}"
    for own, reference in [(got.stdout, wanted.stdout), (got.stderr, wanted.stderr)]:
        lines = reference.splitlines()
        for number, (line, right) in enumerate(itertools.zip_longest(own.splitlines(), lines)):
            if line != right:
                name = re.search(rb"loop\d+", b"\n".join(lines[number:]))
                return f"line {number + 1} is {line!r}, not {right!r}" + (f", in {name[0].decode()}" if name else "")
    return None


def faults(seed, thorough, folder):
    source, data, log = (folder / f"loops{seed}.{suffix}" for suffix in ["c", "input", "log"])
    plain, parallel = folder / f"loops{seed}_clang", folder / f"loops{seed}_weir"
    source.write_text(program(seed))
    data.write_bytes(standard_input(seed))
    log.write_text("")
    execute("clang-19", source, *FLAGS, "-o", plain, check=True)
    wanted = execute(plain, stdin=data.read_bytes(), check=True)
    if thorough:
        execute("clang-19", source, "-w", "-lm", *SANITIZERS, "-o", plain, check=True)
        if execute(plain, stdin=data.read_bytes(), env={"ASAN_OPTIONS": "detect_leaks=0"}).returncode != 0:
            yield "the program itself is faulty"
    built = execute(WEIR, "cc", source, *FLAGS, "-o", parallel)
    if built.returncode != 0 or built.stderr:
        yield f"weir cc: {built.stderr.decode(errors='replace')[-1000:]}"
        return
    for threads in [1, 2, 8] * (5 if thorough else 1):
        settings = {"WEIR_EAGER_THREADS": "1", "WEIR_THREADS": str(threads), "WEIR_LOOP_LOG": str(log)}
        # Reads from a pipe wait for earlier output, and those from a file do not.
        command = ["sh", "-c", 'exec "$0" < "$1"', parallel, data] if threads == 2 else [parallel]
        try:
            fault = difference(execute(*command, stdin=data.read_bytes(), env=settings, timeout=RUN_SECONDS), wanted)
        except subprocess.TimeoutExpired:
            fault = "it hangs"
        if fault:
            yield f"on {threads} threads, {fault}"


def parallel_loops(log):
    rows = [line.split("\t") for line in log.read_text().splitlines()]
    return len({name for name, _, parallel, *_ in rows if int(parallel) > 0 and not name.startswith("show.")})


def report(seed, thorough=False, keep=None):
    """Empty if all is well."""
    with tempfile.TemporaryDirectory(prefix="weir-test-") as folder:
        return "\n".join(faults(seed, thorough, keep.resolve() if keep else Path(folder)))


class RandomLoops(unittest.TestCase):
    def test_output_is_that_of_clang(self):
        with tempfile.TemporaryDirectory(prefix="weir-test-") as name:
            folder = Path(name)
            for seed in SEEDS:
                with self.subTest(seed=seed):
                    if text := report(seed, keep=folder):
                        self.fail(f"\n{text}\nTo look into it: tests/test_loop_properties.py {seed} --keep FOLDER")
            parallel = sum(map(parallel_loops, folder.glob("*.log")))
        self.assertGreaterEqual(parallel, LEAST_PARALLEL_SHARE * LOOPS * len(SEEDS))


if __name__ == "__main__":
    sys.exit(main(__doc__, program, report))
