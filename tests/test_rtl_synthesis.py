"""Usage: test_rtl_synthesis.py [FAMILY MACHINE [OPTION...]]

A generated design passes Yosys and nextpnr, and its netlist still runs the program. With arguments, this is tried on
any machine and family: `test_rtl_synthesis.py ecp5 tiny --frozen`.
"""

import json
import os
import sys
import unittest
from unittest import mock

from support import ROOT, WEIR
from tta_support import MachineTest

sys.path.append(str(ROOT / "bench"))
import fpga  # noqa: E402
from fpga_design import Design, emit_design  # noqa: E402

# Words and bytes in memory, a call, a loop, a shift and the console.
PROGRAM = """void weir_op_stdout(unsigned character);
static volatile unsigned char letters[8] = "weir";
static volatile unsigned sum = 0x12345678;
__attribute__((noinline)) static void show(unsigned digit) { weir_op_stdout('a' + (digit & 15)); }
int main(void) {
    for (int i = 0; letters[i]; i++) {
        letters[7] = letters[i] + i;
        sum = (sum >> (letters[7] & 3)) * 13 + letters[7];
        show(sum);
    }
    return sum & 63;
}
"""
SMALL = {
    "version": 1, "delay_slots": 2, "buses": [{"name": "b", "count": 2, "immediate_bits": 12}],
    "register_files": [
        {"name": "r", "registers": 6, "writes": [["b0"]]},
        {"name": "flag", "registers": 1, "bits": 1},
        {"name": "long", "kind": "immediate", "templates": [{"name": "word", "buses": ["b1"]}]}],
    "units": [
        {"name": "alu", "operations": ["@basic", "shru"], "inputs": [["b0"], ["b1"]]},
        {"name": "lsu", "operations": ["ld32", "ldu8", "st32", "st8"], "latency": 2, "inputs": [["b1"], ["b0"]],
         "outputs": [["b0"]]},
        {"name": "console", "operations": ["stdout"], "inputs": [["b0"]]}]}


def expected() -> tuple[str, int]:
    total, text = 0x12345678, ""
    for index, letter in enumerate(b"weir"):
        total = ((total >> (letter + index & 3)) * 13 + letter + index) % 2 ** 32
        text += chr(ord("a") + total % 16)
    return text, total % 64


class Synthesis(MachineTest):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.object(fpga, "CACHE", self.folder / "cache"))

    def build(self, machine: str, *options: str) -> tuple[Design, dict[str, float]]:
        arguments = [str(self.write("show.c", PROGRAM)), "--target", machine, *options]
        text, status = expected()
        result, figures = self.figures("run", *arguments, status=status)
        self.assertEqual(result.stdout.decode(), text)
        return emit_design(WEIR, arguments, self.folder / "design"), figures

    def assert_runs(self, design: Design, netlist: fpga.Netlist, cycles: float) -> None:
        text, status = expected()
        run = design.run_gates(netlist)
        self.assertEqual(run.output.splitlines()[:2], [text, f"exit status {status} after {cycles} cycles"])
        self.assertGreater(run.switched_loads, cycles)

    def small(self) -> str:
        return str(self.write("small.json", json.dumps(SMALL)))

    def try_family(self, family: fpga.Family, machine: str, *options: str) -> dict[str, float]:
        design, figures = self.build(machine, *options)
        netlist = design.synthesise(family)
        self.assert_runs(design, netlist, figures["cycles"])
        mhz = fpga.route(netlist).mhz
        self.assertGreater(mhz, 10)
        return {**netlist.area, "mhz": round(mhz, 1), "cycles": figures["cycles"]}

    def test_ice40_routes_and_runs(self) -> None:
        self.assertGreater(self.try_family(fpga.ICE40, self.small())["brams"], 0)

    def test_ecp5_runs_and_has_the_modelled_area(self) -> None:
        design, figures = self.build(self.small())
        netlist = design.synthesise(fpga.ECP5)
        self.assert_runs(design, netlist, figures["cycles"])
        for name, count in netlist.area.items():
            self.assertAlmostEqual(figures[name], count, delta=0.15 * count, msg=f"{name}: run bench/fit_costs.py")

    def test_a_missing_tool_is_named(self) -> None:
        self.enterContext(mock.patch.dict(os.environ, PATH=str(self.folder)))
        with self.assertRaisesRegex(fpga.FlowError, "package yosys"):
            fpga.call(["yosys", "--version"])


def main(family: str, machine: str, *options: str) -> None:
    case = Synthesis()
    case.setUp()
    try:
        print(case.try_family(fpga.FAMILIES[family], os.path.abspath(machine) if "." in machine else machine, *options))
    finally:
        case.doCleanups()


if __name__ == "__main__":
    if len(sys.argv) > 2 and sys.argv[1] in fpga.FAMILIES:
        main(*sys.argv[1:])
    else:
        unittest.main()
