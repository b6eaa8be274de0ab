"""Run one generated program through weir in several ways, and compare with the model and with -O0."""

import platform
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support import WEIR, execute

from .compose import Program
from .irregular import FAILURE_MARK
from .items import INT, Array

TOLERANCE = 2e-5  # of the largest output, or of 1 if that is larger


def other_targets() -> list[list[str]]:
    targets = [["--scalar"], ["--no-linear"]]
    if platform.machine() == "x86_64":
        targets.append(["--cpu", "x86-64"])
        if " avx2 " in Path("/proc/cpuinfo").read_text():
            targets.append(["--cpu", "haswell"])
    return targets


def option_sets(program: Program, thorough: bool) -> list[list[str]]:
    """Besides -O0. Each costs a compilation, so unless `thorough` the seeds share the targets out."""
    targets: list[list[str]] = [[], *other_targets()]
    if thorough:
        return targets + [["--exact", *target] for target in targets]
    second = targets[1 + program.seed % (len(targets) - 1)]
    if program.output is INT:
        return [[], second]
    return [[], ["--exact"], second] if program.seed % 2 else [[], ["--exact", *second]]


@dataclass(frozen=True)
class Outcome:
    items: Array
    status: int
    errors: str


def differences(got: Array, wanted: Array, exact: bool) -> Iterator[str]:
    if len(got) != len(wanted):
        yield f"{len(got)} outputs, not {len(wanted)}"
    got, wanted = got[:len(wanted)], wanted[:len(got)]
    if exact:
        wrong = np.flatnonzero(got.view(f"u{got.itemsize}") != wanted.view(f"u{got.itemsize}"))
    else:
        wrong = np.flatnonzero(~(np.abs(got - wanted) <= TOLERANCE * np.abs(wanted).max(initial=1)))
    if len(wrong):
        yield f"output {wrong[0]} is {got[wrong[0]]!r}, not {wanted[wrong[0]]!r}; {len(wrong)} of {len(got)} differ"


class Trial:
    """Leaves the program and its inputs in `folder`."""

    def __init__(self, program: Program, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.source = f"seed{program.seed}.str"
        (folder / self.source).write_text(program.text)

    def run(self, arguments: list[str]) -> Outcome:
        result = execute(WEIR, "run", self.source, *arguments, cwd=self.folder, env={"WEIR_CACHE": "cache"})
        dtype = np.dtype(self.program.output.dtype)
        items = np.frombuffer(result.stdout, dtype, len(result.stdout) // dtype.itemsize)
        return Outcome(items, result.returncode, result.stderr.decode(errors="replace"))

    def failure_position(self) -> str:
        text = self.program.text
        line = text.count("\n", 0, text.index(FAILURE_MARK)) + 1
        return f"{self.source}:{line}:"

    def against_model(self, got: Outcome, items: Array) -> Iterator[str]:
        outputs, fails = self.program.model(items)
        if got.status != fails or (fails and not got.errors.startswith(self.failure_position())):
            yield f"status {got.status}, where the model {'fails' if fails else 'succeeds'}: {got.errors}"
        yield from differences(got.items, np.array(outputs, self.program.output.dtype), self.program.output is INT)

    def against_written(self, arguments: list[str], written: Outcome) -> Iterator[str]:
        got = self.run(arguments)
        if (got.status, got.errors) != (written.status, written.errors):
            yield f"status {got.status} and {got.errors!r}, not {written.status} and {written.errors!r}"
        yield from differences(got.items, written.items, self.program.output is INT or "--exact" in arguments)

    def label(self, arguments: list[str], judge: str, faults: Iterator[str]) -> list[str]:
        return [f"weir run {self.source} {' '.join(arguments)}, against {judge}: {fault}" for fault in faults]

    def faults_on(self, items: Array, options: list[list[str]]) -> list[str]:
        reading = ["-i", f"seed{self.program.seed}-{len(items)}.{self.program.input.extension}"]
        items.tofile(self.folder / reading[1])
        written = self.run([*reading, "-O0"])
        faults = self.label([*reading, "-O0"], "the model", self.against_model(written, items))
        runs = [(reading + more, written) for more in options]
        if len(written.items) > 1:
            # An error after the last output that is wanted is no error.
            limit = len(written.items) if written.status else len(written.items) * 2 // 3
            runs.append(([*reading, "-n", str(limit)], Outcome(written.items[:limit], 0, "")))
        for arguments, wanted in runs:
            faults += self.label(arguments, "-O0", self.against_written(arguments, wanted))
        return faults

    def faults(self, thorough: bool = False) -> list[str]:
        """What goes wrong on the shortest input on which anything does."""
        options = option_sets(self.program, thorough)
        try:
            return next(filter(None, (self.faults_on(items, options) for items in self.program.inputs())), [])
        except subprocess.TimeoutExpired as timeout:
            return [str(timeout)]
