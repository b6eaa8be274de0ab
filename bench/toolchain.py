"""Runs compilers, and keeps what they make in the build folder under a hash of what went in."""

import hashlib
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Callable, Mapping, Sequence

from case import BUILD, Failure

SOURCES = Path(__file__).resolve().with_name("native")
GCC = "gcc"
CLANG = "clang-19"
TIME_LIMIT = 120

Argv = Sequence[str | Path]


def call(argv: Argv, env: Mapping[str, str] | None = None) -> bytes:
    """The program's standard output. Its input is empty."""
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIME_LIMIT, env=env)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if done.returncode:
        words = done.stderr.decode(errors="replace").strip()[:600]
        raise Failure(f"{Path(argv[0]).name} ended with status {done.returncode}: {words}")
    return done.stdout


def cached(name: str, key: object, make: Callable[[Path], object]) -> Path:
    """The file that `make` writes. It appears whole or not at all."""
    path = BUILD / "cache" / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}-{name}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
            make(Path(scratch, name))
            Path(scratch, name).replace(path)
    return path


def stored(name: str, content: bytes) -> Path:
    return cached(name, hashlib.sha256(content).digest(), lambda path: path.write_bytes(content))


@cache
def environment(compiler: str) -> bytes:
    """A digest of the compiler's version, the CPU's features and the shared headers."""
    macros = call([compiler, "-march=native", "-dM", "-E", "-xc", "-"])
    return hashlib.sha256(macros + b"".join(path.read_bytes() for path in sorted(SOURCES.rglob("*.h")))).digest()


def compile_c(compiler: str, flags: Sequence[str], sources: Sequence[Path]) -> Path:
    """`flags` come after the sources, so that they may name libraries."""
    key = environment(compiler), flags, [source.read_bytes() for source in sources]
    return cached(sources[0].stem, key, lambda path: call([compiler, *sources, *flags, "-o", path]))


def compile_stage(compiler: str, flags: Sequence[str], sources: Sequence[Path], macros: Mapping[str, object]) -> Path:
    defines = [f"-D{name}={value}" for name, value in macros.items()]
    # Without the last flag, calls inside a shared object could not be inlined as they are in a program.
    return compile_c(compiler, [*flags, *defines, "-lm", "-shared", "-fPIC", "-fno-semantic-interposition"], sources)
