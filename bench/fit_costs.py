"""Fits the cost model to Yosys and nextpnr, rewrites src/rtl/cost_table.def, and prints its errors.

weir counts the terms of each design, and this only weighs them. Every third machine, and the shipped ones, are
held out of the fit. Build weir again afterwards. With --check, it only prints the errors of the table as it stands.
"""

import argparse
import json
import math
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from fit_machines import seeded_machine
from fpga import ROOT, FlowError, call, routed_mhz
from fpga_design import Design, emit_design
from tta import print_table

TABLE = ROOT / "src" / "rtl" / "cost_table.def"
PROGRAM = Path(__file__).resolve().with_name("fit_program.c")
EXPLORED = PROGRAM.with_name("fit_explored.jsonl")  # from fronts that `weir explore` found, a machine to a line
ROW = re.compile(r"^TERM\((\w+), (\w+), ([^,]+), ([^)]+)\)", re.MULTILINE)
KERNELS = [1, 2, 35, 4, 6, 39, 15, 23]
PULL = 0.15  # doubling a weight costs the fit as much as an error of 10% on one machine
KNOWN = {"BLOCK_READ_DELAY"}  # from nextpnr's reports; left free, it trades against the delays that come with it
SMALL_LUTS, LARGE_LUTS = 3500, 6000  # routing a large design takes minutes, so few are routed
SOFTNESS = 0.5  # of the maximum over paths, in nanoseconds, as in src/rtl/cost.c
LEAST_SIZE = 1  # for a relative error: a count may be 0

# Assumed, at the 1.1 V of an ECP5's core. No power was measured.
LOAD_PICOJOULES = 0.2  # for a change at one input of a cell, with its wire
CLOCK_PICOJOULES = 0.05  # for a flip-flop in a cycle
BRAM_PICOJOULES = 15  # for a block RAM in a cycle

Terms = dict[str, float]


@dataclass(frozen=True)
class Plan:
    name: str
    kind: str
    machine: str  # its description
    options: tuple[str, ...]
    held_out: bool
    most_routed_luts: float
    switched: bool  # its netlist is run, for its energy


@dataclass(frozen=True)
class Sample:
    name: str
    kind: str
    held_out: bool
    sums: list[Terms]  # the counts, with those of each path in turn
    measured: Terms  # by figure


def plan_of(kind: str, number: int, machine: str) -> Plan:
    options = f"-DKERNELS={KERNELS[number // 3 % len(KERNELS)]}", *["--frozen"] * (number % 7 == 0)
    held_out = number % 3 == 2
    return Plan(f"{kind}{number}", kind, machine, options, held_out, switched=number % 4 == 0,
                most_routed_luts=LARGE_LUTS if held_out or number % 4 == 1 else SMALL_LUTS)


def seeded_plan(seed: int) -> Plan:
    connected = seed % 4 == 1
    return plan_of("connected" if connected else "sparse", seed, json.dumps(seeded_machine(seed, connected)))


def plans(count: int) -> list[Plan]:
    made = [plan_of("explored", line, machine) for line, machine in enumerate(EXPLORED.read_text().splitlines())]
    made += map(seeded_plan, range(count))
    return made + [Plan(name, "connected", (ROOT / "machines" / f"{name}.json").read_text(), ("-DKERNELS=7",),
                        held_out=True, most_routed_luts=math.inf, switched=True) for name in ("tiny", "tta")]


def switched_picojoules(design: Design, cycles: float) -> float:
    netlist = design.synthesise()
    steady = netlist.area["flip_flops"] * CLOCK_PICOJOULES + netlist.area["brams"] * BRAM_PICOJOULES
    return design.run_gates(netlist).switched_loads * LOAD_PICOJOULES + cycles * steady


def sums_of(figures: dict[str, Any]) -> list[Terms]:
    return [figures["cost_terms"] | path for path in figures["cost_paths"]]


def measure(weir: Path, plan: Plan, seeds: int) -> Sample:
    with tempfile.TemporaryDirectory(prefix="weir-fit-") as scratch:
        machine, stats = Path(scratch, f"{plan.name}.json"), Path(scratch, "stats.json")
        machine.write_text(plan.machine)
        arguments = [str(PROGRAM), "--target", str(machine), *plan.options]
        call([weir, "run", *arguments, "--stats", stats, "--cost-terms"])
        figures = json.loads(stats.read_text())
        design = emit_design(weir, arguments, Path(scratch, "design"))
        netlist = design.synthesise()
        measured = {name.upper(): float(count) for name, count in netlist.area.items()}
        if measured["LUTS"] <= plan.most_routed_luts:
            measured["NANOSECONDS"] = 1000 / routed_mhz(netlist, seeds)
        if plan.switched:
            measured["PICOJOULES"] = switched_picojoules(design, figures["cycles"])
    print(plan.name, {name: round(value, 1) for name, value in measured.items()}, file=sys.stderr)
    return Sample(plan.name, plan.kind, plan.held_out, sums_of(figures), measured)


