"""Times weir beside plain C and the DSP libraries on one core, and prints millions of input items a CPU-second."""

import argparse
import json
import platform
import re
import sys
from fnmatch import fnmatch
from pathlib import Path

import compiler
import example_cases
import peers
import table
import workloads
from case import BUILD, ROOT, Case, Failure
from measure import measure

MAX_BLOCK = 1 << 16


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, default=ROOT / "build" / "weir", metavar="PATH", help="the compiler")
    parser.add_argument("--only", default="*", metavar="GLOB", help="the programs to time, by name")
    parser.add_argument("--block", type=int, default=4096, metavar="N", help="input items a call (default: 4096)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every contender's figures here")
    arguments = parser.parse_args()
    if not 1 <= arguments.block <= MAX_BLOCK:
        parser.error(f"--block must be from 1 to {MAX_BLOCK}")
    if not arguments.weir.is_file():
        parser.error(f"{arguments.weir} does not exist: run ./setup, or give --weir")
    return arguments


def cpu_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else platform.machine()


def time_case(case: Case, block: int, weir: Path) -> table.Row:
    print(f"timing {case.name}", file=sys.stderr)
    row = table.Row(case.name, measure(case, compiler.contenders(case, block, weir) + peers.contenders(case, block)))
    try:
        row.compile_seconds, row.start_seconds = compiler.start_times(case, weir)
    except Failure as failure:
        row.start_error = str(failure)
    for error in row.errors():
        print(f"  {error}", file=sys.stderr)
    return row


def main() -> int:
    arguments = parse_arguments()
    BUILD.mkdir(parents=True, exist_ok=True)
    groups = {title: rows for title, cases in (("workloads", workloads.cases()), ("examples", example_cases.cases()))
              if (rows := [time_case(case, arguments.block, arguments.weir.resolve())
                           for case in cases if fnmatch(case.name, arguments.only)])}
    if not groups:
        sys.exit(f"no program matches {arguments.only}")
    cpu = cpu_name()
    print(f"Millions of input items a CPU-second, in blocks of {arguments.block}, on one core of: {cpu}")
    for title, rows in groups.items():
        print(f"\n{table.markdown(title, rows)}")
    if arguments.json:
        records = {title: table.record(rows) for title, rows in groups.items()}
        arguments.json.write_text(json.dumps({"cpu": cpu, "block": arguments.block, **records}, indent=1) + "\n")
    return int(any(row.errors() for rows in groups.values() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
