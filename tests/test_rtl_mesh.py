"""The designs of meshes, under Icarus against the simulator, and through Verilator's lint and Yosys.

WEIR_MESH_SEEDS sets the number of random meshes.
"""

import os
import re
import shutil
import sys
from unittest import mock

from support import ROOT, WEIR
from test_rtl_core import checked, compile_bench, words
from tta_support import MachineTest

sys.path.append(str(ROOT / "bench"))
import fpga  # noqa: E402
from fpga_design import Design  # noqa: E402
from fpga_gates import run_gates  # noqa: E402

GENERATOR = WEIR.parent / "unit_mesh_verilog"
SEEDS = int(os.environ.get("WEIR_MESH_SEEDS", 4))
CYCLES = 300
# The generator's host gives each of these streams a count of its own.
SOURCES = ["input0", "input1", "input2", "input3", "tile3", "tile2", "tile1", "tile0"]


def parsed(output):
    """The words that the bench prints, each as a stream, a value and a cycle; and its last line."""
    *lines, ending = output.splitlines()
    rows = map(str.split, lines)
    return [(f"{kind} {place}", int(word, 16), int(cycle)) for kind, place, word, cycle in rows], ending


def played(design, *options):
    return parsed(checked("vvp", "-n", "bench", *options, cwd=design).decode())


def by_stream(given):
    return {stream: [word for name, word, _ in given if name == stream] for stream, _, _ in given}


class RandomTraffic(MachineTest):
    def setUp(self):
        super().setUp()
        self.design = self.folder / "design"
        self.sources = [f"+{name}={self.write(name, words(*range(1000 * i + 1, 1000 * i + 1 + CYCLES)))}"
                        for i, name in enumerate(SOURCES)]

    def generate(self, seed):
        """Returns the simulator's words."""
        shutil.rmtree(self.design, ignore_errors=True)
        self.design.mkdir()
        log = self.execute(GENERATOR, seed, CYCLES, cwd=self.design).stdout.decode()
        return [(f"{'tile' if kind == 's' else 'output'} {place}", int(word), int(cycle))
                for kind, place, word, cycle in re.findall(r"([sw])(\d+)=(\d+)@(\d+)", log)]

    def test_words_and_cycles(self):
        compared = 0
        for seed in range(SEEDS):
            with self.subTest(seed):
                wanted = self.generate(seed)
                compile_bench(self.design)
                self.assertEqual(played(self.design, f"+max_cycles={CYCLES}", *self.sources),
                                 (wanted, f"stopped after {CYCLES} cycles"))
                stalled = by_stream(played(self.design, f"+max_cycles={CYCLES}", "+stalls", *self.sources)[0])
                for stream, found in stalled.items():
                    self.assertEqual(found, by_stream(wanted)[stream][:len(found)])
                compared += min(len(wanted), sum(map(len, stalled.values())))
        self.assertGreater(compared, 10 * SEEDS)

    def test_the_netlist_runs(self):
        self.enterContext(mock.patch.object(fpga, "CACHE", self.folder / "cache"))
        wanted = self.generate(3)
        self.assertGreater(len(wanted), 20)
        run = run_gates(Design(self.design).synthesise(), self.design / "sim/test_bench.v", "top",
                        plusargs=[f"+max_cycles={CYCLES}", *self.sources])
        self.assertEqual(parsed(run.output), (wanted, f"stopped after {CYCLES} cycles"))
