"""The scheduler finds a way on the random machines whose connections are hardest."""

import tempfile
import unittest
from pathlib import Path

from random_machines import random_machine_text
from support import WEIR, execute

HARD_MACHINES = {
    13: "a spill must pass through another unit",
    37: "a spill's address must pass through one of four registers",
    65: "both operands need the same unit to pass them on",
    89: "both operands need the one immediate register",
    97: "only one bus has negative constants, and it reaches no register",
    133: "a jump's target passes through a file that holds its guard",
    211: "the buses have different guards",
    249: "no guarded move can copy a register",
    280: "the register files form a ring",
    528: "only an adder's trigger can take -1",
}


class RouteTest(unittest.TestCase):
    def test_hard_machines(self):
        for seed, difficulty in HARD_MACHINES.items():
            with self.subTest(difficulty), tempfile.TemporaryDirectory(prefix="weir-test-") as folder:
                machine = Path(folder, "machine.json")
                machine.write_text(random_machine_text(seed))
                result = execute(Path(WEIR).with_name("unit_schedule"), seed, 1, machine)
                self.assertEqual(result.returncode, 0, result.stderr.decode())
