"""Operations by hand: C functions that become operations, what is refused, and `weir check` of their Verilog.

With LONG=1 in the environment, it also runs modules of every kind inside cores, and checks under Verilator.
"""

import json
import os
import shutil
import unittest
from pathlib import Path

from support import ROOT
from tta_support import MachineTest, shipped

EXAMPLE = ROOT / "examples" / "own_units"
CONTROLS = "input clk, input reset, input enable, input start, "


def bits(name, count):
    return {"name": name, "bits": count}


def entry(name="f", inputs=("a",), outputs=("y",), latency=1, **more):
    return {"name": name, "verilog": "unit.v", "inputs": list(inputs), "outputs": list(outputs),
            "latency": latency} | more


def module(body="assign y = a + 1;", ports="input [31:0] a, output [31:0] y", name="f"):
    return f"module {name}({ports});\n{body}\nendmodule\n"


def program(functions, main='printf("%d\\n", f(argc));'):
    return (f"#include <assert.h>\n#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
            f"{functions}\nint main(int argc, char **argv) {{ {main} return 0; }}\n")


FIRST_LINE = 6  # of `functions` in a program
SUM = "static int f(int a) { static unsigned sum; return sum += a; }"
SUM_PORTS = CONTROLS + "input [31:0] a, output [31:0] y"

KINDS = program("""
static uint8_t table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
static int at(const uint8_t *bytes, int i) { return bytes[i]; }
static int lookup(int i) { return at(table, i & 7); }
static int8_t narrow(int16_t a, int8_t b, _Bool c) { return c ? a >> 8 : b; }
_Bool odd(uint8_t a) { return __builtin_popcount(a) & 1; }
static uint64_t wide(uint32_t a, uint64_t b) { return b * 3 + a; }
static float magnitude(float x) { return fabsf(x); }
typedef struct { int8_t low, high; } Bytes;
static Bytes split(uint16_t a) { return (Bytes){a, a >> 8}; }
typedef struct { uint8_t carry; uint64_t sum; } Sum;
static Sum add64(uint64_t a, uint64_t b) { return (Sum){a + b < a, a + b}; }
typedef struct { unsigned quotient, rest; } Division;
static Division divide(unsigned a, unsigned b) { return (Division){a / b, a % b}; }
static int shift(int a, int b) { assert(a >= 0); return a >> b; }
static int (*volatile through)(int) = lookup;
""", """
for (int i = argc; i < 40; i += 3) {
    Bytes bytes = split(i * 4321);
    Sum sum = add64(wide(i, ~0ULL / i), 0xf000000000000000);
    Division division = divide(1000, i);
    printf("%d %d %d %d %d %d ", lookup(i), through(i), table[i & 7], narrow(i * 999, -i, i & 1), odd(i), bytes.low);
    printf("%d %d %llx ", bytes.high, sum.carry, (unsigned long long)sum.sum);
    printf("%u %u %d %d\\n", division.quotient, division.rest, (int)magnitude(-1.5f * i), shift(i, i & 3));
}""")

KINDS_VERILOG = """
module kinds(input start_lookup, start_narrow, start_odd, start_wide, start_magnitude, start_split, start_add64,
    start_divide, start_shift, input [31:0] a, b, input [15:0] half, input [7:0] eight, input flag,
    input [63:0] x, y, output [31:0] word, rest, output [7:0] low, high, output parity, output [63:0] long);
    wire [63:0] digits = 64'h0602090501040103;
    wire [64:0] sum = x + y;
    assign word = start_lookup ? digits[8 * a[2:0] +: 8] : start_magnitude ? a[30:0] : start_shift ? a >> b[4:0]
        : b ? a / b : 0;
    assign rest = b ? a % b : 0;
    assign low = start_narrow ? (flag ? half[15:8] : eight) : start_split ? half[7:0] : sum[64];
    assign high = half[15:8];
    assign parity = ^eight;
    assign long = start_wide ? x * 3 + a : sum[63:0];
endmodule
"""

