"""Libraries under gcc and clang with strict warnings, on AVX2, on SSE2 and on AArch64, against `weir run -O0`.

Each program here meets a few of the builds. By hand, `test_portability.py FILE.str...` gives each file all of them.
"""

import itertools
import platform
import re
import sys
import unittest
from pathlib import Path

import numpy as np

from support import ROOT, WeirTest
from test_examples import COUNTS, USUAL_COUNT, references, snr_db

STRICT = ["-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
LEAST_SNR_DB = 80
CROSS = ["--target=aarch64-linux-gnu"]
COMPILERS = {
    ("gcc", "avx2"): ["gcc", "-march=x86-64-v3"], ("clang", "avx2"): ["clang-19", "-march=x86-64-v3"],
    ("gcc", "sse2"): ["gcc", "-march=x86-64"], ("clang", "sse2"): ["clang-19", "-march=x86-64"],
    ("gcc", "neon"): ["aarch64-linux-gnu-gcc"], ("clang", "neon"): ["clang-19", *CROSS],
}
# The CPU that the C is planned for, the compiler, and the CPU that it compiles for.
BUILDS = [("neon", "gcc", "neon"), ("avx2", "clang", "avx2"), ("sse2", "gcc", "sse2"), ("avx512", "clang", "neon"),
          ("neon", "clang", "neon"), ("avx2", "gcc", "avx2"), ("sse2", "clang", "sse2"), ("avx512", "gcc", "avx2"),
          ("avx2", "gcc", "neon"), ("avx512", "clang", "sse2"), ("avx2", "gcc", "sse2"), ("neon", "clang", "avx2")]
PROGRAMS = ["bench/workloads/wbfm.str", "bench/workloads/fir1024.str", "bench/workloads/iir8.str",
            "bench/workloads/resample.str", "examples/fft.str", "examples/run_length.str"]

MATHS = """
float->float filter Maths(live float scale) {
    work pop 2 push 12 {
        float x = scale * pop(), y = pop();
        int n = (int)(1000 * x);
        push(sin(x) + cos(y)); push(exp(y)); push(log(1 + abs(x))); push(atan2(y, x)); push(pow(1 + y, x));
        push(sqrt(abs(x))); push(floor(x) + ceil(y)); push(round(x)); push(min(x, y) + max(x, 0)); push(tanh(x));
        push(n / 7 % 5); push((n >> 3 ^ n << 2) & 7);
    }
}
"""
# It is both C and C++. It streams stdin to stdout in calls of many sizes; a generator gives as many items as it read.
DRIVER = """
#include "fm.h"
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    const size_t sizes[] = {1, 5000, 0, 63, 700, 2, 20000}, capacity = 30000;
    fm *self = fm_init(malloc(fm_size()));
    IN *in = (IN *)malloc(20000 * IN_WIDTH * sizeof(IN));
    OUT *out = (OUT *)malloc(capacity * OUT_WIDTH * sizeof(OUT));
    for (size_t call = 0; !feof(stdin); call++) {
        size_t count = fread(in, IN_WIDTH * sizeof(IN), sizes[call % 7], stdin), done = 0, written;
        do {
            size_t consumed = count;
            written = CALL;
            fwrite(out, OUT_WIDTH * sizeof(OUT), written, stdout);
            done += consumed;
        } while (!fm_error(self) && (done < count || written == capacity));
    }
    return fm_error(self) != NULL;
}
"""
DTYPES = {"float": np.float32, "double": np.float64, "int32_t": np.int32}


@unittest.skipUnless(platform.machine() == "x86_64", "runs x86 code itself, and Arm code under qemu")
class PortabilityTest(WeirTest):
    def emit(self, source, cpu, options):
        """Writes the library and its driver, and returns the types of its numbers and the width of an input."""
        self.weir("build", source, "--emit", "c", "--cpu", cpu, "-o", ".", *options)
        header = (self.folder / f"{source.stem}.h").read_text()
        takes, gives = re.search(r"(?:const (\w+) \*in, size_t count, |self, )(\w+) \*out", header).groups()
        in_width, out_width = map(int, re.search(r"of (\d+) numbers each, .* of (\d+)\.", header).groups())
        call = ("fm_process_some(self, in + done * IN_WIDTH, count - done, out, capacity, &consumed)" if takes
                else "fm_generate(self, out, count)")
        macros = {"IN": takes or "float", "OUT": gives, "IN_WIDTH": in_width or 1, "OUT_WIDTH": out_width, "CALL": call}
        driver = "".join(f"#define {name} {value}\n" for name, value in macros.items()) + DRIVER
        self.write("main.c", re.sub(r"\bfm(?=\b|_)", source.stem, driver))
        return DTYPES[takes or "float"], DTYPES[gives], in_width

    def run_library(self, stem, compiler, cpu, items):
        command = COMPILERS[compiler, cpu]
        self.execute(*command, "-std=c11", *STRICT, "-c", f"{stem}.c", "-o", "library.o")
        # Debian has g++ for Arm in a package of its own, and the header is the same everywhere.
        language = ["-std=c11"] if cpu == "neon" else ["-std=c++11", "-xc++"]
        self.execute(*command, *language, *STRICT, "-c", "main.c")
        self.execute(*COMPILERS["gcc", cpu], "-static", "main.o", "library.o", "-lm", "-o", "main")
        return self.execute(*["qemu-aarch64"] * (cpu == "neon"), "./main", stdin=items).stdout

    def check(self, source, builds, *options):
        wanted = None
        for planned, compiler, cpu in builds:
            with self.subTest(source.name, planned=planned, compiler=compiler, cpu=cpu):
                takes, gives, width = self.emit(source, planned, options)
                if wanted is None:
                    items = make_input(source, takes, width).tobytes()
                    limit = [] if width else ["-n", USUAL_COUNT]
                    wanted = np.frombuffer(self.weir("run", source, "-O0", *options, *limit, stdin=items).stdout, gives)
                got = np.frombuffer(self.run_library(source.stem, compiler, cpu, items), gives)
                self.assertEqual(len(got), len(wanted))
                self.assertTrue(wanted.any())
                if gives is np.int32 or "--exact" in options:
                    np.testing.assert_array_equal(got, wanted)
                else:
                    self.assertGreaterEqual(snr_db(got, wanted), LEAST_SNR_DB)

    def test_workloads_and_examples(self):
        """Each runs on Arm and on x86."""
        arm, x86 = (itertools.cycle([build for build in BUILDS if (build[2] == "neon") == on]) for on in (True, False))
        for program in PROGRAMS:
            self.check(ROOT / program, [next(arm), next(x86)])

    def test_vector_maths_and_live_parameters(self):
        self.check(self.write("maths.str", MATHS), BUILDS[:4], "--set", "scale=7")

    def test_exact_keeps_every_bit_on_arm(self):
        self.check(ROOT / "bench/workloads/iir8.str", [BUILDS[0], BUILDS[4]], "--exact")


def make_input(source, dtype, width):
    if source.parent.name == "examples" and source.stem in references.EXAMPLES:
        return references.EXAMPLES[source.stem].make_input(COUNTS.get(source.stem, USUAL_COUNT))
    return (references.noise(USUAL_COUNT * (width or 1)) * (1000 if dtype is np.int32 else 1)).astype(dtype)


if __name__ == "__main__":
    class ByHand(PortabilityTest):
        def runTest(self):
            for name in sys.argv[1:]:
                self.check(Path(name).resolve(), BUILDS)

    sys.exit(not unittest.TextTestRunner().run(ByHand()).wasSuccessful())
