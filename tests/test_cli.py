"""The commands, their options and their exit statuses."""

import json
import os
import platform
import signal
import struct
import unittest

from support import WeirTest

COMMANDS = ["run", "build", "explain", "check"]
COUNT = """
void->int filter Counter { int n; work push 1 { push(n++); } }
int->void filter Printer { work pop 1 { println(pop()); } }
void->void pipeline Count { add Counter(); add Printer(); }
"""
GAIN = "float->float filter Gain(float gain) { work pop 1 push 1 { push(gain * pop()); } }\n"
ON_X86 = platform.machine() == "x86_64"


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


class CommandTest(WeirTest):
    def setUp(self):
        super().setUp()
        self.write("count.str", COUNT)
        self.write("gain.str", GAIN)

    def assert_refused(self, arguments, status, text):
        result = self.weir(*arguments.split(), status=status)
        self.assertIn(text, result.stderr.decode())
        self.assertEqual(result.stdout, b"")


class UsageTest(CommandTest):
    def test_help_lists_the_commands(self):
        for command in COMMANDS:
            self.assertIn(f"\n  {command} ", self.weir("--help").stdout.decode())
        self.assertIn(b"Usage:", self.weir(status=2).stderr)

    def test_each_command_has_help(self):
        for command in COMMANDS:
            text = self.weir(command, "--help").stdout.decode()
            self.assertTrue(text.startswith(f"Usage: weir {command} "))
            self.assertIn("--cpu", text)
            self.assertEqual("--emit" in text, command == "build")
            self.assertEqual(self.weir("help", command).stdout.decode(), text)

    def test_version(self):
        self.assertRegex(self.weir("--version").stdout, rb"^weir \d+\.\d+\.\d+\n$")

    def test_usage_errors(self):
        for arguments, text in {
            "rnu count.str": "did you mean 'run'?",
            "frobnicate": "unknown command 'frobnicate'",
            "count.str": "weir run count.str",
            "run": "no program given",
            "run count.txt": "is not a program",
            "run count.str gain.str": "unexpected 'gain.str'",
            "run count.str -- -n": "unexpected '-n'",
            "run count.str --no-liner": "did you mean '--no-linear'?",
            "run count.str --exact=yes": "--exact takes no value",
            "run count.str --emit c": "'weir run' has no option '--emit'",
            "run count.str --top": "--top",
            "run count.str -n -3": "-3",
            "run count.str -O7": "-O takes",
            "run count.str --set gain": "NAME=VALUE",
            "run count.str --cost money": "'time' or 'flops'",
            "run count.str --threads 0": "--threads takes",
            "run count.str --memory 12Q": "--memory takes",
            "run count.str --memory 99999999999999999M": "--memory takes",
            "run count.str --profile": "--profile has a use only with a machine",
            "run count.str --cpu abacus": "unknown CPU 'abacus'",
            "build count.str": "needs -o",
            "build count.str -o out --emit vhdl": "'exe', 'c', 'python', 'gnuradio', 'asm' or 'verilog'",
            "build count.str -o out --emit verilog": "needs a machine",
            "run count.str --target tta --rtl --sequential": "choose one",
            "explain count.str --dot --dump": "choose one",
            "check gain.str -o out": "'weir check' has no option '-o'",
        }.items():
            with self.subTest(arguments):
                self.assert_refused(arguments, 2, text)

    def test_a_full_standard_output_is_an_error(self):
        with open("/dev/full", "wb") as full:
            self.assertIn(b"cannot write", self.weir("--help", stdout=full, status=1).stderr)


class RunTest(CommandTest):
    def test_options_leave_the_output_alone(self):
        for options in ["", "-O0", "--no-linear --cost flops --threads 8 --target native", "--exact",
                        "--scalar --memory 64K"]:
            with self.subTest(options):
                self.assertEqual(self.weir("run", "count.str", "-n3", *options.split()).stdout, b"0\n1\n2\n")

    def test_gcc_compiles_the_same_program(self):
        self.assertEqual(self.weir("run", "count.str", "-n", 2, env={"WEIR_CC": "gcc -pipe"}).stdout, b"0\n1\n")

    def test_top_and_set(self):
        self.write("both.str", GAIN + COUNT)
        result = self.weir("run", "both.str", "--top", "Gain", "--set", "gain=2", stdin=floats(1, 2.5))
        self.assertEqual(result.stdout, floats(2, 5))

    def test_names_need_not_be_tame(self):
        name = "-é $(x) 'y.str"
        self.write(name, COUNT)
        self.assertEqual(self.weir("run", "-n", 1, "--", name).stdout, b"0\n")

    def test_stats(self):
        self.weir("run", "count.str", "-n", 7, "--stats", "stats.json")
        self.assertEqual(json.loads((self.folder / "stats.json").read_text())["outputs"], 7)

    def test_compile_errors(self):
        self.write("bad.str", "void->void pipeline Bad { add }\n")
        for command in ["run", "explain", "check", "build -o out"]:
            self.assert_refused(f"{command} bad.str", 1, "bad.str:1:")
            self.assert_refused(f"{command} absent.str", 1, "absent.str")
        self.assert_refused("run gain.str", 1, "gain")
        self.assertFalse((self.folder / "out").exists())

    def test_a_bad_c_compiler_is_named(self):
        for compiler, text in {"no-such-cc": b"cannot find the C compiler", "false": b"'false' failed"}.items():
            self.assertIn(text, self.weir("run", "count.str", env={"WEIR_CC": compiler}, status=1).stderr)

    def test_no_command_writes_over_the_program(self):
        os.link(self.folder / "gain.str", self.folder / "alias")
        for arguments in ["run -o gain.str", "run --stats alias", "build -o ./gain.str", "explain --stats gain.str",
                          "check --stats gain.str"]:
            with self.subTest(arguments):
                self.assert_refused(f"{arguments} gain.str --set gain=2", 1, "is also the input")
                self.assertEqual((self.folder / "gain.str").read_text(), GAIN)


