"""Run the C programs of tests/c/, which hold their own expectations in comments.

    // args: -DN=3 lib/more.c -- one two    more arguments for `weir run`
    // input: LINE                          the next line of stdin
    // targets: tiny lib/odd.json           the machines; by default the three shipped ones
    // expect: LINE                         the next line of stdout, exactly
    // expect status: N                     the exit status; by default 0, or 1 if an error is expected
    // expect error: TEXT                   stderr contains TEXT

A program runs from its own folder: cycle by cycle on each machine, and sequentially on the first. By hand:

    python3 test_tta_programs.py [--sequential] [FILE.c...]
"""

import argparse
import difflib
import re
import shlex
import sys
import unittest
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from support import ROOT, WEIR, execute

PROGRAMS = sorted((ROOT / "tests" / "c").glob("*.c"))
DIRECTIVE = re.compile(r"// (args|input|targets|expect(?: \w+)?): ?(.*)")
KINDS = {"args", "input", "targets", "expect", "expect status", "expect error"}
MAX_CYCLES = 200_000_000  # ends a program that would run for ever
MAX_SHOWN_LINES = 40

Directives = dict[str, list[str]]


def run_faults(program: Path, said: Directives, options: list[str]) -> Iterator[str]:
    result = execute(
        *[WEIR, "run", program.name, "--max-cycles", MAX_CYCLES, *options, *shlex.split(" ".join(said["args"]))],
        stdin="".join(line + "\n" for line in said["input"]).encode(),
        env={"WEIR_VERIFY": "1"},
        cwd=program.parent,
    )
    label, errors = " ".join(options), result.stderr.decode(errors="replace")
    missing = [text for text in said["expect error"] if text not in errors]
    for text in missing:
        yield f"{label}: stderr lacks {text!r}"
    status = int(said["expect status"][0]) if said["expect status"] else 1 if said["expect error"] else 0
    if missing or result.returncode != status:
        yield f"{label}: exit status {result.returncode}, and on stderr:\n{errors[-2000:]}"
    lines = result.stdout.decode(errors="replace").splitlines()[: len(said["expect"]) + MAX_SHOWN_LINES]
    if lines != said["expect"]:
        difference = list(difflib.unified_diff(said["expect"], lines, "expected", "got", lineterm=""))
        yield "\n".join([f"{label}: stdout differs", *difference[:MAX_SHOWN_LINES]])


def faults(program: Path, only_sequential: bool = False) -> Iterator[str]:
    said: Directives = defaultdict(list)
    for kind, text in DIRECTIVE.findall(program.read_text(encoding="utf-8", errors="replace")):
        said[kind].append(text)
    for kind in said.keys() - KINDS:
        yield f"'// {kind}:' is not a kind of expectation"
    if not any(kind.startswith("expect") for kind in said):
        yield "it expects nothing"
    targets = " ".join(said["targets"]).split() or ["tiny", "tta", "wide"]
    for target in targets:
        if only_sequential or target == targets[0]:
            yield from run_faults(program, said, ["--target", target, "--sequential"])
        if not only_sequential:
            yield from run_faults(program, said, ["--target", target])


class Programs(unittest.TestCase):
    def test_each_does_what_it_expects(self) -> None:
        self.assertTrue(PROGRAMS)
        for program in PROGRAMS:
            with self.subTest(program.name):
                found = list(faults(program))
                self.assertFalse(found, "\n".join(found))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", type=Path, nargs="*", default=PROGRAMS)
    parser.add_argument("--sequential", action="store_true", help="run sequentially on every machine, and no other way")
    options = parser.parse_args()
    failed = 0
    for program in options.programs:
        if found := list(faults(program, options.sequential)):
            failed += 1
            print(f"FAIL {program}", *found, sep="\n", end="\n\n", flush=True)
    print(f"{len(options.programs) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