def predict(sample: Sample, figure: str, weights: Terms) -> float:
    totals = np.array([sum(terms.get(name, 0) * weight for name, weight in weights.items()) for terms in sample.sums])
    return float(SOFTNESS * np.logaddexp.reduce(totals / SOFTNESS) if figure == "NANOSECONDS" else totals[0])


def error(sample: Sample, figure: str, weights: Terms) -> float:
    """Relative, and of the clock's frequency, not its period."""
    predicted, measured = predict(sample, figure, weights), sample.measured[figure]
    return measured / predicted - 1 if figure == "NANOSECONDS" else (predicted - measured) / max(measured, LEAST_SIZE)


def fit(samples: Sequence[Sample], figure: str, guesses: Terms) -> Terms:
    """Least squares on the logarithms of the weights, which keeps them positive."""
    def weights(logarithms: Sequence[float]) -> Terms:
        return {name: guess * (1 if name in KNOWN else float(np.exp(scale)))
                for (name, guess), scale in zip(guesses.items(), logarithms)}

    def residuals(logarithms: Sequence[float]) -> list[float]:
        tried = weights(logarithms)
        return [error(sample, figure, tried) for sample in samples] + [PULL * scale for scale in logarithms]

    best = least_squares(residuals, np.zeros(len(guesses))).x
    return {name: float(f"{weight:.3g}") for name, weight in weights(best).items()}


def error_row(samples: Sequence[Sample], figure: str, weights: Terms) -> list[str]:
    if not samples:
        return ["0", "", ""]
    errors = {sample.name: error(sample, figure, weights) for sample in samples}
    worst = max(errors, key=lambda name: abs(errors[name]))
    return [str(len(errors)), f"{mean(abs(each) for each in errors.values()):.1%}", f"{errors[worst]:+.1%} ({worst})"]


def refit(table: str, samples: Sequence[Sample]) -> str:
    rows, report, by_kind = ROW.findall(table), [], []
    weights: Terms = {}
    for figure in dict.fromkeys(row[0] for row in rows):
        fitted, held = ([sample for sample in samples if figure in sample.measured and sample.held_out == held_out]
                        for held_out in (False, True))
        found = fit(fitted, figure, {name: float(guess) for kind, name, guess, _ in rows if kind == figure})
        report.append([figure.lower(), *error_row(fitted, figure, found), *error_row(held, figure, found)])
        for kind in dict.fromkeys(sample.kind for sample in held if figure in ("LUTS", "NANOSECONDS")):
            alike = [sample for sample in held if sample.kind == kind]
            by_kind.append([f"{figure.lower()}, {kind}", *error_row(alike, figure, found)])
        weights |= found
    print_table(["figure", "fitted to", "mean error", "worst", "held out", "mean error", "worst"], report)
    print_table(["figure, kind of machine", "held out", "mean error", "worst"], by_kind)
    return ROW.sub(lambda row: f"TERM({row[1]}, {row[2]}, {row[3]}, {weights[row[2]]:g})", table)


def check(table: str, samples: Sequence[Sample]) -> None:
    rows, report = ROW.findall(table), []
    for figure in dict.fromkeys(row[0] for row in rows):
        weights = {name: float(weight) for kind, name, _, weight in rows if kind == figure}
        measured = [sample for sample in samples if figure in sample.measured]
        report.append([figure.lower(), *error_row(measured, figure, weights)])
    print_table(["figure", "machines", "mean error", "worst"], report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, default=ROOT / "build" / "weir")
    parser.add_argument("--machines", type=int, default=30, help="seeded machines")
    parser.add_argument("--seeds", type=int, default=1, help="placements of a routed machine, to take the median of")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--table", type=Path, default=TABLE, help="the file to rewrite")
    parser.add_argument("--check", metavar="SEED", type=int, help="fit nothing, and try the machines from this seed on")
    options = parser.parse_args()
    chosen = plans(options.machines) if options.check is None else [
        replace(seeded_plan(options.check + number), most_routed_luts=SMALL_LUTS) for number in range(options.machines)]
    try:
        with ThreadPoolExecutor(options.jobs) as pool:
            samples = list(pool.map(lambda plan: measure(options.weir, plan, options.seeds), chosen))
    except FlowError as failure:
        sys.exit(str(failure))
    if options.check is None:
        options.table.write_text(refit(options.table.read_text(), samples))
    else:
        check(options.table.read_text(), samples)


if __name__ == "__main__":
    main()
