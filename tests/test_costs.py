"""The cost model's figures follow from the machine, and its fitting script finds the weights behind measurements."""

import contextlib
import io
import math
import random
import sys
from typing import Any

from support import ROOT
from tta_support import Description, MachineTest, shipped, without_units

sys.path.append(str(ROOT / "bench"))
import fit_costs  # noqa: E402

PROGRAM = """volatile int trips = TRIPS, sum = 1;
int main(void) {
    for (int i = 0; i < trips; i++)
        sum += sum >> 3 ^ i;
}
"""


def with_unit(machine: Description, name: str, **keys: object) -> Description:
    return machine | {"units": [unit | keys if unit["name"] == name else unit for unit in machine["units"]]}


class Figures(MachineTest):
    def cost(self, machine: Description, *options: str, trips: int = 10) -> dict[str, Any]:
        self.write("sum.c", PROGRAM)
        return self.figures("run", "sum.c", f"-DTRIPS={trips}", "--target", self.write_machine(machine), *options)[1]

    def test_more_hardware_is_larger(self) -> None:
        tiny, tta, wide = (self.cost(shipped(name)) for name in ("tiny", "tta", "wide"))
        for name in "luts", "flip_flops", "multipliers":
            self.assertLess(tiny[name], tta[name])
            self.assertLess(tta[name], wide[name])
        self.assertGreater(tiny["mhz"], wide["mhz"])
        self.assertEqual(tiny["multipliers"], 4)
        self.assertEqual(self.cost(without_units(shipped("tiny"), "mul"))["multipliers"], 0)

    def test_pipelining_shortens_the_clock(self) -> None:
        tiny = shipped("tiny")
        usual = self.cost(tiny)["mhz"]
        self.assertGreater(self.cost(with_unit(tiny, "alu", latency=2))["mhz"], usual * 1.05)
        for slower in tiny | {"delay_slots": 0}, with_unit(tiny, "mul", latency=1):
            self.assertLess(self.cost(slower)["mhz"], usual)

    def test_paths_through_a_unit_say_what_they_are_made_of(self) -> None:
        def paths(latency: int) -> list[dict[str, float]]:
            figures = self.cost(with_unit(shipped("tiny"), "lsu", latency=latency), "--cost-terms")
            return [path for path in figures["cost_paths"] if "BUS_DELAY" in path]

        # The memory is read straight onto a bus only at latency 1, and is addressed from one at any latency.
        self.assertEqual([any("BLOCK_READ_DELAY" in path for path in paths(latency)) for latency in (1, 2)],
                         [True, False])
        for latency in 2, 3:
            self.assertTrue(any("BLOCK_SETUP_DELAY" in path for path in paths(latency)))

    def test_block_ram_holds_instructions_and_data(self) -> None:
        def brams(instructions: int, data_bytes: int) -> int:
            memories = [{"name": "data", "bytes": data_bytes}]
            return int(self.cost(shipped("tiny") | {"instructions": instructions, "memories": memories})["brams"])

        # An instruction of 60 bits takes two blocks of 512 x 36, or seven of 2048 x 9.
        self.assertEqual([brams(512, 2048), brams(2048, 2048), brams(512, 16384)], [3, 8, 10])

    def test_a_large_register_file_goes_to_block_ram(self) -> None:
        def cost(registers: int, delay_slots: int) -> dict[str, Any]:
            first, *others = shipped("tiny")["register_files"]
            files = [first | {"registers": registers, "reads": 2, "writes": 1}, *others]
            return self.cost(shipped("tiny") | {"register_files": files, "delay_slots": delay_slots})

        # Each read port takes a copy. With no delay slot, the index is in no register, as block RAM needs.
        self.assertEqual(cost(48, 2)["brams"] - cost(32, 2)["brams"], 2)
        self.assertEqual(cost(48, 0)["brams"], cost(32, 0)["brams"])

    def test_a_frozen_core_is_smaller(self) -> None:
        self.assertLess(self.cost(shipped("tiny"), "--frozen")["luts"], 0.7 * self.cost(shipped("tiny"))["luts"])

    def test_energy_follows_the_work(self) -> None:
        short, long = (self.cost(shipped("tiny"), trips=trips)["joules"] for trips in (1000, 10000))
        self.assertAlmostEqual(long / short, 10, delta=1)

    def test_explain_shows_the_same_figures(self) -> None:
        figures = self.cost(shipped("tiny"))
        arguments = "explain", "sum.c", "-DTRIPS=10", "--target", "tiny"
        self.weir(*arguments, "--html", "page.html")
        for text in self.weir(*arguments).stdout.decode(), (self.folder / "page.html").read_text():
            self.assertIn(f"{figures['luts']:,} LUTs, {figures['flip_flops']:,} flip-flops", text)
            self.assertIn("MHz, set by a path from alu to ", text)
            self.assertIn("register files", text)

    def test_the_script_weighs_terms_as_weir_does(self) -> None:
        figures = self.cost(shipped("tta"), "--cost-terms")
        sample = fit_costs.Sample("tta", "shipped", False, fit_costs.sums_of(figures), {})
        rows = fit_costs.ROW.findall(fit_costs.TABLE.read_text())
        totals = {figure: fit_costs.predict(sample, figure, {name: float(weight) for kind, name, _, weight in rows
                                                             if kind == figure}) for figure, *_ in rows}
        for name in "luts", "flip_flops", "brams", "multipliers":
            self.assertEqual(round(totals[name.upper()]), figures[name])
        self.assertAlmostEqual(1000 / totals["NANOSECONDS"], figures["mhz"], delta=0.051)
        self.assertAlmostEqual(totals["PICOJOULES"] * 1e-12 / figures["joules"], 1)

    def test_the_fit_finds_hidden_weights_and_ignores_held_out_machines(self) -> None:
        chance = random.Random(1)
        samples = []
        for index in range(200):
            a, b = chance.uniform(1, 9), chance.uniform(1, 9)
            held_out = index % 4 == 0
            period = math.log(math.exp(6 * a) + math.exp(4 * b)) / 2 * (10 if held_out else 1)
            samples.append(fit_costs.Sample(str(index), "odd", held_out, [{"A": a}, {"B": b}], {"NANOSECONDS": period}))
        with contextlib.redirect_stdout(io.StringIO()) as report:
            table = fit_costs.refit("/* Kept. */\nTERM(NANOSECONDS, A, 2, 9)\nTERM(NANOSECONDS, B, 2.5, 9)\n", samples)
        self.assertEqual(table, "/* Kept. */\nTERM(NANOSECONDS, A, 2, 3)\nTERM(NANOSECONDS, B, 2.5, 2)\n")
        self.assertIn("| 50 | 900.0% |", report.getvalue())

    def test_a_check_uses_the_table_as_it_stands(self) -> None:
        samples = [fit_costs.Sample(name, "odd", True, [{"A": 10}], {"LUTS": luts})
                   for name, luts in (("near", 30), ("far", 20))]
        with contextlib.redirect_stdout(io.StringIO()) as report:
            fit_costs.check("TERM(LUTS, A, 2, 3)\n", samples)
        self.assertIn("| luts | 2 | 25.0% | +50.0% (far) |", report.getvalue())
