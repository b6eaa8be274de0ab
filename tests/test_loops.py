"""The programs of tests/loops get the plans that their comments give, and print what clang's builds do."""

import json
import re

from support import ROOT, WeirTest

EXPECTATION = re.compile(r"/\* (serial|any|DOALL|DSWP|PS-DSWP|DOACROSS)(?:: (.*?))? \*/")
NUMBERS = "".join(f"{number}\n" for number in range(1000, 1700)).encode()


class LoopTest(WeirTest):
    def assert_plans(self, source):
        self.weir("explain", source, "--stats", "plan.json")
        loops = json.loads((self.folder / "plan.json").read_text())["loops"]
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if (expected := EXPECTATION.search(line)) and expected[1] != "any":
                found = [(loop["form"], loop["why"] or "; ".join(loop["notes"])) for loop in loops
                         if loop["at"]["file"].endswith(source.name) and loop["at"]["line"] == number]
                with self.subTest(line=number):
                    self.assertTrue(any(form == expected[1] and (expected[2] or "") in words for form, words in found),
                                    f"{line}\n{found}")

    def check(self, name):
        source = ROOT / "tests" / "loops" / name
        self.assert_plans(source)
        self.execute("clang-19", "-O2", source, "-o", "serial")
        self.assertEqual(self.weir("cc", "-O2", source, "-o", "parallel").stderr, b"")
        wanted = self.execute("./serial", stdin=NUMBERS).stdout
        self.assertEqual(self.execute("./parallel", stdin=NUMBERS).stdout, wanted)
        for threads in "128":
            eager = {"WEIR_THREADS": threads, "WEIR_EAGER_THREADS": "1", "WEIR_LOOP_LOG": f"log{threads}"}
            self.assertEqual(self.execute("./parallel", stdin=NUMBERS, env=eager).stdout, wanted)
        rows = [line.split("\t") for line in (self.folder / "log2").read_text().splitlines()]
        return [sum(int(row[column]) for row in rows) for column in (2, 4, 5)]

    def test_arrays(self):
        parallel, _, refused = self.check("arrays.c")
        self.assertGreater(parallel, 1000)
        self.assertGreaterEqual(refused, 4)

    def test_scratch_buffers(self):
        parallel, _, refused = self.check("scratch.c")
        self.assertGreater(parallel, 1000)
        self.assertGreaterEqual(refused, 2)

    def test_guesses(self):
        parallel, redone, _ = self.check("guesses.c")
        self.assertGreater(parallel, 500)
        self.assertGreater(redone, 0)

    def test_streams(self):
        self.assertGreater(self.check("streams.c")[0], 1000)
