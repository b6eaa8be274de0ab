"""What the Python tests share: where weir is, how to run it, and a folder for each test."""

import os
import stat
import subprocess
import tempfile
import unittest
from contextlib import suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
WEIR = Path(os.environ.get("WEIR", ROOT / "build" / "weir")).resolve()
TIMEOUT_SECONDS = 120

Result = subprocess.CompletedProcess[bytes]


def execute(*command: object, stdin: bytes = b"", env: dict[str, str] | None = None, **options: Any) -> Result:
    """Run a program to its end. `env` adds to the environment, and `options` go to subprocess.run."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT_SECONDS} | options
    return subprocess.run([str(word) for word in command], input=stdin, env=os.environ | (env or {}), **options)


def bytes_written(pid: int, folder: Path) -> int:
    """The size of the largest file in `folder`, with or without a name, that a process has open for writing."""
    with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
        return max((link.stat().st_size for link in Path(f"/proc/{pid}/fd").iterdir()
                    if link.readlink().parent == folder.resolve() and link.lstat().st_mode & stat.S_IWUSR), default=0)
    return 0


class WeirTest(unittest.TestCase):
    """Each test has an empty `folder`, in which its commands run."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="weir-test-")))

    def write(self, name: str, contents: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def execute(self, *command: object, status: int = 0, **options: Any) -> Result:
        """Run a program, and fail the test unless it exits with `status`."""
        options.setdefault("cwd", self.folder)
        result = execute(*command, **options)
        said = (result.stdout or b"")[-500:] + (result.stderr or b"")
        self.assertEqual(result.returncode, status, f"{result.args} said:\n{said.decode(errors='replace')}")
        return result

    def weir(self, *arguments: object, status: int = 0, **options: Any) -> Result:
        return self.execute(WEIR, *arguments, status=status, **options)
