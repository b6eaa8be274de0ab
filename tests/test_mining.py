#!/usr/bin/python3
"""Defined operations are found in programs that do not call for them, and patterns are mined for programs.

Csmith's programs are also run on random machines that were mined for them. By hand it tries any seeds:

    test_mining.py 0 200                seeds 0 to 199
    test_mining.py 17 --thorough        one seed, on the shipped machines too
    test_mining.py 17 --keep FOLDER     and leave the program and its machines there
"""

import json
import re
import sys
import tempfile
from pathlib import Path

import test_tta_properties as csmith
from generate.seeds import main
from random_machines import random_machine_text
from support import ROOT, WEIR, execute
from tta_support import MachineTest, shipped

SEEDS = [0, 3]
PRELUDE = """
#include <stdio.h>
#define KERNEL __attribute__((noinline))
unsigned a[64], b[64];
volatile unsigned seed = 12345;
static void fill(void) {
    for (int i = 0; i < 64; i++)
        a[i] = seed * (i + 7) * 2654435761u, b[i] = a[i] >> i % 29;
}
"""


def operation(name, inputs, outputs, body, **more):
    return {"name": name, "inputs": list(inputs), "outputs": list(outputs), "body": body, **more}


def with_operations(*operations):
    """`tta`, with those that load or store in its load-store unit and the rest in a unit of their own."""
    machine = shipped("tta") | {"operations": list(operations)}
    reaching = [entry["name"] for entry in operations if re.search(r"\b(ldu?|st)\d", entry["body"])]
    next(unit for unit in machine["units"] if unit["name"] == "lsu")["operations"] += reaching
    if others := [entry["name"] for entry in operations if entry["name"] not in reaching]:
        machine["units"].append({"name": "own", "operations": others})
    return machine


INDEXED = [operation("load_at", "ab", "x", "x = ld32(a + b)"), operation("store_at", "abc", "", "st32(a + b, c)")]


class MiningTest(MachineTest):
    def used(self, target, *options):
        """The operations in the code of program.c."""
        dump = self.weir("explain", "program.c", "--dump", "--target", target, *options).stdout.decode()
        return set(re.findall(r"^ +(?:\w+ [\w.]+: )?(?:.* = )?(\w+)", dump, flags=re.M))

    def both_ways(self, target, *options, status=0):
        """The figures of program.c with fusion and without. It must say the same in both."""
        (fused, figures), (plain, plain_figures) = (
            self.figures("run", "program.c", "--target", target, *options, *more, status=status)
            for more in ([], ["--without", "fusion"]))
        self.assertEqual((fused.stdout, fused.stderr), (plain.stdout, plain.stderr))
        return fused, figures, plain_figures


