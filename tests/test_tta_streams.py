"""StreamIt programs on machines behave as they do natively."""

import re
import wave

import numpy as np

from support import ROOT, WEIR, execute
from tta_support import MachineTest, shipped, without_units

SMOOTH = """
float->float filter Smooth(int taps) {
    work pop 1 peek taps push 1 {
        float sum = 0;
        for (int i = 0; i < taps; i++) sum += peek(i) * sin(i + 1) / taps;
        push(sum);
        pop();
    }
}
"""
TALKER = """
void->int filter Count { int n; work push 1 { push(n++); } }
int->void filter Talk {
    int[5] table = {3, 1, 4, 1, 5};
    init { println("ready " + 1.5); }
    work pop 1 {
        int n = pop();
        println("item " + n + " is " + table[n] * 0.25 + " " + (n > 2));
    }
}
void->void pipeline Talker { add Count(); add Talk(); }
"""
FILES = """
int->int filter Odd { work pop 1 push * { int x = pop(); if (x % 2 == 1) push(x); } }
void->void pipeline Files { add FileReader<int>("in.raw"); add Odd(); add FileWriter<int>("out.raw"); }
"""
NOISE = np.random.default_rng(1).uniform(-1, 1, 3000).astype(np.float32)


class StreamTest(MachineTest):
    def setUp(self):
        super().setUp()
        self.write("smooth.str", SMOOTH)
        self.smooth = ["smooth.str", "--set", "taps=12"]

    def assert_as_native(self, *arguments, targets=(["tta"],), **options):
        native = execute(WEIR, "run", *arguments, cwd=self.folder, **options)
        self.assertTrue(native.stdout)
        for target in targets:
            with self.subTest(target):
                result = self.weir("run", *arguments, "--target", *target, status=native.returncode, **options)
                self.assertEqual((result.stdout, result.stderr), (native.stdout, native.stderr))
        return native

    def test_prints_and_a_run_time_error(self):
        self.write("talker.str", TALKER)
        portless = self.write_machine(without_units(shipped("tiny"), "stream", "console"))
        targets = [["tta"], ["tta", "--profile"], ["tta", "--sequential"], [portless]]
        self.assertIn(b"talker.str:8", self.assert_as_native("talker.str", targets=targets).stderr)
        for count in [1, 3]:
            self.assertEqual(self.assert_as_native("talker.str", "-n", count).returncode, 0)

    def test_items_and_formats(self):
        self.assert_as_native(*self.smooth, "--exact", stdin=NOISE.tobytes(), targets=[["tiny"], ["tta", "--profile"]])
        self.assert_as_native(*self.smooth, "--exact", "--in-format", "text", "--out-format", "text", "-n", 2,
                              stdin=b"1\n2\n3\n" * 9)

    def test_each_channel_has_a_core(self):
        with wave.open(str(self.folder / "in.wav"), "wb") as file:
            file.setparams((2, 2, 8000, 0, "NONE", ""))
            file.writeframes((np.tile(NOISE, 7) * 30000).astype("<i2").tobytes())
        self.assert_as_native(*self.smooth, "--exact", "-i", "in.wav", "--channels", "each")

    def test_files_and_a_dynamic_rate(self):
        self.write("files.str", FILES)
        self.write("in.raw", np.arange(1000, dtype="<i4").tobytes())
        self.assertEqual(self.figures("run", "files.str", "--target", "tiny")[1]["outputs"], 500)
        self.assertEqual((self.folder / "out.raw").read_bytes(), np.arange(1, 1000, 2, dtype="<i4").tobytes())

    def test_messages(self):
        self.assertIn(b"check passed", self.weir("check", ROOT / "examples" / "scanner.str", "--target", "tta").stdout)

    def test_the_core_does_little_but_the_sums(self):
        _, figures = self.figures("run", *self.smooth, "--target", "tta", stdin=NOISE.tobytes())
        self.assertEqual(figures["outputs"], len(NOISE) - 11)
        self.assertLessEqual(figures["float_operations"], 24 * figures["outputs"])
        _, figures = self.figures("explain", *self.smooth, "--target", "tta", "--html", "page.html")
        support = re.search(r"run-time support<.*?count>([\d.]+)%", (self.folder / "page.html").read_text())
        self.assertLess(float(support[1]) / 100 * figures["cycles"], 10 * figures["outputs"])

    def test_long_filters_are_folded_or_transformed(self):
        self.write("long.str", SMOOTH.replace("sin(i + 1)", "cos(0.3 * (i - (taps - 1) / 2.0) + skew)")
                   .replace("int taps", "int taps, float skew"))
        for taps, skew, most in [(201, 0, 1.6), (202, 0, 1.6), (203, 1, 2.1), (2000, 1, 0.2)]:
            with self.subTest(taps=taps):
                options = ["long.str", "--set", f"taps={taps}", "--set", f"skew={skew}", "--target", "tta", "-n", 1000]
                self.assertIn(b"check passed", self.weir("check", *options).stdout)
                self.assertLess(self.figures("explain", *options)[1]["flops_per_output"]["after"], most * taps)

    def test_explain_names_the_lines_of_the_stream_program(self):
        result, figures = self.figures("explain", *self.smooth, "--no-linear", "--target", "tta", "-n", 500)
        self.assertRegex(result.stdout.decode(), r"Cycles by source line\n.* smooth\.str:[35] .*peek")
        self.assertEqual(figures["outputs"], 500)
        self.assertIn("flops_per_output", figures)

    def test_limits(self):
        small = self.write_machine(shipped("tiny") | {"memories": [{"name": "data", "bytes": 8192}]})
        self.assert_fails(f"run smooth.str --set taps=4000 --target {small}", "smooth.str:2", "the machine's memory")
        self.assert_fails("explain smooth.str --set taps=12 --target tta --max-cycles 999", "after 999 cycles")
        self.write("spin.str", "void->int filter Spin {\n    int x = 1;\n"
                               "    work push 1 { while (x != 0) x = x * 5 + 2; push(x); }\n}\n")
        for cycles, place in [(9, "in weir's run-time support"), (99999, "spin.str:3")]:
            self.assert_fails(f"run spin.str --target tta --max-cycles {cycles}", place)
        self.assert_fails("build smooth.str --target tta -o image", "taps")
