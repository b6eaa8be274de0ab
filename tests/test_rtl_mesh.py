"""The designs of meshes, under Icarus against the simulator, and through Verilator's lint.

WEIR_MESH_SEEDS sets the number of random meshes.
"""

import os
import re
import shutil

from support import WEIR
from test_rtl_core import checked, compile_bench, words
from tta_support import MachineTest

GENERATOR = WEIR.parent / "unit_mesh_verilog"
SEEDS = int(os.environ.get("WEIR_MESH_SEEDS", 4))
CYCLES = 300
# The generator's host gives each of these streams a count of its own.
SOURCES = ["input0", "input1", "input2", "input3", "tile3", "tile2", "tile1", "tile0"]


def played(design, *options):
    """The words that the bench prints, each as a stream, a value and a cycle; and its last line."""
    *lines, ending = checked("vvp", "-n", "bench", *options, cwd=design).decode().splitlines()
    rows = map(str.split, lines)
    return [(f"{kind} {place}", int(word, 16), int(cycle)) for kind, place, word, cycle in rows], ending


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
