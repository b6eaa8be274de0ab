#!/usr/bin/python3
"""Random graphs on random meshes give what -O0 gives natively: the same items, errors and status.

As a test this tries a few seeds. By hand it tries any:

    test_mesh_properties.py 0 500                  seeds 0 to 499
    test_mesh_properties.py 17 --thorough          one seed, also with -O0 and --exact on the mesh
    test_mesh_properties.py 17 --keep FOLDER       and leave the program and its inputs there
"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from random import Random

from generate.compose import generate
from generate.seeds import main
from generate.trial import Outcome, Trial
from tta_support import compile_c_library

SEEDS = range(15, 21)
ITEMS = 3001
setUpModule = compile_c_library


def faults(seed, thorough, folder):
    """Yields what is wrong. The figures of the last run are left in stats.json."""
    program, rng = generate(seed), Random(seed)
    trial = Trial(program, folder)
    mesh = ["--target", f"mesh{rng.randint(1, 6)}x{rng.randint(1, 6)}", "--memory", "1M", "--stats", "stats.json"]
    option_sets = [[], ["-O0"], ["--exact"]] if thorough else [rng.choice([[], [], ["-O0"], ["--no-linear"]])]
    for count in [rng.randint(0, 60), ITEMS]:
        reading = ["-i", f"input{count}.{program.input.extension}"]
        program.input.signal(rng, count).tofile(folder / reading[1])
        written = trial.run([*reading, "-O0"])
        limit = len(written.items) * 2 // 3
        runs = [(reading, written)] + [([*reading, "-n", str(limit)], Outcome(written.items[:limit], 0, ""))] * (
            count == ITEMS and limit > 0)
        for options in option_sets:
            for arguments, wanted in runs:
                arguments = [*arguments, *mesh, *options]
                yield from trial.label(arguments, "-O0", trial.against_written(arguments, wanted))


def attempt(seed, thorough=False, keep=None):
    """What went wrong, if anything; and the tiles that the program was spread over."""
    with tempfile.TemporaryDirectory(prefix="weir-test-") as name:
        folder = keep or Path(name)
        try:
            found = "\n".join(faults(seed, thorough, folder))
        except subprocess.TimeoutExpired as timeout:
            found = str(timeout)
        stats = folder / "stats.json"
        return found, 0 if found else json.loads(stats.read_text()).get("tiles", 1)


class PropertyTest(unittest.TestCase):
    def test_random_graphs_on_random_meshes(self):
        spread = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                found, tiles = attempt(seed)
                self.assertEqual(found, "", f"See tests/test_mesh_properties.py {seed} --keep DIR")
                spread += tiles > 1
        self.assertGreaterEqual(spread, len(SEEDS) // 3)


if __name__ == "__main__":
    sys.exit(main(__doc__, lambda seed: generate(seed).text, lambda *arguments: attempt(*arguments)[0]))
