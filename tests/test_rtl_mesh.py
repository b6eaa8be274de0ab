"""Meshes in Verilog: against the simulator under Verilator and Icarus, and through Verilator's lint and Yosys.

WEIR_MESH_SEEDS sets the number of random meshes.
"""

import math
import os
import random
import re
import shutil
import struct
import sys
import unittest
from unittest import mock

from support import ROOT, WEIR
from test_rtl_core import checked, compile_bench, emit, path_without, words
from tta_support import MachineTest, shipped

sys.path.append(str(ROOT / "bench"))
import fpga  # noqa: E402
from fpga_design import Design  # noqa: E402
from fpga_gates import run_gates  # noqa: E402

GENERATOR = WEIR.parent / "unit_mesh_verilog"
SEEDS = int(os.environ.get("WEIR_MESH_SEEDS", 2))
CYCLES = 300
# The generator's host gives each of these streams a count of its own.
SOURCES = ["input0", "input1", "input2", "input3", "tile3", "tile2", "tile1", "tile0"]
SORT, RADIO = (ROOT / "examples" / f"{name}.str" for name in ("bitonic_sort", "fm_radio"))
KEYS = random.Random(1).sample(range(10**6), 256)
ECHOES = """
int->int filter Mix(int seed) {
    int state = seed;
    work pop 1 push 1 {
        for (int i = 0; i < 12; i++) state = state * 69069 + (state >> 7) + peek(0);
        push(pop() + (state & 255));
    }
}
int->int filter Add { work pop 2 push 1 { push(pop() + (pop() >> 1)); } }
int->int pipeline Echoes {
    add Mix(1);
    add feedbackloop {
        join roundrobin;
        body pipeline { add Add; add Mix(2); };
        loop Mix(3);
        split duplicate;
        for (int i = 0; i < 64; i++) enqueue(i);
    };
    add Mix(4);
}
"""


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

    @unittest.skipUnless(os.environ.get("LONG"), "takes about 6 s of CPU")
    def test_the_netlist_runs(self):
        self.enterContext(mock.patch.object(fpga, "CACHE", self.folder / "cache"))
        wanted = self.generate(3)
        self.assertGreater(len(wanted), 20)
        run = run_gates(Design(self.design).synthesise(), self.design / "sim/test_bench.v", "top",
                        plusargs=[f"+max_cycles={CYCLES}", *self.sources])
        self.assertEqual(parsed(run.output), (wanted, f"stopped after {CYCLES} cycles"))


class Programs(MachineTest):
    def agree(self, program, stdin, *options):
        """Returns the figures. With --rtl a run fails unless each word leaves the Verilog in the simulator's cycle."""
        command = "run", program, "--target", "mesh2x2", *options
        wanted, simulated = self.figures(*command, stdin=stdin)
        found, verilated = self.figures(*command, "--rtl", stdin=stdin)
        self.assertEqual((found.stdout, verilated["cycles"]), (wanted.stdout, simulated["cycles"]))
        self.assertGreaterEqual(verilated["compared_words"], verilated["outputs"])
        self.assertGreater(verilated["tiles"], 1)
        return verilated

    def test_fm_radio(self):
        phases = [30 * math.sin(i / 300) for i in range(40000)]
        signal = b"".join(struct.pack("<2f", math.cos(phase), math.sin(phase)) for phase in phases)
        self.assertEqual(self.agree(RADIO, signal, "-n", 20)["outputs"], 20)

    def test_sort(self):
        self.assertEqual(self.agree(SORT, words(*KEYS))["outputs"], len(KEYS))

    def test_a_feedback_loop(self):
        self.assertEqual(self.agree(self.write("echoes.str", ECHOES), words(*KEYS))["outputs"], len(KEYS))

    def test_a_frozen_design_runs_to_the_cycle(self):
        options = "--target", "mesh2x2", "--frozen"
        program = self.write("echoes.str", ECHOES)
        result, figures = self.figures("run", program, *options, "-n", 8, stdin=words(*KEYS))
        design = emit(self.folder, program, *options)
        self.assertIn("// Input 0: each int, in 1 word\n", (design / "mesh2x2_top.v").read_text())
        given, ending = played(design, f"+input0={self.write('keys', words(*KEYS))}", "+outputs=8")
        self.assertEqual(words(*(word for _, word, _ in given)), result.stdout)
        self.assertEqual(ending, f"stopped after {figures['cycles']} cycles")
        self.assertLess(figures["luts"], self.figures("run", program, *options[:2], stdin=words(*KEYS))[1]["luts"])

    def test_a_word_passes_before_the_cache_miss_of_its_cycle(self):
        cache = {"lines": 1, "line_bytes": 4, "miss_cycles": 2}
        core = shipped("tile") | {"memories": [{"name": "data", "bytes": 1024, "cache": cache}]}
        mesh = self.write_machine({"version": 1, "mesh": {"width": 1, "height": 1, "core": core}})
        program = self.write("p.str", "int->int filter Top { work pop 1 push 1 { push(pop() * 3); } }")
        options = program, "--target", mesh
        design = emit(self.folder, *options, "--frozen")
        given, _ = played(design, f"+input0={self.write('keys', words(*KEYS))}", "+outputs=6")
        for count in (5, 6):
            figures = self.figures("run", *options, "--frozen", "-n", count, stdin=words(*KEYS))[1]
            self.assertEqual(figures["cycles"], given[count - 1][2] + 1)

    def test_the_bench_waits_for_a_long_round(self):
        program = self.write("slow.str", ECHOES.replace("i < 12", "i < 9000"))
        options = program, "--top", "Mix", "--set", "seed=1", "--target", "mesh2x1"
        self.weir("build", *options, "--emit", "verilog", "-o", "design")
        quiet = re.search(r"QUIET = 64'd(\d+);", (self.folder / "design/sim/mesh2x1_bench.v").read_text())
        self.assertGreater(int(quiet[1]), self.figures("run", *options, "-n", 1, stdin=words(*KEYS))[1]["cycles"])

    def test_a_listing_and_no_image(self):
        self.weir("build", SORT, "--target", "mesh2x2", "--emit", "asm", "-o", "sort.asm")
        listing = (self.folder / "sort.asm").read_text()
        self.assertEqual(re.findall(r"^# tile (\d), at", listing, re.M), list("0123"))
        self.assertRegex(listing, r"\nswitch \d, step 0: \d+ from core to \w+")
        self.assertRegex(listing, r"-> network\.\w+\.put\d")
        self.assert_fails(f"build {SORT} --target mesh2x2 -o sort", "give --emit verilog or --emit asm", status=2)

    def test_a_missing_tool_is_named(self):
        result = self.weir("run", SORT, "--target", "mesh2x2", "--rtl", status=1,
                           env={"PATH": str(path_without(self.folder, "verilator"))})
        self.assertIn("install the package verilator", result.stderr.decode())
