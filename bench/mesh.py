"""Measures stream programs on meshes, and prints a Markdown table of steady-state cycles an output.

Each figure is the difference between a run and one twice as long, so the start-up does not count. All targets give
the same outputs. Every input, from a FileReader or from the top level, is noise.
A PROGRAM may be NAME=PATH. Options for weir go after `--`.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
LEAST_TILE_CYCLES = 60_000_000
FIRST_OUTPUTS = 1024
INPUT_WORDS = 1 << 24


@dataclass(frozen=True)
class Steady:
    cycles: float  # an output
    flops: float  # a cycle
    tile_cycles_a_second: float


class Program:
    def __init__(self, text: str, weir: Path, options: list[str], folder: Path) -> None:
        name, _, path = text.rpartition("=")
        self.path = Path(path).resolve()
        self.name = name or self.path.stem
        self.folder = folder / self.name / "run"
        self.folder.mkdir(parents=True)
        self.command = [str(weir), "run", str(self.path), *options]
        plan = self.execute([str(weir), "explain", str(self.path), "--scalar", "-O0"])
        for kind, file in re.findall(r'^[^/\n]*FileReader<(\w+)>\("(.*?)"\)', self.path.read_text("latin-1"), re.M):
            self.link_noise(kind, self.folder / file, folder)
        if (top := re.search(r"\((\w+).*?->", plan)) and top[1] != "void":
            self.link_noise(top[1], self.folder / "input", folder)
            self.command += ["-i", "input"]

    @staticmethod
    def link_noise(kind: str, path: Path, folder: Path) -> None:
        noise = folder / kind
        if not noise.exists():
            rng = np.random.default_rng(1)
            whole = rng.integers(0, 2 if kind == "bit" else 256, INPUT_WORDS, np.int32)
            (whole if kind in ("int", "bit") else rng.uniform(-1, 1, INPUT_WORDS).astype(np.float32)).tofile(noise)
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(noise)

    def execute(self, command: list[str]) -> str:
        result = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True,
                                env={**os.environ, "WEIR_CACHE": str(self.folder / "cache")})
        if result.returncode != 0:
            sys.exit(f"{' '.join(command)}\n{result.stderr.decode(errors='replace')}")
        return result.stdout[:4096].decode(errors="replace")

    def run(self, target: str, outputs: int) -> dict[str, float]:
        self.execute([*self.command, "--target", target, "-n", str(outputs), "--stats", "stats.json"])
        figures: dict[str, float] = json.loads((self.folder / "stats.json").read_text())
        if figures["outputs"] != outputs:
            sys.exit(f"{self.name} ends after {figures['outputs']} outputs")
        return figures

    def enough_outputs(self, target: str) -> int:
        outputs = FIRST_OUTPUTS
        first = latest = self.run(target, outputs)
        while (work := (latest["cycles"] - first["cycles"]) * first.get("tiles", 1)) < LEAST_TILE_CYCLES / 2:
            outputs *= min(int(LEAST_TILE_CYCLES / (work + 1)) + 1, 16)
            latest = self.run(target, outputs)
        return outputs

    def steady(self, target: str, outputs: int) -> Steady:
        short, long = self.run(target, outputs), self.run(target, 2 * outputs)
        cycles = long["cycles"] - short["cycles"]
        return Steady(cycles / outputs, (long["float_operations"] - short["float_operations"]) / cycles,
                      long["cycles"] * long.get("tiles", 1) / long["simulation_seconds"])


def plot(path: Path, targets: list[str], speed_ups: dict[str, list[float]]) -> None:
    import matplotlib.pyplot as pyplot
    tiles = [int(np.prod([int(side) for side in re.findall(r"\d+", target)])) for target in targets]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "weir"})
    figure, axes = pyplot.subplots(figsize=(7.5, 4.5), layout="constrained")
    axes.plot(tiles, tiles, ":", color="grey", label="a tile's worth for each tile")
    for name, ratios in speed_ups.items():
        axes.plot(tiles, ratios, marker="o", markersize=3, label=name)
    axes.set(xscale="log", yscale="log", ylabel=f"speed, as a multiple of {targets[0]}")
    axes.set_xticks(tiles, [target.removeprefix("mesh") for target in targets])
    axes.set_yticks([2 ** power for power in range(7)], [str(2 ** power) for power in range(7)])
    axes.minorticks_off()
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None})


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="+", metavar="PROGRAM")
    parser.add_argument("--weir", type=Path, default=ROOT / "build" / "weir")
    parser.add_argument("--targets", default="mesh1x1,mesh4x4", help="the first is the baseline")
    parser.add_argument("--outputs", type=int, help="of the shorter run; by default enough for many rounds")
    parser.add_argument("--plot", type=Path, help="draw the speed-ups to this SVG file")
    return parser.parse_args(words)


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    arguments = parse_arguments(sys.argv[1:split])
    targets = arguments.targets.split(",")
    print("| program |", " | ".join(targets), "| FLOPs a cycle | compile, s | million tile-cycles a second |")
    print("|---|" + "--:|" * (len(targets) + 3))
    speed_ups = {}
    with tempfile.TemporaryDirectory(prefix="weir-bench-") as folder:
        for text in arguments.programs:
            program = Program(text, arguments.weir.resolve(), sys.argv[split + 1:], Path(folder))
            seconds = program.run(targets[-1], 1)["compile_seconds"]
            outputs = arguments.outputs or program.enough_outputs(targets[-1])
            base, *others = results = [program.steady(target, outputs) for target in targets]
            speed_ups[program.name] = [base.cycles / result.cycles for result in results]
            cells = [f"{base.cycles:.4g}", *(f"{r.cycles:.4g} ({base.cycles / r.cycles:.1f}x)" for r in others),
                     f"{results[-1].flops:.1f}", f"{seconds:.1f}",
                     " and ".join(f"{result.tile_cycles_a_second / 1e6:.0f}" for result in (base, results[-1]))]
            print(f"| {program.name} |", " | ".join(cells), "|", flush=True)
    means = [f"{geometric_mean(column):.1f}x" for column in zip(*speed_ups.values())]
    print("| geometric mean | |", " | ".join(means[1:]), "| | | |")
    if arguments.plot:
        plot(arguments.plot, targets, speed_ups)


if __name__ == "__main__":
    main()