KINDS_ENTRIES = [entry(name, inputs, outputs, module="kinds") for name, inputs, outputs in [
    ("lookup", ["a"], ["word"]),
    ("narrow", [bits("half", 16), bits("eight", 8), bits("flag", 1)], [bits("low", 8)]),
    ("odd", [bits("eight", 8)], [bits("parity", 1)]),
    ("wide", ["a", bits("x", 64)], [bits("long", 64)]),
    ("magnitude", ["a"], ["word"]),
    ("split", [bits("half", 16)], [bits("low", 8), bits("high", 8)]),
    ("add64", [bits("x", 64), bits("y", 64)], [bits("low", 8), bits("long", 64)]),
    ("divide", ["a", "b"], ["word", "rest"]),
    ("shift", ["a", "b"], ["word"])]]


class OwnTest(MachineTest):
    def arrange(self, source, verilog=module(), entries=(entry(),), **unit):
        """Returns the arguments that name the program and its machine, which is in a folder of its own."""
        machine = shipped("tiny") | {"operations": list(entries)}
        machine["units"].append({"name": "mine", "operations": [one["name"] for one in entries]} | unit)
        self.write("core/core.json", json.dumps(machine, indent=1))
        self.write("core/unit.v", verilog)
        self.write("p.c", source)
        return "p.c --target core/core.json"

    def output(self, command, status=0, **options):
        return self.weir(*command.split(), status=status, **options).stdout.decode()

    def native(self, source="p.c"):
        self.execute("cc", source, "-o", "native", "-lm")
        return self.execute("./native").stdout.decode()


