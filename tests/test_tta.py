"""The commands on C programs, natively and on machines."""

import re
import struct
import zlib
from xml.etree import ElementTree

from support import ROOT
from tta_support import MachineTest, shipped

EXAMPLES = ROOT / "examples"
SUM = """#include <stdio.h>
#include "scale.h"
volatile int count = 500;
int squares(int n);
int main(int argc, char **argv) {
    puts(argv[argc - 1]);
    return squares(count) * SCALE % 251;
}
"""
SQUARES = """int table[500];
__attribute__((noinline)) int squares(int n) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) /* <line> */ sum = sum * 3 + (table[i] = i * i);
    return (sum + table[n / 2]) % 1000;
}
"""
# Adds its input to a file and to its output, so that an effect that happens twice shows.
APPEND = """#include <fcntl.h>
#include <unistd.h>
int main(void) {
    int file = open("log", O_WRONLY | O_CREAT | O_APPEND, 0644), total = 0;
    for (char c; read(0, &c, 1) == 1; total++) {
        write(file, &c, 1);
        write(1, &c, 1);
    }
    return total;
}
"""


def sum_status(scale):
    total = 0
    for i in range(500):
        total = (total * 3 + i * i) % 2**32
    return (total + 250 * 250) % 2**32 % 1000 * scale % 251


class SumTest(MachineTest):
    program = ["sum.c", "squares.c", "-Iinclude"]

    def setUp(self):
        super().setUp()
        self.write("sum.c", SUM)
        self.write("squares.c", SQUARES)
        self.write("include/scale.h", "#ifndef SCALE\n#define SCALE 1\n#endif\n")

    def run_sum(self, *options, scale=1, target="tta"):
        return self.figures("run", *self.program, "--target", target, *options, status=sum_status(scale))[1]