class BuildTest(CommandTest):
    def test_an_executable_stands_alone(self):
        self.weir("build", "count.str", "-o", "count")
        (self.folder / "count.str").unlink()
        self.assertEqual(self.execute("./count", "-n", 2).stdout, b"0\n1\n")

    def test_unset_parameters_stay_open(self):
        self.weir("build", "gain.str", "-o", "gain")
        for gain in [2, -0.5]:
            self.assertEqual(self.execute("./gain", "--set", f"gain={gain}", stdin=floats(3)).stdout, floats(3 * gain))

    def test_a_c_library(self):
        self.weir("build", "gain.str", "--set", "gain=2", "--emit", "c", "-o", "made/here")
        self.assertEqual(sorted(os.listdir(self.folder / "made/here")), ["gain.c", "gain.h"])
        self.write("main.c", """
            #include "made/here/gain.h"
            #include <stdlib.h>
            int main(void) {
                float in = 21, out;
                return gain_process(gain_init(malloc(gain_size())), &in, 1, &out) == 1 ? (int)out : 0;
            }""")
        self.execute("gcc", "main.c", "made/here/gain.c", "-lm", "-o", "main")
        self.execute("./main", status=42)

    def test_unwritable_outputs(self):
        self.assert_refused("build count.str -o absent/count", 1, "cannot write 'absent/count'")
        self.assert_refused("build count.str -o /dev/full", 1, "No space left")
        self.assert_refused("build gain.str --emit c -o count.str", 1, "cannot make the folder")

    @unittest.skipUnless(ON_X86, "names x86 processors")
    def test_another_architecture_gets_only_c(self):
        self.assert_refused("build gain.str --cpu neon -o gain", 2, "--emit c")
        self.weir("build", "gain.str", "--cpu", "neon", "--emit", "c", "-o", ".")
        self.assertTrue((self.folder / "gain.c").exists())

    @unittest.skipUnless(ON_X86, "names x86 processors")
    def test_an_executable_refuses_a_cpu_that_it_does_not_suit(self):
        self.weir("build", "count.str", "--cpu", "avx2", "-o", "wide")
        self.weir("build", "count.str", "--cpu", "x86-64", "-o", "plain")
        old_cpu = ["qemu-x86_64", "-cpu", "Nehalem"]
        self.assertIn(b"avx", self.execute(*old_cpu, "./wide", "-n", 1, status=1).stderr.lower())
        self.assertEqual(self.execute(*old_cpu, "./plain", "-n", 1).stdout, b"0\n")


class ExplainTest(CommandTest):
    def test_text_and_figures(self):
        self.assertIn(b"Gain", self.weir("explain", "gain.str", "--set", "gain=3", "--stats", "stats.json").stdout)
        stats = json.loads((self.folder / "stats.json").read_text())
        self.assertEqual(stats["flops_per_output"], {"before": 1, "after": 1})

    def test_graphviz_accepts_the_graph(self):
        graph = self.weir("explain", "count.str", "--dot").stdout
        self.assertIn(b"Counter", self.execute("dot", "-Tsvg", stdin=graph).stdout)

    def test_dumps(self):
        self.assertIn(b"void->int filter Counter", self.weir("explain", "count.str", "--dump").stdout)
        self.assertIn(b"weir_main_program", self.weir("explain", "count.str", "--dump-c").stdout)

    @unittest.skipUnless(ON_X86, "names x86 processors")
    def test_a_march_name_means_its_instruction_set(self):
        def code(cpu):
            return self.weir("explain", "gain.str", "--dump-c", "--cpu", cpu).stdout

        names = {"nehalem": "sse2", "haswell": "avx2", "znver4": "avx512"}
        for march, short_name in names.items():
            self.assertEqual(code(march), code(short_name))
        self.assertEqual(len({code(name) for name in names.values()}), len(names))


class TemporaryFileTest(CommandTest):
    def assert_tidy(self, compiler, status):
        temporary = self.folder / "temporary"
        temporary.mkdir(exist_ok=True)
        self.write("cc", f'#!/bin/sh\ntouch "$TMPDIR/litter"\n{compiler}\n').chmod(0o755)
        self.weir("build", "count.str", "-o", "count", env={"WEIR_CC": "./cc", "TMPDIR": str(temporary)},
                  status=status, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), timeout=30)
        self.assertEqual(os.listdir(temporary), [])
        self.assertEqual((self.folder / "count").exists(), status == 0)

    def test_success(self):
        self.assert_tidy('exec clang-19 "$@"', 0)

    def test_failure(self):
        self.assert_tidy("exit 1", 1)

    def test_interrupts(self):
        for name in ["INT", "TERM"]:
            self.assert_tidy(f"kill -{name} $PPID; exec sleep 60", -signal.Signals["SIG" + name])
