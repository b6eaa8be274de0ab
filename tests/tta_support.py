"""What the tests of transport-triggered machines share."""

import json
import os
from typing import Any

from support import ROOT, WEIR, Result, WeirTest, execute

Description = dict[str, Any]


def shipped(name: str) -> Description:
    description: Description = json.loads((ROOT / "machines" / f"{name}.json").read_text())
    return description


def without_units(description: Description, *names: str) -> Description:
    return description | {"units": [unit for unit in description["units"] if unit["name"] not in names]}


def compile_c_library() -> None:
    """The first use of a machine does so with a note, which a test that compares messages must not see."""
    execute(WEIR, "build", ROOT / "examples" / "crc32.c", "--target", "tta", "-o", os.devnull).check_returncode()


class MachineTest(WeirTest):
    def write_machine(self, description: Description) -> str:
        return self.write("machine.json", json.dumps(description)).name

    def figures(self, *arguments: object, **options: Any) -> tuple[Result, dict[str, Any]]:
        """Run a command with --stats."""
        command, *rest = arguments
        result = self.weir(command, "--stats", "stats.json", *rest, **options)
        return result, json.loads((self.folder / "stats.json").read_text())

    def assert_fails(self, arguments: str, *texts: str, status: int = 1) -> Result:
        result = self.weir(*arguments.split(), status=status)
        for text in texts:
            self.assertIn(text, result.stderr.decode())
        return result
