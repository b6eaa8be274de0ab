"""The command line of a property test that is run by hand over a range of seeds."""

import argparse
from collections.abc import Callable
from pathlib import Path


def parse_arguments(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("end", type=int, nargs="?", help="the seed after the last")
    parser.add_argument("--print", action="store_true", help="print the programs, and run nothing")
    parser.add_argument("--thorough", action="store_true", help="try every target on each program")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the programs and their inputs here")
    return parser.parse_args()


def main(description: str, text: Callable[[int], str], report: Callable[[int, bool, Path | None], str]) -> int:
    """`text` gives a seed's program, and `report` what is wrong with it, if anything. Returns the exit status."""
    arguments = parse_arguments(description)
    seeds = range(arguments.first, arguments.first + 1 if arguments.end is None else arguments.end)
    if arguments.print:
        print(*map(text, seeds), sep="\n", end="")
        return 0
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    failed = []
    for seed in seeds:
        if faults := report(seed, arguments.thorough, arguments.keep):
            failed.append(seed)
            print(f"FAIL seed {seed}", faults, sep="\n", end="\n\n", flush=True)
    print(f"{len(seeds) - len(failed)} passed, {len(failed)} failed", *failed)
    return 1 if failed else 0