class Running(OwnTest):
    def test_every_kind_of_signature(self):
        target = self.arrange(KINDS, KINDS_VERILOG, KINDS_ENTRIES)
        self.assertEqual(self.output(f"run {target}"), self.native())
        listing = self.output(f"explain {target} --dump")
        for one in KINDS_ENTRIES:
            self.assertRegex(listing, rf"= {one['name']} ")
        report = self.output(f"check {target}")
        self.assertEqual(report.count("the Verilog agrees with the C"), len(KINDS_ENTRIES))
        self.assertIn("lookup: the Verilog agrees with the C on the run's 26 calls", report)

    def test_state_keeps_its_order_and_an_edit_is_seen(self):
        main = 'f(5); for (int i = 0; i < 9; i++) if (i % 3 == argc) printf("%d ", (f(i), f(1)));'
        target = self.arrange(program(SUM, main), module("", SUM_PORTS), [entry(state=True)])
        for _ in "compiled", "from the cache":
            self.assertEqual(self.output(f"run {target}"), "7 12 20 ")
        (self.folder / "core").rename(self.folder / "moved")
        (self.folder / "core").symlink_to("moved")
        self.assertEqual(self.output(f"run {target}"), "7 12 20 ")
        self.write("p.c", program(SUM.replace("+= a", "+= 2 * a"), main))
        self.assertEqual(self.output(f"run {target}"), "14 24 40 ")

    def test_a_pure_call_is_hoisted_or_dropped(self):
        main = "volatile int out; for (int i = 0; i < 1000; i++) { f(i); out = f(argc); }"
        target = self.arrange(program("int f(int a) { return a + 1; }", main))
        self.assertEqual(self.output(f"explain {target} --dump").count("= f "), 1)

    def test_speculation_hides_no_fault_and_makes_none(self):
        function = "static int f(int a) { int n = 0; for (; !(a & 1); a >>= 1) n++; return n; }"
        main = 'int sum = 0; for (int i = 0; i < 3000; i++) { int a = i * argc & 12; sum += a ? f(a) : 1; }' \
               'printf("%d\\n", sum); if (argc > 1) printf("%d", f(argc - 2));'
        target = self.arrange(program(function, main))
        self.assertRegex(self.output(f"explain {target} --dump"), "= f .* speculative")
        for options in "", "--sequential":
            self.assertEqual(self.output(f"run {target} {options}"), "5996\n")
            result = self.assert_fails(f"run {target} {options} -- x", f"p.c:{FIRST_LINE}:",
                                       "the operation 'f' has no value for a = 0x00000000: 'f' has not returned")
            self.assertEqual(result.stdout, b"6000\n")

    def test_speculated_calls_that_fail_on_many_operands(self):
        function = "static int f(int a, int b) { assert(b); return a / b; }"
        main = 'int sum = 0; for (int i = 0; i < 2000; i++) { int b = i * argc & 12; sum += b ? f(i, b) : 1; }' \
               'printf("%d", sum);'
        target = self.arrange(program(function, main), module("", "a, b, y"), [entry(inputs="ab")])
        self.assertEqual(self.output(f"run {target}"), str(sum(i // (i & 12) if i & 12 else 1 for i in range(2000))))

    def test_a_fault_in_a_function_with_state(self):
        source = program("int f(int a) { static int left = 2; return a / --left; }", "for (;;) f(argc);")
        target = self.arrange(source, module("", SUM_PORTS), [entry(state=True)])
        self.assert_fails(f"run {target}", f"p.c:{FIRST_LINE}:", "no value for a = 0x00000001: division by zero")

    def test_a_program_that_lacks_the_function(self):
        target = self.arrange(program("", 'puts("hello");'))
        self.assertIn("f: not compared, since the program uses no function 'f'\ncheck passed",
                      self.output(f"check {target}"))

    def test_a_static_function_in_a_header(self):
        self.write("f.h", "static inline int f(int a) { return a + 1; }\n")
        self.write("q.c", '#include "f.h"\nint g(int a) { return f(a) * 10; }\n')
        target = self.arrange(program('#include "f.h"\nint g(int);', 'printf("%d", f(g(argc)));'))
        self.assertIn("on the run's 2 calls", self.output(f"check q.c {target}"))
        self.write("q.c", "static int f(int a) { return a; }\nint g(int a) { return f(a); }\n")
        self.assert_fails(f"run q.c {target}", "two functions are named 'f'", "q.c:1:")


class Refusals(OwnTest):
    def test_functions(self):
        for functions, why in [
            ("int f(int *a) { return *a; }", "parameter 1 is a pointer"),
            ("int f(int a) { return *(int *)a; }", "makes a pointer from an integer"),
            ("void *f(int a) { return 0; }", "returns a pointer"),
            ("int f(short a) { return a; }", 'must be {"name": "a", "bits": 16}'),
            ("long long f(int a) { return a; }", "needs outputs of these bits: 64"),
            ('int f(int a) { return printf("%d", a); }', "it uses 'printf', which reaches"),
            ("int f(int a) { return (int)malloc(a) + rand(); }", "it uses 'malloc', which reaches"),
            (SUM, "'sum' may keep a value from call to call"),
            ("int gain, *p = &gain; int f(int a) { return a * gain; }\n#define f(a) f(*p = a)",
             "the rest of the program also uses its variable 'gain'"),
        ]:
            with self.subTest(functions):
                self.assert_fails(f"run {self.arrange(program(functions))} -w", f"p.c:{FIRST_LINE}:",
                                  "'f' cannot be the operation 'f': ", why)

    def test_state_in_two_modules(self):
        source = program("static int s; int f(int a) { return s += a; } int g(int a) { return s -= a; }")
        target = self.arrange(source, module("", SUM_PORTS) + module("", SUM_PORTS, "g"),
                              [entry(state=True), entry("g", state=True)])
        self.assert_fails(f"run {target}", "it shares 's' with 'f', so both must have the same module")

    def test_a_call_by_the_name_of_the_operation(self):
        target = self.arrange(program("int weir_op_f(int);", "return weir_op_f(argc);"))
        self.assert_fails(f"run {target}", "is written by hand, so define and call its function 'f'")

    def test_descriptions(self):
        for verilog, described, unit, where, why in [
            (module(), entry(verilog="none.v"), {}, "core.json:", "core/none.v"),
            (module(), entry(verilog="a b.v"), {}, "core.json:", "must end in .v"),
            ("// module f(a, y);\n" + module(name="g"), entry(), {}, "core.json:", "no module 'f' in 'core/unit.v'"),
            (module(), entry(inputs=["b"]), {}, "unit.v:1:8", "has no port 'b'"),
            (module(), entry(latency=2), {}, "unit.v:1:8", "has no port 'clk'"),
            (module(ports="clk, a, y"), entry(state=True), {}, "unit.v:1:8", "has no port 'reset'"),
            (module(ports="a, y,\nrst"), entry(), {}, "unit.v:2:1", "nothing would be connected to the port 'rst'"),
            (module('`include "x.v"'), entry(), {}, "unit.v:2:1", "would not be part of the design"),
            (module(), entry(inputs=[bits(name, 64) for name in "abcde"]), {}, "core.json:", "too many words"),
            (module(), entry(inputs=[bits("a", 12)]), {}, "core.json:", "1, 8, 16, 32 or 64"),
            (module(), entry(outputs=[]), {}, "core.json:", "does nothing"),
            (module(), entry(body="y = a"), {}, "core.json:", "unknown key 'body'"),
            (module(), entry(nanoseconds="5"), {}, "core.json:", "must be a number above 0"),
            (module("", SUM_PORTS), entry(state=True), {"count": 2}, "core.json:", "can be in only one unit"),
            (module("", SUM_PORTS), entry(latency=3), {"operations": [{"name": "f", "latency": 2}]}, "core.json:",
             "the module of 'f' has a latency of 3"),
        ]:
            with self.subTest(why):
                self.assert_fails(f"run {self.arrange(program(''), verilog, [described], **unit)}", where, why)


class Checking(OwnTest):
    def mismatch(self, verilog, described=entry(), function="static unsigned f(unsigned a) { return a + 1; }"):
        report = self.output(f"check {self.arrange(program(function), verilog, [described])}", status=1)
        self.assertTrue(report.endswith("check failed\n"), report)
        return report

    def test_a_wrong_value(self):
        self.assertIn("f: the Verilog differs from the C, in the run's call 1 of the module\n"
                      "  operands: a = 0x00000001\n  C:        y = 0x00000002\n  Verilog:  y = 0x00000003\ncheck",
                      self.mismatch(module("assign y = a + 2;")))
        self.assertIn("on operands that the run did not use\n  operands: a = 0x7fffffff\n",
                      self.mismatch(module("assign y = a == 32'h7fffffff ? a : a + 1;")))

    def test_wrong_timing(self):
        ports = CONTROLS + "input [31:0] a, output reg [31:0] y"
        for body, described, why in [
            ("if (enable) begin r <= a; y <= r + 1; end", entry(latency=2),
             "has a latency of 3, and the description says 2"),
            ("begin r <= a; y <= r + 1; end", entry(latency=3), "no register may change while 'enable' is 0"),
            ("if (start) r <= a; else if (enable) y <= r + 1;", entry(latency=3), "its interval is more than 1"),
            ("if (enable) begin r <= a; y <= (a & r) + 1; end", entry(latency=3), "right if its inputs are held"),
        ]:
            with self.subTest(why):
                verilog = module(f"reg [31:0] r; always @(posedge clk) {body}", ports)
                self.assertIn(why, self.mismatch(verilog, described))

    def test_state_that_is_not_reset(self):
        verilog = module("reg [31:0] sum; assign y = sum + a; always @(posedge clk) if (start) sum <= y;", SUM_PORTS)
        self.assertIn("digits that are x or z", self.mismatch(verilog, entry(state=True), SUM))

    def test_errors_in_the_verilog(self):
        source = program("int f(int a) { return a + 1; }")
        self.assert_fails(f"check {self.arrange(source, module('assign y = a +;'))}", "core/unit.v:2: syntax error")
        self.assert_fails(f"check {self.arrange(source, module(ports='input [7:0] a, output [31:0] y'))}",
                          "the ports of the module 'f' are not as they are described", "expects 8 bits, got 32")

    def test_a_missing_tool(self):
        target = self.arrange(program("int f(int a) { return a + 1; }"))
        (self.folder / "bin").mkdir()
        (self.folder / "bin" / "clang-19").symlink_to(shutil.which("clang-19"))
        result = self.weir("check", *target.split(), status=1, env={"PATH": str(self.folder / "bin")})
        self.assertIn(b"install the package iverilog or verilator", result.stderr)


class Example(OwnTest):
    def test_it_runs_and_checks(self):
        target = EXAMPLE / "frames.c", "--target", EXAMPLE / "radio.json"
        # Under --rtl, any cycle that differs from the simulator's fails the run.
        self.assertEqual(self.weir("run", *target, "--rtl").stdout.decode(), self.native(target[0]))
        self.assertEqual(self.weir("check", *target).stdout.count(b"the Verilog agrees with the C"), 3)


SLOW = program("""
static unsigned total;
static unsigned add(unsigned a, unsigned b) { return total += a * b; }
void clear(void) { total = 7; }
static unsigned root(unsigned a) { unsigned r = 0; for (int i = 3; i >= 0; i--) r = r * 3 + (a >> i); return r; }
unsigned words[2000];
""", """
for (int i = 0; i < 2000; i++) words[i * 37 % 2000] = root(i * argc);
unsigned last = 0;
for (int i = 0; i < 2000; i++) last ^= add(words[i * 41 % 2000], root(words[i]));
printf("%u\\n", last);""")

SLOW_VERILOG = """
module mac(input clk, reset, enable, start_add_product, start_clear, input [31:0] a, b, output reg [31:0] total);
    reg [31:0] product;
    reg adding, clearing;
    always @(posedge clk)
        if (reset) {adding, clearing, total} <= 0;
        else if (enable) begin
            {adding, clearing, product} <= {start_add_product, start_clear, a * b};
            total <= clearing ? 7 : adding ? total + product : total;
        end
endmodule
module root(input clk, enable, start, input [31:0] a, output reg [31:0] y);
    reg [31:0] kept;
    reg [1:0] i;
    always @(posedge clk)
        if (start) {kept, i, y} <= {a, 2'd2, a >> 3};
        else if (enable) {i, y} <= {i - 2'd1, y * 32'd3 + (kept >> i)};
endmodule
"""

SLOW_ENTRIES = [entry("add_product", "ab", ["total"], 3, function="add", module="mac", state=True),
                entry("clear", [], [], module="mac", state=True), entry("root", latency=5, interval=4)]


@unittest.skipUnless(os.environ.get("LONG"), "takes about 25 s of CPU")
class InCores(OwnTest):
    def without_icarus(self):
        (self.folder / "bin").mkdir()
        for tool in Path("/usr/bin").iterdir():
            if tool.name != "iverilog":
                (self.folder / "bin" / tool.name).symlink_to(tool)
        return {"PATH": str(self.folder / "bin")}

    def test_errors_under_verilator(self):
        env = self.without_icarus()
        for verilog, said in [(module("assign y = a +;"), b"core/unit.v:2:"),
                              (module(ports="input [7:0] a, output [31:0] y"), b"are not as they are described")]:
            target = self.arrange(program("int f(int a) { return a + 1; }"), verilog)
            self.assertIn(said, self.weir("check", *target.split(), status=1, env=env).stderr)

    def test_every_kind_of_signature(self):
        target = self.arrange(KINDS, KINDS_VERILOG, KINDS_ENTRIES)
        self.assertEqual(self.output(f"run {target} --rtl"), self.native())

    def test_slow_modules_beside_other_operations_and_stalls(self):
        operations = ["add", "xor", {"name": "add_product", "latency": 5}, "clear", "root"]
        target = self.arrange(SLOW, SLOW_VERILOG, SLOW_ENTRIES, operations=operations)
        machine = json.loads((self.folder / "core/core.json").read_text())
        machine["memories"][0]["cache"] = {"lines": 4, "line_bytes": 8, "miss_cycles": 3}
        self.write("core/core.json", json.dumps(machine))
        self.assertEqual(self.output(f"run {target} --rtl --frozen"), self.native())
        self.assertEqual(self.output(f"check {target}", env=self.without_icarus()).count("under Verilator"), 3)
        self.write("core/unit.v", SLOW_VERILOG.replace("total + product", "total - product"))
        self.output(f"run {target} --rtl", status=1)


if __name__ == "__main__":
    unittest.main()
