"""Runs a synthesised netlist in a test bench, cell by cell under Icarus, and counts how often its nets change."""

import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fpga import Netlist, cached, call, version

MODELS = Path(__file__).resolve().with_name("fpga_cells.v")
MODELLED = {"DP16KD": ("block_ram_model", r"(DI|DO|AD|CLK|CE|WE|RST)[AB]", r"(DATA_WIDTH|WRITEMODE)_[AB]"),
            "MULT18X18D": ("multiplier_model", r"A|B|P|SIGNED[AB]", r"")}

Json = dict[str, Any]


@dataclass(frozen=True)
class GateRun:
    output: str
    switched_loads: int  # for each change of a net, the cell inputs that it drives


def use_model(cell: Json) -> None:
    """Makes a cell an instance of its model, whose ports are vectors."""
    cell["type"], ports, kept = MODELLED[cell["type"]]
    vectors: dict[str, list[object]] = {}
    for pin in sorted(cell["connections"], key=lambda name: (len(name), name)):
        if re.fullmatch(ports, port := pin.rstrip("0123456789")):
            vectors.setdefault(port, []).extend(cell["connections"][pin])
    parameters = cell["parameters"]
    contents = "".join(parameters[name] for name in sorted(parameters, reverse=True) if name.startswith("INITVAL"))
    cell["parameters"] = {name: value for name, value in parameters.items() if re.fullmatch(kept, name)}
    if contents:
        cell["parameters"]["INITVAL"] = contents
    cell["connections"] = vectors
    del cell["port_directions"]


def prepare(netlist: Netlist, folder: Path) -> dict[str, int]:
    """Writes gates.v, with a wire for each net that a cell drives. Returns the loads of those, by name."""
    module = json.loads((netlist.folder / "netlist.json").read_text())["modules"][netlist.top]
    pins: dict[str, Counter[object]] = {"input": Counter(), "output": Counter()}
    for cell in module["cells"].values():
        for pin, bits in cell["connections"].items():
            pins[cell["port_directions"][pin]].update(bits)
        if cell["type"] in MODELLED:
            use_model(cell)
    module["netnames"] = {f"net{bit}": {"hide_name": 0, "bits": [bit]} for bit in pins["output"]}
    (folder / "gates.json").write_text(json.dumps({"modules": {netlist.top: module}}))
    call(["yosys", "-q", "-p", "read_json gates.json; write_verilog -noattr gates.v"], folder)
    return {f"net{bit}": pins["input"][bit] for bit in pins["output"]}


def count_switching(dump: Path, loads: dict[str, int]) -> int:
    with dump.open() as lines:
        weights = {}
        for line in lines:
            if line.startswith("$var"):
                code, name = line.split()[3:5]
                weights[code] = loads.get(name, 0)
            elif line.startswith("$enddefinitions"):
                break
        values: dict[str, str] = {}
        total = 0
        for line in lines:
            if line[0] in "01":
                code = line[1:-1]
                total += weights[code] * (values.get(code, line[0]) != line[0])
                values[code] = line[0]
    return total


def cell_library(netlist: Netlist) -> list[str | Path]:
    """The arguments of Icarus for Yosys's models of the cells."""
    folder = Path(shutil.which("yosys") or "").resolve().parents[1] / "share" / "yosys" / netlist.family.name
    return ["-DNO_ICE40_DEFAULT_ASSIGNMENTS", "-I", folder, folder / "cells_sim.v", MODELS]


def run_gates(netlist: Netlist, bench: Path, instance: str, data: Sequence[Path] = (),
              plusargs: Sequence[str] = ()) -> GateRun:
    """`bench` holds a module of its own name, in which `instance` is the design. `data` are files that it reads."""
    def make(result: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="weir-gates-") as scratch:
            folder = Path(scratch)
            for path in data:
                shutil.copy(path, folder)
            loads = prepare(netlist, folder)
            (folder / "watch.v").write_text(f"module watch; initial $dumpvars(1, {bench.stem}.{instance}); endmodule\n")
            call(["iverilog", "-o", "gates", "-s", bench.stem, "-s", "watch", bench.resolve(), "watch.v", "gates.v",
                  *cell_library(netlist)], folder)
            output = re.sub(r"VCD info: .*\n", "", call(["vvp", "-n", "gates", *plusargs], folder))
            (result / "run.json").write_text(json.dumps([output, count_switching(folder / "dump.vcd", loads)]))

    key = version("yosys"), netlist.folder.name, instance, [path.read_bytes() for path in (bench, MODELS, *data)]
    return GateRun(*json.loads((cached((*key, *plusargs), make) / "run.json").read_text()))
