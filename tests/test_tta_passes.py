"""Each pass on sequential code does what it is for, as `weir explain --dump` shows, and the program still works."""

import re
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

from support import WEIR, execute

PRELUDE = """
#define KERNEL __attribute__((noinline)) int kernel
int a[1024], b[1024];
volatile int zero;
"""


@dataclass
class Block:
    name: str
    heading: str
    steps: list[str]

    @property
    def frequency(self) -> float:
        return float(re.findall(r"frequency=(\S+)", self.heading)[0])

    @property
    def loops(self) -> bool:
        return self.count(rf"jump -> {self.name}\b") > 0

    def count(self, pattern: str) -> int:
        return sum(bool(re.search(pattern, step)) for step in self.steps)


def parse(dump: str) -> list[Block]:
    blocks: list[Block] = []
    for line in re.split(r"^kernel\(.*\n", dump, flags=re.M)[1].split("\n\n")[0].splitlines():
        if heading := re.match(r"  (b\d+):(.*)", line):
            blocks.append(Block(heading[1], heading[2], []))
        else:
            blocks[-1].steps.append(line.split("#")[0].strip())
    return blocks


def hottest(blocks: list[Block]) -> Block:
    return max(blocks, key=lambda block: block.frequency)


class Passes(unittest.TestCase):
    def blocks(self, kernel: str, check: str, *options: str) -> list[Block]:
        """The blocks of `kernel`, having run `check`, which finds a[i] = i and must be true."""
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "program.c"
            fill = "for (int i = 0; i < 1024; i++) a[i] = i + zero;"
            source.write_text(f"{PRELUDE}{kernel}\nint main(void) {{ {fill} return !({check}); }}\n")
            words = [str(source), "--target", "tta", *options]
            run = execute(WEIR, "run", *words, "--sequential", env={"WEIR_VERIFY": "1"})
            self.assertEqual(run.returncode, 0, run.stderr)
            return parse(execute(WEIR, "explain", *words, "--dump").stdout.decode())

    def test_an_if_with_a_store_becomes_one_block(self) -> None:
        kernel = "KERNEL(int x) { if (x > 3 && a[x] != 9) b[x] = a[x + 1]; else x = 0; return x; }"
        check = "kernel(zero + 5) + kernel(zero + 9) + kernel(zero - 9999999) == 5 && b[5] == 6 && !b[9]"
        (block,) = self.blocks(kernel, check)
        self.assertEqual(block.count(r"^(if|unless) .*st32"), 1)
        self.assertEqual(block.count("speculative"), 2)
        self.assertGreater(len(self.blocks(kernel, check, "--without", "if-conversion")), 1)

    def test_a_volatile_load_is_not_speculated(self) -> None:
        blocks = self.blocks("KERNEL(int x) { return x > 3 ? zero : x; }", "kernel(zero + 5) == 0")
        self.assertGreater(blocks[0].count("jump"), 0)
        self.assertEqual(sum(block.count("speculative") for block in blocks), 0)

    def test_a_loop_with_a_rare_call_is_one_block(self) -> None:
        kernel = """__attribute__((noinline)) void rare(void) { zero = 0; }
        KERNEL(int n) { int s = 0; for (int i = 0; i < n; i++) { if (a[i] == 77) rare(); s ^= a[i]; } return s; }"""
        self.assertTrue(hottest(self.blocks(kernel, "kernel(zero + 101) == 100")).loops)

    def test_known_trips_give_the_frequency_and_an_unrolled_sum_is_regrouped(self) -> None:
        kernel = "KERNEL(void) { int s = 0; for (int i = 0; i < 1001; i++) s += a[i]; return s; }"
        loop = hottest(self.blocks(kernel, "kernel() == 500500"))
        self.assertRegex(loop.heading, "unrolled")
        self.assertEqual(loop.count("jump"), 2)
        self.assertAlmostEqual(loop.frequency, 1001 // loop.count("ld32"), delta=0.5)
        made = dict(step.split(" = ") for step in loop.steps if " = " in step)
        for variable, value in made.items():
            if value.startswith("copy"):
                self.assertIn(variable, re.findall(r"v\d+", made[value.split()[1]]), "one addition from the last trip")

    def test_unknown_trips_are_unrolled_with_a_remainder(self) -> None:
        kernel = "KERNEL(int from, int to) { int s = 0; do s += a[from]; while (++from < to); return s; }"
        check = " && ".join(f"kernel(zero + 1, zero + {n + 1}) == {max(n * (n + 1) // 2, 1)}" for n in range(-1, 19))
        headings = [block.heading for block in self.blocks(kernel, check)]
        self.assertRegex(" ".join(headings), r"unrolled \d times")

    def test_a_load_is_carried_from_the_trip_before(self) -> None:
        kernel = "KERNEL(int *p, int n) { for (int i = 0; i < n; i++) p[i + 2] += p[i + 1] + p[i]; return p[4]; }"
        loop = hottest(self.blocks(kernel, "kernel(a + zero, zero + 20) == 14", "--without", "unrolling"))
        self.assertEqual(loop.count("ld32"), 1)

    def test_a_row_cancels_from_an_address(self) -> None:
        kernel = "KERNEL(int x) { return ((int(*)[16])a)[x / 16][x % 16]; }"
        (block,) = self.blocks(kernel, "kernel(zero + 77) == 77")
        self.assertEqual(block.count("shr|select"), 0)

    def test_each_case_of_an_interpreter_dispatches_the_next(self) -> None:
        cases = " ".join(f"case {i}: b[{i}] {operator}= x++; break;" for i, operator in enumerate("+-^|&*+"))
        kernel = f"KERNEL(int x) {{ for (int *p = a;; p++) switch (*p % 8u) {{ {cases} default: return x; }} }}"
        blocks = self.blocks(kernel, "kernel(zero + 1) == 8 && b[0] + b[1] + b[2] + b[3] + b[4] + b[5] + b[6] == 13")
        self.assertGreater(sum(block.count("^switch") for block in blocks), 4)

    def test_tests_of_one_value_exclude_one_another(self) -> None:
        kernel = """__attribute__((noinline)) int f(int x) { return zero + x; }
        KERNEL(int x) { return x == 10 ? f(1) + 1 : x == 5000 ? f(2) * 3 : f(x) ^ 1; }"""
        self.assertEqual(self.blocks(kernel, "kernel(zero + 5000) == 6")[0].count("excludes=1"), 1)

    def test_each_call_falls_into_what_follows_it(self) -> None:
        kernel = """__attribute__((noinline)) int f(int x) { return zero + x; }
        KERNEL(int n) { int s = 0; while (n--) s += f(n) * f(s & 1); return s; }"""
        blocks = self.blocks(kernel, "kernel(zero + 5) == 0")
        calls = [(block, after) for block, after in zip(blocks, blocks[1:]) if block.count("call")]
        self.assertEqual([block.steps[-1].split()[-1] for block, _ in calls], [after.name for _, after in calls])
        self.assertEqual(len(calls), 2)