class Matching(MiningTest):
    def test_operations_as_a_user_would_write_them(self):
        kernels = [
            (operation("blend", "abc", "x", "x = (a & c) | (b & ~c)"), "(p & r) | (q & ~r)", True),
            (operation("mix", "abc", "x", "x = (b ^ a) + c"), "r + (p ^ q)", True),
            (operation("scaled", "abc", "x", "x = (a * 4 + b) ^ c"), "(p * 4 + q) ^ r", True),
            (operation("lowest", "ab", "x", "x = (a - 1) & b"), "(p - 1) & q", True),
            (operation("turned", "ab", "x", "x = (a << 7 | a >> 25) - b"), "(p << 7 | p >> 25) - q", True),
            (operation("butterfly", "ab", "xy", "x = a + b; y = a - b"), "(p + q) * (p - q)", True),
            (operation("lanes", "abcd", "xy", "x = a >> b; y = c >> d"), "(p >> (q & 31)) * (r >> (seed & 31))", True),
            (operation("choose", "abcd", "x", "x = a > b ? c : d"), "p > q ? r : 77", True),
            (operation("counted", "ab", "x", "n += 1; x = (a ^ b) + n", state=["n"]), "(p ^ q) + 1", False),
            (operation("marked", "abc", "x", "x = (a | b) - c", effect=True), "(p | q) - r", False),
            (operation("other_constant", "ab", "x", "x = (a & 254) * b"), "(p & 255) * q", False),
        ]
        functions = "".join(f"KERNEL unsigned f{i}(unsigned p, unsigned q, unsigned r) {{ return {text}; }}\n"
                            for i, (_, text, _) in enumerate(kernels))
        calls = "".join(f'printf("%x ", f{i}(a[i], b[i], a[63 - i]));' for i in range(len(kernels)))
        loop = f"int main() {{ fill(); for (int i = 0; i < 64; i++) {{{calls}}} }}"
        self.write("program.c", PRELUDE + functions + loop)
        target = self.write_machine(with_operations(*(entry for entry, _, _ in kernels)))
        names = {entry["name"] for entry, _, _ in kernels}
        self.assertEqual(self.used(target) & names, {entry["name"] for entry, _, is_found in kernels if is_found})
        self.assertEqual(self.used(target, "--without", "fusion") & names, set())
        result, figures, plain = self.both_ways(target)
        self.assertEqual(result.stdout, self.weir("run", "program.c").stdout)
        self.assertLess(figures["operations"], plain["operations"])

    def test_a_recurrence_is_not_made_longer(self):
        self.write("program.c", PRELUDE + """
            float x[512], y[512];
            KERNEL float dot(void) { float sum = 0; for (int i = 0; i < 512; i++) sum += x[i] * y[i]; return sum; }
            KERNEL void scale(float k) { for (int i = 0; i < 512; i++) x[i] = x[i] * k + y[i]; }
            int main() { x[3] = y[3] = seed; scale(seed); return dot() < 1; }""")
        machine = with_operations(operation("fused", "abc", "x", "x = addf(mulf(a, b), c)"))
        machine["units"][-1]["latency"] = 6
        target = self.write_machine(machine)
        dump = self.weir("explain", "program.c", "--dump", "--target", target).stdout.decode()
        code = dict(re.findall(r"^(\w+)\((.*?)\n\n", dump, flags=re.M | re.S))
        self.assertNotIn("= mulf", code["scale"])
        self.assertGreater(code["dot"].count("= mulf"), code["dot"].count("= fused"))
        _, figures, plain = self.both_ways(target)
        self.assertLessEqual(figures["cycles"], plain["cycles"])
        self.assertAlmostEqual(figures["float_operations"], plain["float_operations"], delta=20)


class Accesses(MiningTest):
    def test_faults_are_those_of_the_plain_access(self):
        target = self.write_machine(with_operations(*INDEXED))
        self.write("program.c", PRELUDE + """
            struct pair { int first, second, third; };
            KERNEL int get(struct pair *p) { return p->third; }
            KERNEL void set(struct pair *p, int value) { p->second = value; }
            int main(int count, char **arguments) {
                if (count == 1) return get((struct pair *)(seed - 12345));
                set((struct pair *)((char *)a + seed % 2), seed);
            }""")
        self.assertLessEqual({"load_at", "store_at"}, self.used(target))
        for options in [], ["--sequential"]:
            result, _, _ = self.both_ways(target, *options, status=1)
            self.assertIn(b"a load of 4 bytes at 0x8, through a null pointer", result.stderr)
            self.assertIn(b"misaligned", self.weir("run", "program.c", "--target", target, *options, "--", "x",
                                                   status=1).stderr)

    def test_speculative_loads_caches_and_other_memories(self):
        machine = with_operations(*INDEXED)
        machine["memories"] = [{"name": "data", "cache": {"lines": 1024, "line_bytes": 64, "miss_cycles": 9}},
                               {"name": "side", "bytes": 4096}]
        machine["units"].append({"name": "side_lsu", "operations": ["ld32", "st32"], "memory": "side", "latency": 2})
        target = self.write_machine(machine)
        self.write("program.c", PRELUDE + """
            __attribute__((address_space(1))) unsigned far[64];
            struct node { int value; struct node *next; } nodes[8];
            KERNEL int length(struct node *p) { int n = 0; for (; p; p = p->next) n += p->value; return n; }
            int main() {
                fill();
                for (int i = 0; i < 64; i++) far[i] = a[i] + b[63 - i];
                for (int i = 0; i < 8; i++) nodes[i] = (struct node){far[seed % 50 + i], i ? &nodes[i - 1] : 0};
                printf("%d", length(&nodes[seed % 4 + 4]));
            }""")
        self.assertIn("load_at", self.used(target))
        _, figures, plain = self.both_ways(target)
        self.assertGreater(figures["stall_cycles"], 0)
        self.assertAlmostEqual(figures["stall_cycles"], plain["stall_cycles"], delta=3 * 9)

    def test_called_by_name(self):
        target = self.write_machine(with_operations(operation("swap", "ab", "xy", "y = a + b; x = ld32(y) + 1"),
                                                    operation("put", "ab", "", "st16(a + 2, b ? b : 7)"),
                                                    operation("fixed", "", "x", "x = ld32(512) & 0")))
        self.write("program.c", PRELUDE + """
            int weir_op_swap(void *, int, unsigned **), weir_op_fixed(void);
            void weir_op_put(void *, int);
            int main() {
                unsigned *p;
                a[1] = 5;
                int got = weir_op_swap(a, 4, &p);
                *p = 9;
                weir_op_put(p, 0);
                printf("%d %x %d", got, a[1], weir_op_fixed());
            }""")
        for options in [], ["--sequential"]:
            self.assertEqual(self.weir("run", "program.c", "--target", target, *options).stdout, b"6 70009 0")

    def test_two_are_refused(self):
        self.write("program.c", "int main() {}")
        target = self.write_machine(with_operations(operation("move", "ab", "", "st32(a, ld32(b))")))
        self.assert_fails(f"run program.c --target {target}", "machine.json:1:", "only one load or store")