class RunTest(SumTest):
    def test_flags_attached_or_apart(self):
        for target in ["native", "tiny"]:
            for flags, scale in {"-Iinclude -DSCALE=2 -lm": 2, "-I include -D SCALE=3 -U SCALE -l m -O0 -w": 1}.items():
                with self.subTest(target=target, flags=flags):
                    result = self.weir("run", "sum.c", *flags.split(), "squares.c", "--target", target, "--", "--help",
                                       status=sum_status(scale))
                    self.assertEqual((result.stdout, result.stderr), (b"--help\n", b""))

    def test_a_native_executable(self):
        self.weir("build", *self.program, "-o", "sum")
        self.assertEqual(self.execute("./sum", "x", status=sum_status(1)).stdout, b"x\n")

    def test_figures(self):
        tiny, tta = self.run_sum(target="tiny"), self.run_sum()
        self.assertLess(tta["cycles"], tiny["cycles"])
        self.assertLess(tta["cycles"], self.run_sum("--without", "all")["cycles"])
        self.assertGreater(tta["moves"], tta["operations"])
        self.assertGreater(tta["operations"], 1500)
        self.assertEqual(tta["float_operations"], 0)
        self.assertNotIn("cycles", self.run_sum("--sequential"))

    def test_floats_count_alike_in_hardware_and_in_software(self):
        self.write("a.c", "volatile float x = 3; int main(void) { for (int i = 0; i < 9; i++) x = x * x - x; }")
        for options in [["tiny"], ["tta"], ["tiny", "--sequential"]]:
            self.assertEqual(self.figures("run", "a.c", "--target", *options)[1]["float_operations"], 18)

    def test_figures_may_follow_the_output(self):
        with open(self.folder / "both", "wb") as both:
            self.weir("run", *self.program, "--target", "tta", "--stats", "/dev/stdout", stdout=both,
                      status=sum_status(1))
        self.assertRegex((self.folder / "both").read_text(), r'^sum\n{[^}]*"cycles"')

    def test_the_cache_follows_every_input(self):
        def compiles(*options, **more):
            return self.run_sum(*options, target="machine.json", **more)["compile_seconds"] > 0

        self.program = [*self.program, f"-DPLACE={self.folder}"]
        self.write_machine(shipped("tiny"))
        self.assertEqual([compiles(), compiles("--max-cycles", "1e6")], [True, False])
        self.write("include/scale.h", "#define SCALE 5\n")
        self.assertTrue(compiles(scale=5))
        self.write("scale.h", "#define SCALE 7\n")
        self.assertTrue(compiles(scale=7))
        self.write_machine(shipped("tiny") | {"delay_slots": 1})
        self.assertEqual([compiles(scale=7), compiles(scale=7)], [True, False])

    def test_a_new_file_hides_one_that_was_included(self):
        self.write("a.c", 'int main(void) {\n    return\n#include "tables/value.inc"\n    ;\n}\n')
        for value, folder in enumerate(["second", "first", "."]):
            self.write(f"{folder}/tables/value.inc", str(value))
            self.weir("run", "a.c", "-Ifirst", "-I./second/", "--target", "tiny", status=value)

    def test_the_library_does_not_use_an_operation_for_the_one_that_it_hides(self):
        machine = shipped("tiny")
        machine["operations"] = [{"name": name, "inputs": ["a", "b"], "outputs": ["c"], "body": "c = a + b"}
                                 for name in ["mul", "mulhiu", "shl"]]
        self.write("a.c", "volatile double x = 2.5; volatile int n = 3; int weir_op_mul(int, int);\n"
                          "int main(void) { return x * x * 4 + (n * n << n) + weir_op_mul(n, n); }\n")
        self.weir("run", "a.c", "--target", self.write_machine(machine), status=103)

    def test_a_profile_reads_and_acts_once(self):
        self.write("append.c", APPEND)
        result, figures = self.figures("run", "append.c", "--target", "tiny", "--profile", stdin=b"abc", status=3)
        self.assertEqual((result.stdout, (self.folder / "log").read_text()), (b"abc", "abc"))
        self.assertGreater(figures["cycles"], 0)

    def test_notes_on_the_machine_are_shown_once(self):
        target = ROOT / "tests" / "machines" / "assorted.adf"
        self.write("a.c", "int main(void) { return 0; }")
        notes = self.weir("check", "a.c", "--target", target, "--profile").stderr.splitlines()
        self.assertTrue(notes)
        self.assertEqual(len(notes), len(set(notes)))

    def test_examples(self):
        data = bytes(range(256)) * 20
        for name, target, wanted in [("crc32", "tiny", f"{zlib.crc32(data):08x}  -\n".encode()),
                                     ("touch_tones", "tta", b"5550142#\n"),
                                     ("sudoku", "wide", self.weir("run", EXAMPLES / "sudoku.c").stdout)]:
            self.assertEqual(self.weir("run", EXAMPLES / f"{name}.c", "--target", target, stdin=data).stdout, wanted)

    def test_usage_errors(self):
        for arguments, text in {
            "run sum.c input.txt": "arguments go after '--'",
            "run sum.c -n 3 --target tta": "-n has a use only with a StreamIt program",
            "run a.str -DX": "-D has a use only with a C program",
            "run a.str --target tta --threads 2": "--threads has a use only with --target native",
            "run sum.c --sequential": "only with a machine",
            "run sum.c --stats a.json": "only on a machine",
            "run sum.c --target tta --without magic": "bypassing",
            "run sum.c --target tta --max-cycles 0": "--max-cycles takes",
            "run sum.c -fplugin=x": "has no option '-fplugin'",
            "build sum.c --emit asm -o a": "needs a machine",
            "build sum.c --emit c -o a": "is for a StreamIt program",
            "explain sum.c --dump": "only for a machine",
            "check sum.c": "only for a machine",
        }.items():
            with self.subTest(arguments):
                self.assert_fails(arguments, text, status=2)


