"""Runs the weir compiler, which has the cache, and loads the machine code that it writes."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ._stream import Array, Error, Program, Stream

_COMPILER = Path(__file__).absolute().with_name("weir")

# The compiler's cache goes by paths. So the temporary folder is its standard input, which has one name in every run.
_FOLDER = "/proc/self/fd/0/"
_SOURCE = "source.str"
_IMPORT = re.compile(r'(\bimport\s*")([^"\\\n]+)(?=")')
_LONGEST_ARGUMENT = 128 * 1024 - 1
_LOADER_FAILED = 127


class CompileError(Error):
    """The program, a parameter or an option is in error. The message has every error, with its source line."""


@dataclass(frozen=True)
class Options:
    """The compiler's options, which are those of the command line. `optimise=False` is -O0."""

    top: str | None = None
    optimise: bool = True
    linear: bool = True
    exact: bool = False
    cost: Literal["time", "flops"] = "time"
    cpu: str = "native"
    scalar: bool = False
    memory: int | None = None

    def _arguments(self) -> list[str]:
        flags = {"-O0": not self.optimise, "--no-linear": not self.linear, "--exact": self.exact,
                 "--scalar": self.scalar}
        values = {"top": self.top, "cost": self.cost, "cpu": self.cpu, "memory": self.memory}
        return ([flag for flag, given in flags.items() if given] +
                [f"--{name}={value}" for name, value in values.items() if value is not None])


def compile(program: str | os.PathLike[str], options: Options = Options(), /,
            **parameters: ArrayLike | os.PathLike[str]) -> Stream:
    """Compiles a program, given as the path of a .str file or as its text, and returns an instance of it.

    Each keyword is a parameter of the top-level stream. Those that are not live become constants of the code.
    """
    if not isinstance(options, Options):
        raise TypeError(f"the second argument must be a weir.Options, not {type(options).__name__}; "
                        "the program's parameters are keywords")
    with tempfile.TemporaryDirectory(prefix="weir-") as name:
        folder = Path(name)
        path = _write_source(program, folder) if _is_source(program) else os.fspath(program)
        settings = [_setting(key, value, folder) for key, value in parameters.items()]
        _run(["build", "--emit=python", f"--output={folder}", *options._arguments(), *settings, "--", path], folder)
        [library] = folder.glob("*/_program.so")
        return Stream(Program(str(library), _FOLDER), {})


def _is_source(program: str | os.PathLike[str]) -> bool:
    return isinstance(program, str) and ("\n" in program or "{" in program and not program.endswith(".str"))


def _quoted(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def _write_source(text: object, folder: Path) -> str:
    """Text has no folder of its own, so its imports are taken from the current one."""
    def anchor(found: re.Match[str]) -> str:
        return found[1] + _quoted(os.path.join(os.getcwd(), found[2])) if os.path.isfile(found[2]) else found[0]

    (folder / _SOURCE).write_text(_IMPORT.sub(anchor, str(text)), "utf-8", "surrogateescape")
    return _FOLDER + _SOURCE


def _literal(value: object) -> str:
    """Python's numbers and nested lists of them, in StreamIt."""
    if isinstance(value, list):
        return "{" + ",".join(map(_literal, value)) + "}"
    if isinstance(value, complex):
        return f"{value.real!r}{value.imag:+}i"
    if isinstance(value, str):
        return f'"{_quoted(value)}"'
    if value == -2**31 and isinstance(value, int):
        return "0x80000000"
    return repr(value).lower()


def _setting(name: str, value: object, folder: Path) -> str:
    if not name.isidentifier():
        raise TypeError(f"{name!r} is not the name of a parameter")
    array = np.asarray(os.fspath(value) if isinstance(value, os.PathLike) else value)
    if array.dtype.kind not in "biufcU":
        raise TypeError(f"the parameter '{name}' must be a number, a string or an array, not {value!r}"
                        + "; options are the second argument, with no keyword" * isinstance(value, Options))
    if array.dtype.kind in "fc" and not np.isfinite(array).all():
        raise ValueError(f"the parameter '{name}' must be finite")
    setting = f"--set={name}={_literal(array.tolist())}"
    if len(os.fsencode(setting)) <= _LONGEST_ARGUMENT:
        return setting
    return f"--set={name}={_from_file(name, array, folder)}"


def _from_file(name: str, array: Array, folder: Path) -> str:
    """For an array that is too long for a command line."""
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise ValueError(f"the parameter '{name}' is over 128 KB as text, which only a row of ints or floats may be")
    (folder / f"{name}.txt").write_text("\n".join(map(repr, array.tolist())))
    return f'init_array_1D_{"float" if array.dtype.kind == "f" else "int"}("{_FOLDER}{name}.txt", {len(array)})'


def _run(arguments: list[str], folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        result = subprocess.run([str(_COMPILER), *arguments], stdin=descriptor, stderr=subprocess.PIPE)
    finally:
        os.close(descriptor)
    said = result.stderr.decode(errors="replace").replace(_FOLDER, "").rstrip()
    said = re.sub(r"--set: |--set (?=\w+=VALUE)", "", said)
    if result.returncode == _LOADER_FAILED:
        raise OSError(f"the weir compiler needs GLib, Jansson, libsndfile and libgfortran, and cannot start: {said}")
    if result.returncode:
        raise CompileError(said or f"the weir compiler ended with the status {result.returncode}")
