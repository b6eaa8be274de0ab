"""A folder that `weir build --emit verilog` wrote, as the synthesis flow sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fpga import ECP5, Family, Netlist, call, synthesise
from fpga_gates import GateRun, run_gates


@dataclass(frozen=True)
class Design:
    folder: Path

    def synthesise(self, family: Family = ECP5) -> Netlist:
        """All of the top module, with its load port."""
        top = next(self.folder.glob("*_top.v")).stem
        return synthesise([*self.folder.glob("*.v"), *self.folder.glob("*.hex")], top, family)

    def run_gates(self, netlist: Netlist) -> GateRun:
        return run_gates(netlist, next(self.folder.glob("sim/*_bench.v")), "top")


def emit_design(weir: Path, arguments: Sequence[str], folder: Path) -> Design:
    call([weir, "build", *arguments, "--emit", "verilog", "-o", folder])
    return Design(folder)