class BuildTest(SumTest):
    def test_the_image_has_the_layout_in_the_manual(self):
        figures = self.run_sum()
        self.weir("build", *self.program, "--target", "tta", "-o", "image")
        image = (self.folder / "image").read_bytes()
        bits, count, data = figures["instruction_bits"], figures["instructions"], figures["data_bytes"]
        self.assertEqual(struct.unpack_from("<4s5I", image), (b"weir", 1, bits, count, 1, data))
        self.assertEqual(len(image), 24 + (bits + 7) // 8 * count + data)
        self.assertIn(struct.pack("<I", 500), image[-data:])

    def test_a_failure_leaves_the_old_listing(self):
        self.weir("build", *self.program, "--target", "tta", "--emit", "asm", "-o", "sum.asm")
        listing = (self.folder / "sum.asm").read_text()
        self.assertRegex(listing, r"squares\.c:4(.|\n)* -> mul\.")
        self.assert_fails("build sum.c -Iinclude --target tta --emit asm -o sum.asm", "squares")
        self.assertEqual((self.folder / "sum.asm").read_text(), listing)

    def test_no_command_writes_over_what_it_read(self):
        self.write_machine(shipped("tta"))
        for command in ["build -o sum.c", "build -o include/scale.h", "run --stats machine.json",
                        "explain --html squares.c", "check --stats sum.c"]:
            with self.subTest(command):
                self.assert_fails(f"{command} {' '.join(self.program)} --target machine.json", "is also the input")
        self.assert_fails(f"build -o sum.c {' '.join(self.program)}", "is also the input")


class ExplainTest(SumTest):
    def test_the_cycles_add_up_and_find_the_hot_line(self):
        result, figures = self.figures("explain", *self.program, "--target", "tta")
        self.assertEqual(figures["cycles"], self.run_sum()["cycles"])
        sections = {text.split("\n")[0]: text.splitlines()[1:] for text in result.stdout.decode().split("\n\n")}
        for title, first in {"Cycles by function": "squares", "Cycles by source line": "squares.c:4"}.items():
            rows = [row.split() for row in sections[title]]
            self.assertEqual(rows[0][2], first)
            total = sum(int(row[0].replace(",", "")) for row in rows)
            self.assertAlmostEqual(total, figures["cycles"], delta=len(rows))
        self.assertIn("bound by", "".join(sections["Hot loops and blocks"][:2]))
        units = {row.split()[2]: int(row.split()[0].replace(",", "")) for row in sections["Units triggered"]}
        self.assertEqual(sum(units.values()), figures["operations"])
        self.assertEqual(units["fpu"], 0)

    def test_the_page_draws_every_part(self):
        self.weir("explain", *self.program, "--target", "tiny", "--html", "page.html")
        page = (self.folder / "page.html").read_text()
        self.assertIn("/* &lt;line&gt; */", page)
        self.assertNotRegex(page, "<line|<script|http://|https://")
        svg = re.search("(?s)<svg.*</svg>", page)[0]
        drawing = ElementTree.fromstring(re.sub(r"(?<=\w)=([\w.-]+)", r'="\1"', svg))
        labels = {text.text for text in drawing.iter("text")}
        self.assertLessEqual({"alu", "mul", "lsu", "r", "flag", "b0", "b1"}, labels)
        self.assertEqual({dot.get("class") for dot in drawing.iter("circle")}, {"used", "unused"})

    def test_a_program_that_never_ends(self):
        self.write("spin.c", "volatile int x;\nint main(void) {\n    for (;;) x++;\n}\n")
        text = self.weir("explain", "spin.c", "--target", "tiny", "--max-cycles", 5000).stdout.decode()
        self.assertIn("5,000 cycles", text)

    def test_the_dump(self):
        self.assertIn(b"squares", self.weir("explain", *self.program, "--target", "tta", "--dump").stdout)


class CheckTest(MachineTest):
    def test_a_sound_program_passes_and_acts_once(self):
        self.write("append.c", APPEND)
        result = self.weir("check", "append.c", "--target", "tta", stdin=b"abc")
        self.assertRegex(result.stdout, b"3 bytes of output, exit status 3.*\ncheck passed\n$")
        self.assertEqual((self.folder / "log").read_text(), "abc")

    def test_a_difference_fails(self):
        for body in ["return N;", "putchar('0' + N);", "if (N) putchar('0');", "if (!N) putchar('0');"]:
            with self.subTest(body):
                self.write("a.c", "#include <stdio.h>\n#ifdef __OPTIMIZE__\n#define N 1\n#else\n#define N 0\n#endif\n"
                           f"int main(void) {{ {body} }}\n")
                self.assertIn(b"check failed", self.weir("check", "a.c", "--target", "tiny", status=1).stdout)
