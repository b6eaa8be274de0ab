"""What the tests of threads and of MPI share: programs to split, and input for them."""

import json
import os
from pathlib import Path

import numpy as np

from support import ROOT, WeirTest

PARTS = ROOT / "tests" / "threads" / "parts.str"
ITEMS = 400_003


def eager(how: str = "parts") -> dict[str, str]:
    return {"WEIR_EAGER_THREADS": how}


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class ThreadTest(WeirTest):
    """Has noise in noise.f32, and the same with one item that makes `Shape` fail in bad.f32."""

    def setUp(self) -> None:
        super().setUp()
        self.noise = np.random.default_rng(4).uniform(-1, 1, ITEMS).astype(np.float32)
        self.noise.tofile(self.folder / "noise.f32")
        np.where(np.arange(ITEMS) == 300_001, np.float32(7), self.noise).tofile(self.folder / "bad.f32")

    def figure(self, key: str) -> int:
        return int(json.loads((self.folder / "stats.json").read_text())[key])

    def threads_used(self) -> int:
        return self.figure("threads")

    def assert_same_bytes(self, got: bytes, wanted: bytes) -> None:
        self.assertEqual(len(got), len(wanted))
        self.assertTrue(wanted)
        different = np.flatnonzero(np.frombuffer(got, np.uint8) != np.frombuffer(wanted, np.uint8))
        self.assertFalse(len(different), f"bytes differ from {different[:1]} on")