class Mining(MiningTest):
    def test_explain_lists_patterns_that_gain_what_it_says(self):
        self.write("program.c", PRELUDE + """
            int main() {
                fill();
                for (int round = 0; round < 200; round++)
                    for (int i = 0; i < 64; i++) a[i] = (a[i] ^ a[i] >> 7) + (b[i] & round);
                printf("%x", a[9]);
            }""")
        text = self.weir("explain", "program.c", "--target", "tta", "--profile").stdout.decode()
        saved, name, body = re.findall(r"would save\n +([\d,]+) +\S+% +(\w+) +(.*?)  \(\d+ LUTs\)", text)[0]
        entry = operation(name, sorted(set(re.findall(r"\b[a-h]\b", body))), re.findall(r"\b([xy]) =", body), body)
        _, figures, plain = self.both_ways(self.write_machine(with_operations(entry)), "--profile")
        predicted = int(saved.replace(",", ""))
        self.assertGreater(predicted, plain["operations"] / 10)
        self.assertAlmostEqual(plain["operations"] - figures["operations"], predicted, delta=predicted / 10)

    def test_a_machine_for_a_set_of_programs(self):
        self.write("program.c", (ROOT / "examples" / "crc32.c").read_text())
        self.write("data", bytes(range(256)) * 8)
        fir = [ROOT / "examples" / "fir.str", "-i", self.write("zeros.f32", bytes(4000)), "-n", 300, "--no-linear"]
        self.weir("explore", "program.c", "--patterns", 6, "--pattern-size", 3, "--no-classes", "-o", "mined.json",
                  "--", "data", "--and", *fir)
        operations = json.loads((self.folder / "mined.json").read_text())["operations"]
        self.assertEqual(len(operations), 6)
        self.assertTrue(any("mulf" in entry["name"] for entry in operations))
        (mined, figures), (plain, before) = (self.figures("run", "program.c", "--target", target, "--", "data")
                                             for target in ("mined.json", "tta"))
        self.assertEqual(mined.stdout, plain.stdout)
        self.assertLess(figures["operations"], 0.75 * before["operations"])
        self.assertLess(figures["cycles"], before["cycles"])

    def test_random_programs_on_machines_mined_for_them(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                if text := report(seed):
                    self.fail(f"\n{text}\nTo look into it: tests/test_mining.py {seed} --keep FOLDER")


def faults(seed, thorough, folder):
    program, wanted = csmith.write_program(seed, folder)
    machine, mined = folder / f"machine{seed}.json", folder / f"mined{seed}.json"
    machine.write_text(random_machine_text(seed))
    for start in [machine, "tiny", "tta", "wide"] if thorough else [machine]:
        for command in (["explore", "--target", start, "--patterns", 30, "--pattern-size", 2 + seed % 7, "-o", mined],
                        ["run", "--target", mined, "--max-cycles", csmith.MAX_CYCLES, *["--profile"][:seed % 2]]):
            result = execute(WEIR, *command, program, *csmith.FLAGS, env={"WEIR_VERIFY": "1"})
            if result.returncode != 0 or (command[0] == "run" and result.stdout != wanted):
                yield (f"{' '.join(map(str, command))}\nstatus {result.returncode}, {result.stdout!r} for {wanted!r}\n"
                       + result.stderr.decode(errors="replace")[-1000:])
                break


def report(seed, thorough=False, keep=None):
    """Empty if all is well."""
    with tempfile.TemporaryDirectory(prefix="weir-test-") as folder:
        return "\n".join(faults(seed, thorough, keep.resolve() if keep else Path(folder)))


if __name__ == "__main__":
    sys.exit(main(__doc__, csmith.program_text, report))
