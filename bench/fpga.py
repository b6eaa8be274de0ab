"""Synthesises a folder of Verilog with Yosys, and places and routes it with nextpnr. Results are cached by design."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("WEIR_FPGA_CACHE", ROOT / "build" / "fpga"))
TIME_LIMIT = 3600
TARGET_MHZ = 150  # out of reach, so that every path is worked on


class FlowError(Exception):
    """A tool is missing, or it failed."""


@dataclass(frozen=True)
class Family:
    name: str
    synthesis: str
    device: tuple[str, ...]
    luts: Mapping[str, int]  # the four-input LUTs that each kind of cell takes
    flip_flop: str  # the start of its name
    bram: str
    multiplier: str


ECP5 = Family("ecp5", "synth_ecp5 -nowidelut", ("--45k", "--package", "CABGA554", "--speed", "6"),
              {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6}, "TRELLIS_FF", "DP16KD", "MULT18X18D")
ICE40 = Family("ice40", "synth_ice40", ("--hx8k", "--package", "ct256"), {"SB_LUT4": 1}, "SB_DFF", "SB_RAM40_4K",
               "SB_MAC16")
FAMILIES = {family.name: family for family in (ECP5, ICE40)}


@dataclass(frozen=True)
class Netlist:
    family: Family
    top: str
    folder: Path  # holds netlist.json
    cells: Mapping[str, int]

    def count(self, start: str) -> int:
        return sum(number for kind, number in self.cells.items() if kind.startswith(start))

    @property
    def area(self) -> dict[str, int]:
        """By the names of `--stats`."""
        family = self.family
        return {"luts": sum(self.cells.get(kind, 0) * luts for kind, luts in family.luts.items()),
                "flip_flops": self.count(family.flip_flop), "brams": self.count(family.bram),
                "multipliers": self.count(family.multiplier)}


@dataclass(frozen=True)
class Routing:
    mhz: float
    log: Path  # shows the critical path


def call(argv: Sequence[str | Path], folder: Path | None = None) -> str:
    """All that a tool prints. Each is in the Debian package of its name."""
    if not shutil.which(argv[0]):
        raise FlowError(f"{argv[0]} is missing: install the Debian package {argv[0]}")
    try:
        done = subprocess.run(argv, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace", timeout=TIME_LIMIT)
    except subprocess.TimeoutExpired as error:
        raise FlowError(str(error)) from error
    if done.returncode:
        raise FlowError(f"{Path(argv[0]).name} ended with status {done.returncode}:\n{done.stdout[-2000:]}")
    return done.stdout


@cache
def version(tool: str) -> str:
    return call([tool, "--version"])


def cached(key: object, make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills. It appears whole or not at all."""
    folder = CACHE / hashlib.sha256(repr(key).encode()).hexdigest()[:20]
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            made = Path(scratch, "made")
            made.mkdir()
            make(made)
            if not folder.exists():
                made.rename(folder)
    return folder


def synthesise(sources: Sequence[Path], top: str, family: Family = ECP5) -> Netlist:
    """`sources` are Verilog files, and the files that those read by name."""
    contents = {path.name: path.read_bytes() for path in sorted(sources)}
    # The last step of either script spends a long time on names for the cells.
    script = f"{family.synthesis} -top {top} -run :check; hierarchy -check; check -assert; blackbox =A:whitebox"

    def make(folder: Path) -> None:
        for name, content in contents.items():
            (folder / name).write_bytes(content)
        verilog = [f"./{name}" for name in contents if name.endswith(".v")]
        call(["yosys", "-q", "-l", "yosys.log", "-p", script, "-o", "netlist.json", *verilog], folder)
        cells = json.loads((folder / "netlist.json").read_text())["modules"][top]["cells"]
        (folder / "cells.json").write_text(json.dumps(Counter(cell["type"] for cell in cells.values())))

    folder = cached((version("yosys"), script, contents), make)
    return Netlist(family, top, folder, json.loads((folder / "cells.json").read_text()))


def route(netlist: Netlist, seed: int = 1) -> Routing:
    tool = f"nextpnr-{netlist.family.name}"
    argv = [tool, *netlist.family.device, "--json", f"../../{netlist.folder.name}/netlist.json", "--seed", str(seed),
            "--freq", str(TARGET_MHZ), "--timing-allow-fail", "--report", "report.json", "-q", "-l", "nextpnr.log"]
    folder = cached((version(tool), argv), lambda made: call(argv, made))
    clocks = json.loads((folder / "report.json").read_text())["fmax"].values()
    return Routing(min(clock["achieved"] for clock in clocks), folder / "nextpnr.log")


def routed_mhz(netlist: Netlist, seeds: int) -> float:
    return median(route(netlist, seed).mhz for seed in range(1, seeds + 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", metavar="FILE", type=Path, nargs="+")
    parser.add_argument("--top", required=True)
    parser.add_argument("--family", choices=FAMILIES, default="ecp5")
    parser.add_argument("--seeds", type=int, default=1, help="placements to take the median of; 0 for Yosys alone")
    options = parser.parse_args()
    try:
        netlist = synthesise(options.sources, options.top, FAMILIES[options.family])
        figures: dict[str, object] = {**netlist.area, "netlist": str(netlist.folder)}
        if options.seeds:
            figures |= {"mhz": round(routed_mhz(netlist, options.seeds), 1), "log": str(route(netlist).log)}
    except (FlowError, OSError) as error:
        sys.exit(str(error))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
