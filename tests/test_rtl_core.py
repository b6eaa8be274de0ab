"""The Verilog of whole processors, against the simulator: output, exit status and the exact count of cycles.

By hand, for more machines, each under Verilator and Icarus and through Verilator's lint:

    python3 test_rtl_core.py [--seeds FIRST END] [--harsh] [--program FILE.c] [MACHINE...]
"""

import argparse
import json
import random
import re
import shutil
import struct
import sys
import tempfile
import unittest
from pathlib import Path

from random_machines import random_machine
from support import ROOT, WEIR, execute
from tta_support import Description, MachineTest, shipped, without_units

WORKOUT = ROOT / "tests" / "rtl" / "workout.c"
MAX_CYCLES = 20_000_000
SUMMARY = re.compile(rb"(.*?)(exit status \d+|fault|input ended|still running) after (\d+) cycles\n", re.DOTALL)

Ending = tuple[bytes, int, int]  # the output, the exit status and the cycles


def harsh_machine(seed: int) -> Description:
    """A random machine with what random_machines.py leaves out: caches, more ports on a memory and a deep pipeline."""
    chance, machine = random.Random(seed), random_machine(seed)
    machine["delay_slots"] = seed % 8
    memory = machine["memories"][0]
    memory["bytes"] = chance.choice([8192, 12288, 40000])
    memory["cache"] = {"lines": chance.choice([1, 2, 16]), "line_bytes": chance.choice([4, 16, 64]),
                       "miss_cycles": chance.choice([1, 2, 7])}
    machine["units"].append({"name": "more_lsu", "operations": ["@loads", "@stores"], "latency": chance.randint(1, 3)})
    return machine


def checked(*command: object, cwd: Path) -> bytes:
    result = execute(*command, cwd=cwd)
    assert result.returncode == 0, f"{result.args} said:\n{(result.stdout + result.stderr).decode()[-3000:]}"
    return result.stdout + result.stderr


def run(folder: Path, program: object, *options: object, stdin: bytes = b"") -> Ending:
    (folder / "stats.json").unlink(missing_ok=True)
    result = execute(WEIR, "run", program, "--stats", "stats.json", "--max-cycles", MAX_CYCLES, *options, cwd=folder,
                     stdin=stdin)
    assert b"error:" not in result.stderr, result.stderr.decode()
    return result.stdout, result.returncode, json.loads((folder / "stats.json").read_text())["cycles"]


def emit(folder: Path, program: object, *options: object) -> Path:
    """Write a design, lint it, and compile its bench with Icarus."""
    design = folder / "design"
    shutil.rmtree(design, ignore_errors=True)
    checked(WEIR, "build", program, "--emit", "verilog", "-o", design, *options, cwd=folder)
    sources = sorted(design.glob("*.v"))
    said = checked("verilator", "--lint-only", "-Wall", *sources, cwd=design)
    said += checked("iverilog", "-g2005", "-o", "bench", *sources, *design.glob("sim/*.v"), cwd=design)
    assert not said, said.decode()
    return design


def bench(design: Path, *options: str) -> tuple[bytes, str, int]:
    said = checked("vvp", "-n", "bench", *options, cwd=design)
    match = SUMMARY.fullmatch(said)
    assert match, said.decode(errors="replace")
    return match[1], match[2].decode(), int(match[3])


def compare(folder: Path, program: Path, target: object, verilator: bool = True, icarus: bool = True) -> int:
    """Return the cycles."""
    output, status, cycles = expected = run(folder, program, "--target", target)
    if verilator:
        found = run(folder, program, "--target", target, "--rtl")
        assert found == expected, f"Verilator gives {found}, and the simulator {expected}"
    if icarus:
        ending = bench(emit(folder, program, "--target", target), f"+max_cycles={2 * cycles}")
        assert ending == (output, f"exit status {status}", cycles), f"Icarus gives {ending}, the simulator {expected}"
    return cycles


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("machines", nargs="*")
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 0])
    parser.add_argument("--harsh", action="store_true", help=harsh_machine.__doc__)
    parser.add_argument("--program", type=Path, default=WORKOUT)
    parser.add_argument("--only", choices=["verilator", "icarus"])
    options = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory(prefix="weir-test-") as name:
        targets = [Path(machine).resolve() if "." in machine else machine for machine in options.machines]
        for seed in range(*options.seeds):
            targets.append(Path(name) / f"random{seed}.json")
            Path(targets[-1]).write_text(json.dumps((harsh_machine if options.harsh else random_machine)(seed)))
        for target in targets:
            try:
                cycles = compare(Path(name), options.program.resolve(), target, options.only != "icarus",
                                 options.only != "verilator")
                print(f"{Path(target).name}: {cycles} cycles", flush=True)
            except AssertionError as error:
                failures += 1
                print(f"{Path(target).name}: FAILED: {error}", flush=True)
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
