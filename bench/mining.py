"""Measures what mined patterns save, in operations that really run and in cycles, and prints Markdown tables.

PROGRAMs are as in tta.py. Each runs with --profile on a machine and on the same machine with the patterns, and must
print what it prints natively. Flags for the C compiler go after `--`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from tta import ROOT, Bench, Program, find_program, print_table


@dataclass(frozen=True)
class Mining:
    patterns: int
    size: int
    classes: bool
    is_shared: bool  # one machine for all the programs

    def __str__(self) -> str:
        return (f"{self.patterns} patterns of up to {self.size} operations, {'with' if self.classes else 'without'} "
                f"classes, for {'all the programs' if self.is_shared else 'each program'}")


MININGS = {"pairs": Mining(20, 2, True, True), "plain-pairs": Mining(20, 2, False, True),
           "large": Mining(40, 8, True, False), "few-large": Mining(20, 8, True, False),
           "plain-large": Mining(40, 8, False, False)}


def mine(bench: Bench, target: str, mining: Mining, programs: list[Program]) -> Path:
    path = Path(tempfile.mkdtemp(dir=bench.folder)) / "mined.json"
    command = [str(bench.weir), "explore", "--target", target, "-o", str(path), "--patterns", str(mining.patterns),
               "--pattern-size", str(mining.size), *([] if mining.classes else ["--no-classes"])]
    for index, program in enumerate(programs):
        command += [*(["--and"] if index else []), *map(str, program.files), *bench.flags]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)}: exit status {result.returncode}\n{result.stderr.decode(errors='replace')}")
    return path


def print_savings(bench: Bench, target: str, mining: Mining) -> None:
    programs = bench.programs
    machines = ([mine(bench, target, mining, programs)] * len(programs) if mining.is_shared
                else [mine(bench, target, mining, [program]) for program in programs])
    before = [bench.measure(program, target, "--profile") for program in programs]
    after = [bench.measure(program, str(machine), "--profile") for program, machine in zip(programs, machines)]
    counts = [len(json.loads(machine.read_text()).get("operations", [])) for machine in machines]
    keys = ["operations", "cycles"]
    savings = [[1 - new[key] / old[key] for key in keys] for old, new in zip(before, after)]
    totals = [1 - sum(new[key] for new in after) / sum(old[key] for old in before) for key in keys]
    rows = [[program.name, f"{old['operations']:,}", str(count), *(f"{share:.1%}" for share in shares)]
            for program, old, count, shares in zip(programs, before, counts, savings)]
    rows.append(["mean", "", f"{mean(counts):.0f}", *(f"{mean(column):.1%}" for column in zip(*savings))])
    rows.append(["all together", f"{sum(old['operations'] for old in before):,}", "", *(f"{t:.1%}" for t in totals)])
    print(f"{mining}:\n")
    print_table([Path(target).stem, "operations run", "defined operations", "fewer operations", "fewer cycles"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", metavar="PROGRAM", type=Path, nargs="+")
    parser.add_argument("--weir", type=Path, default=ROOT / "build" / "weir")
    parser.add_argument("--target", default="tta", help="the machine that gets the patterns")
    parser.add_argument("--table", action="append", choices=MININGS, help="by default, all")
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:cut])
    with tempfile.TemporaryDirectory(prefix="weir-bench-") as folder:
        bench = Bench(options.weir.resolve(), list(map(find_program, options.programs)), words[cut + 1:], Path(folder))
        for name in options.table or MININGS:
            print_savings(bench, options.target, MININGS[name])


if __name__ == "__main__":
    main()
