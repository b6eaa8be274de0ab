"""Frozen cores: the same run as on the whole machine, from less hardware."""

import re

from random_machines import random_machine
from support import ROOT
from test_rtl_core import bench, compare, emit, sent, words
from tta_support import MachineTest

SCALER = """
#include <weir/machine.h>
int main(void) {
    for (unsigned sum = 0;;)
        weir_send((sum = 3 * sum + weir_receive()) >> 1);
}
"""
PRINTER = """
#include <stdio.h>
int main(void) {
    for (volatile unsigned x = 27, steps = 0; steps < 4; steps++, x = x * 0x9e3779b1 >> 7)
        printf("%u %x\\n", x, -x);
    return 3;
}
"""


class FrozenTest(MachineTest):
    def test_the_run_is_the_same_and_the_hardware_is_less(self):
        program = ROOT / "examples" / "sudoku.c"
        for target in ["tiny", "tta", "wide"]:
            with self.subTest(target):
                wanted, whole = self.figures("run", program, "--target", target)
                found, frozen = self.figures("run", program, "--target", target, "--frozen")
                self.assertEqual(found.stdout, wanted.stdout)
                for name in ["cycles", "operations", "instructions"]:
                    self.assertEqual(frozen[name], whole[name], name)
                for name in ["luts", "brams", "instruction_bits"]:
                    self.assertLess(frozen[name], whole[name], name)

    def test_a_compressed_program_runs(self):
        program = self.write("printer.c", PRINTER)
        roms = ""
        for machine in ["tta", 3, 8]:
            with self.subTest(machine):
                target = machine if machine == "tta" else self.write_machine(random_machine(machine))
                compare(self.folder, program, target, "--frozen", verilator=False)
                roms += next(self.folder.glob("design/*_rom.v")).read_text()
        self.assertIn('rom_style = "block"', roms)
        self.assertRegex(roms, r"case \(stored")

    def test_a_small_program_is_all_logic(self):
        program = self.write("scaler.c", SCALER)
        design = emit(self.folder, program, "--target", "tta", "--frozen")
        self.assertIn('rom_style = "logic"', (design / "tta_rom.v").read_text())
        units = re.findall(r"// The unit (\w+)", (design / "tta_core.v").read_text())
        self.assertEqual([unit for unit in units if not unit.startswith("alu")], ["stream"])
        self.assertFalse((design / "weir_data_memory.v").exists())
        result, figures = self.figures("run", program, "--target", "tta", "--frozen", stdin=words(2, 4, 6))
        self.assertEqual(result.stdout, words(1, 5, 18))
        self.assertEqual(figures["brams"], 0)
        self.write("words", words(2, 4, 6))
        output, ending, cycles = bench(design, "+input=../words")
        self.assertEqual((sent(output), ending, cycles), ([1, 5, 18], "input ended", figures["cycles"]))

    def test_programs_that_use_next_to_nothing(self):
        for text, ending in [("return 7;", "exit status 7"), ("for (;;);", "stopped")]:
            program = self.write("idle.c", f"int main(void) {{ {text} }}")
            design = emit(self.folder, program, "--target", "wide", "--frozen")
            self.assertEqual(bench(design, "+max_cycles=20")[1], ending)
