"""Run StreamIt programs that hold their own expectations in comments.

    // args: -n 5              more arguments for `weir run`
    // expect: LINE            the next line of stdout, exactly
    // expect error: TEXT      the exit status is 1, and stderr contains TEXT
    // expect explain: TEXT    `weir explain --cpu avx2` says TEXT

A program runs from its own folder, with and without -O0, unless all that it expects is of `weir explain`.
"""

import argparse
import difflib
import re
import resource
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from support import WEIR, execute

DIRECTIVE = re.compile(r"// (args|expect(?: \w+)?): ?(.*)")
MAX_FILE_BYTES = 64 << 20  # ends a program that prints for ever
MAX_SHOWN_LINES = 40
# With -O0, clang does not optimise either. That takes a third of the time, and the C must be right both ways.
UNOPTIMISING = {"WEIR_CC": "env 'CCC_OVERRIDE_OPTIONS=#O0' clang-19"}

# The options that `weir explain` shares with `weir run`, and how many words each takes.
COMPILE_OPTIONS = {"--top": 2, "--set": 2, "--cost": 2, "--memory": 2, "--exact": 1, "--no-linear": 1, "--scalar": 1}


@dataclass
class Expectations:
    arguments: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    explanations: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


def read_expectations(program: Path) -> Expectations:
    found = Expectations()
    lists = {"expect": found.lines, "expect error": found.errors, "expect explain": found.explanations}
    for name, text in DIRECTIVE.findall(program.read_text(encoding="utf-8", errors="replace")):
        if name == "args":
            found.arguments += shlex.split(text)
        elif name in lists:
            lists[name].append(text)
        else:
            found.unknown.append(name)
    return found


def limit_output() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))


def run_weir(command: str, program: Path, arguments: list[str]) -> tuple[int, str, str]:
    with tempfile.TemporaryFile() as output:
        result = execute(WEIR, command, program.name, *arguments, cwd=program.parent, stdout=output,
                         preexec_fn=limit_output, env=UNOPTIMISING if "-O0" in arguments else {})
        output.seek(0)
        return result.returncode, output.read().decode(errors="replace"), result.stderr.decode(errors="replace")


def run_faults(program: Path, expected: Expectations, level: list[str]) -> Iterator[str]:
    status, output, errors = run_weir("run", program, expected.arguments + level)
    label = " ".join(["weir run", *level])
    missing = [text for text in expected.errors if text not in errors]
    for text in missing:
        yield f"{label}: stderr lacks {text!r}"
    if missing or status != (1 if expected.errors else 0):
        yield f"{label}: exit status {status}, and on stderr:\n{errors}"
    lines = output.splitlines()[: len(expected.lines) + MAX_SHOWN_LINES]
    if lines != expected.lines:
        difference = list(difflib.unified_diff(expected.lines, lines, "expected", "got", lineterm=""))
        yield "\n".join([f"{label}: stdout differs", *difference[:MAX_SHOWN_LINES]])


def compile_arguments(arguments: list[str]) -> Iterator[str]:
    for place, word in enumerate(arguments):
        name, equals, _ = word.partition("=")
        if name in COMPILE_OPTIONS:
            yield from arguments[place:][: 1 if equals else COMPILE_OPTIONS[name]]


def explain_faults(program: Path, expected: Expectations) -> Iterator[str]:
    status, output, errors = run_weir("explain", program, ["--cpu", "avx2", *compile_arguments(expected.arguments)])
    missing = [text for text in expected.explanations if text not in output]
    for text in missing:
        yield f"weir explain: the output lacks {text!r}"
    if missing or status != 0:
        yield f"weir explain: exit status {status}, and it said:\n{output}{errors}"


def faults(program: Path) -> Iterator[str]:
    expected = read_expectations(program)
    for name in expected.unknown:
        yield f"'// {name}:' is not a kind of expectation"
    if not (expected.lines or expected.errors or expected.explanations):
        yield "it expects nothing"
    try:
        if expected.lines or expected.errors:
            yield from run_faults(program, expected, [])
            yield from run_faults(program, expected, ["-O0"])
        if expected.explanations:
            yield from explain_faults(program, expected)
    except subprocess.TimeoutExpired as timeout:
        yield str(timeout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+", help="programs, or folders that hold them directly")
    paths = parser.parse_args().paths
    programs = [program for path in paths for program in (sorted(path.glob("*.str")) if path.is_dir() else [path])]
    failed = 0
    for program in programs:
        if found := list(faults(program)):
            failed += 1
            print(f"FAIL {program}", *found, sep="\n", end="\n\n", flush=True)
    print(f"{len(programs) - failed} passed, {failed} failed")
    return 1 if failed or not programs else 0


if __name__ == "__main__":
    sys.exit(main())
