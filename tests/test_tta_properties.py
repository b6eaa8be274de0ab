#!/usr/bin/python3
"""Csmith's random C programs print the same checksum on random machines as on the host.

As a test this tries a few seeds. By hand it tries any:

    test_tta_properties.py 0 1000                seeds 0 to 999
    test_tta_properties.py 17 --thorough         one seed, also sequentially, with a profile and on the shipped machines
    test_tta_properties.py 17 --keep FOLDER      and leave the program and its machine there
    test_tta_properties.py 17 --print            only print the program
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from generate.seeds import main
from random_machines import random_machine_text
from support import WEIR, execute

SEEDS = [0, 1, 2, 3, 1088, 1171]  # the last two have long routes out of loops
FLAGS = ["-I/usr/include/csmith", "-w"]
TRAP_MISALIGNED = ["-fsanitize=alignment", "-fsanitize-trap=all"]
HOST_SECONDS = 0.25
TRIES = 1000  # of Csmith's seeds for each of ours
MAX_CYCLES = 2_000_000_000


def csmith(seed, folder):
    text = execute("csmith", "--seed", seed, "--no-argc", cwd=folder, check=True).stdout.decode()
    # A `long` is wider on the host. Without its L, a constant has on both the width that it had on the target.
    return re.sub(r"\b(0x[0-9A-Fa-f]+U?|[0-9]+U?)L\b", r"\1", text)


def write_program(seed, folder):
    """Writes the seed's first program that soon ends on the host, and returns its path and its output.

    Csmith may point into a packed struct. C leaves a misaligned access undefined, so such a program is passed over.
    """
    path = folder / f"csmith{seed}.c"
    for attempt in range(TRIES):
        path.write_text(csmith(seed * TRIES + attempt, folder))
        execute("clang-19", *FLAGS, *TRAP_MISALIGNED, path, "-o", folder / "host", check=True)
        try:
            result = execute(folder / "host", timeout=HOST_SECONDS)
        except subprocess.TimeoutExpired:
            continue
        if result.returncode == 0:
            return path, result.stdout
    raise AssertionError("no program ends")


def faults(seed, thorough, folder):
    program, wanted = write_program(seed, folder)
    machine = folder / f"machine{seed}.json"
    machine.write_text(random_machine_text(seed))
    runs = [[machine, *{1: ["--frozen"], 3: ["--profile"]}.get(seed % 4, [])]]
    if thorough:
        runs = [[machine, "--sequential"], [machine], [machine, "--profile"], [machine, "--frozen"],
                ["tiny"], ["tta"], ["wide"]]
    for options in runs:
        command = [WEIR, "run", program, *FLAGS, "--max-cycles", MAX_CYCLES, "--target", *options]
        try:
            result = execute(*command, env={"WEIR_VERIFY": "1"})
        except subprocess.TimeoutExpired as timeout:
            yield str(timeout)
            continue
        if result.returncode != 0 or result.stdout != wanted:
            yield (f"{' '.join(map(str, command))}\nstatus {result.returncode}, and {result.stdout!r} for {wanted!r}\n"
                   + result.stderr.decode(errors="replace")[-1000:])


def report(seed, thorough=False, keep=None):
    """Empty if all is well."""
    with tempfile.TemporaryDirectory(prefix="weir-test-") as folder:
        return "\n".join(faults(seed, thorough, keep.resolve() if keep else Path(folder)))


def program_text(seed):
    with tempfile.TemporaryDirectory(prefix="weir-test-") as folder:
        return write_program(seed, Path(folder))[0].read_text()


class CsmithTest(unittest.TestCase):
    def test_random_programs_on_random_machines(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                if text := report(seed):
                    self.fail(f"\n{text}\nTo look into it: tests/test_tta_properties.py {seed} --keep FOLDER")


if __name__ == "__main__":
    sys.exit(main(__doc__, program_text, report))
