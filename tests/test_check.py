"""`weir check` on whole programs. tests/unit/judge.c has its rules one by one."""

import json
import os
import struct

from support import WeirTest

SMOOTH = """
float->float filter Smooth {
    work pop 1 peek 16 push 1 {
        float sum = 0;
        for (int i = 0; i < 16; i++)
            sum += peek(i) / (i + 3);
        push(sum);
        pop();
    }
}
"""

# Stands in for a wrong optimisation. The optimised version is compiled third, and this changes a constant in it.
FAULTY_COMPILER = """#!/bin/sh
echo >> compilations
for word; do
    case $word in *.c) [ "$(wc -l < compilations)" = 3 ] && sed -i s/12345/12346/g "$word" ;; esac
done
exec clang-19 "$@"
"""


class CheckTest(WeirTest):
    def check(self, source, *options, **more):
        self.write("program.str", source)
        return self.weir("check", "program.str", "--stats", "stats.json", *options, **more).stdout.decode()

    def snr_db(self):
        return json.loads((self.folder / "stats.json").read_text())["snr_db"]

    def test_floats_on_noise(self):
        report = self.check(SMOOTH)
        self.assertIn("output: 100000 outputs compared", report)
        self.assertRegex(report, r"SNR 1\d\d\.\d dB optimised, 1\d\d\.\d dB as written")
        first = self.snr_db()
        self.assertTrue(120 < first < 160, first)
        self.check(SMOOTH)
        self.assertEqual(self.snr_db(), first)

    def test_exact(self):
        self.assertIn("floats: the same bits as with -O0", self.check(SMOOTH, "--exact", "-n", 5000))

    def test_a_file_and_a_pipe_agree(self):
        samples = struct.pack("<20000h", *(i * 7919 % 20011 - 10000 for i in range(20000)))
        self.write("in.s16", samples)
        report = self.check(SMOOTH, "-i", "in.s16")
        self.assertIn("19985 outputs compared", report)
        self.assertEqual(self.check(SMOOTH, "-i", "-", "--in-format", "s16", stdin=samples), report)

    def test_bad_input(self):
        self.write("program.str", SMOOTH)
        self.write("short.f32", bytes(401))
        self.write("empty.f32", b"")
        for name in ["short.f32", "absent.f32"]:
            self.assertIn(name.encode(), self.weir("check", "program.str", "-i", name, status=1).stderr)
        self.assertIn("no output to compare", self.check(SMOOTH, "-i", "empty.f32", status=1))
        result = self.weir("check", "program.str", "-i", "short.f32", "--stats", "short.f32", status=1)
        self.assertIn(b"is also the input", result.stderr)

    def test_the_programs_own_files(self):
        self.write("in.bin", struct.pack("<100f", *range(100)))
        source = SMOOTH + """
            void->void pipeline Copy {
                add FileReader<float>("in.bin"); add Smooth(); add FileWriter<float>("out.bin");
            }
        """
        self.assertIn("out.bin: 85 outputs compared", self.check(source))
        self.assertEqual(sorted(os.listdir(self.folder)), ["in.bin", "program.str", "stats.json"])
        self.check(source, "-i", "in.bin", status=2)

    def test_prints(self):
        source = """
            void->float filter Thirds { int n; work push 1 { push(n++ / 3.0); } }
            float->void filter Show { int n; work pop 1 { print("item " + n++ + ": "); println(pop()); } }
            void->void pipeline Main { add Thirds(); add Show(); }
        """
        report = self.check(source, "-n", 1001)
        self.assertIn("printed: 1001 outputs compared", report)
        self.assertIn("ints: the same bits", report)
        self.assertTrue(120 < self.snr_db() < 170)

    def test_the_same_run_time_error_passes(self):
        source = "int->int filter Divide { int n = 50; work pop 1 push 1 { push(pop() / n); n--; } }"
        self.assertIn("after 50 outputs, program.str:1:", self.check(source))

    def test_a_wrong_optimisation_fails(self):
        self.write("cc", FAULTY_COMPILER).chmod(0o755)
        source = "int->int filter Mix { work pop 1 push 1 { push(pop() ^ 12345); } }"
        report = self.check(source, env={"WEIR_CC": "./cc", "WEIR_CACHE": "cache"}, status=1)
        self.assertIn("100000 of 100000 ints differ", report)
        self.assertLess(self.snr_db(), 100)
