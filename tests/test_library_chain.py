"""The ways through a library that leave out the scheduler, mixed call by call with those that do not."""

import itertools
import unittest
from random import Random

import numpy as np

from test_library import COMPILERS, DIVIDER, NATIVE, ON_X86, SMOOTHER, STRICT, Instance, LibraryTest, noise, smoothed

SIZES = [0, 1, 7, 16, 31, 32, 33, 47, 64, 64, 64, 100, 256, 257, 700, 1024, 4096, 4097]
SPREADER = "int->int filter Spreader { work pop 1 push 9 { int n = pop(); for (int i = 0; i < 9; i++) push(n + i); } }"

# Exits with 0 if results round to nearest, denormals count as zeros, and the caller's modes and flags come back.
MODES_DRIVER = """
#include "fm.h"
#include <stdlib.h>
#include <xmmintrin.h>
int main(void) {
    const unsigned modes[] = {0x1FA0, 0x1F80, 0x5FA0, 0x0000};
    float in[64], out[64];
    fm *self = fm_init(malloc(fm_size()));
    for (int i = 0; i < 64; i++)
        in[i] = i < 32 ? 1e-40f : i % 2 ? 1 : 0x1p-30f;
    fm_process(self, in, 64, out);
    for (int i = 0; i < 4; i++) {
        _mm_setcsr(modes[i]);
        fm_process(self, in, 64, out);
        const unsigned found = _mm_getcsr();
        _mm_setcsr(0x1F80);
        if (found != modes[i] || out[20] != 0 || out[62] != 2)
            return 1 + i;
    }
    free(self);
    return 0;
}
"""


def short_fir(kind, taps):
    terms = " + ".join(f"{tap} * peek({k})" for k, tap in enumerate(taps) if tap)
    return f"{kind}->{kind} filter Short {{ work pop 1 peek {len(taps)} push 1 {{ push({terms}); pop(); }} }}"


def blocks_of(items):
    rng, start = Random(len(items)), 0
    while start < len(items):
        block = items[start:start + rng.choice(SIZES)]
        start += len(block)
        yield block


class ChainTest(LibraryTest):
    def assert_streams(self, instance, items, outputs_of, in_place=True):
        """`outputs_of` gives all that some input should lead to."""
        calls = [instance.process, instance.process, lambda block: instance.process_some(block, 50),
                 lambda block: instance.process_some(block, 5000)] + [instance.process_in_place] * in_place
        given = done = 0
        for block, call in zip(blocks_of(items), itertools.cycle(calls)):
            given += len(block)
            wanted = outputs_of(items[:given])[done:]
            np.testing.assert_array_equal(call(block), wanted, f"{len(block)} items, up to {given}")
            done += len(wanted)

    def assert_correlates(self, kind, taps, compiler="clang-19"):
        dtype = np.complex64 if kind == "complex" else np.float32
        self.emit(short_fir(kind, taps))
        self.assertIn("weir_run_through(self", (self.folder / "fm.c").read_text())
        self.assert_streams(Instance(self.load(compiler), dtype), noise(40_000, dtype),
                            lambda x: np.correlate(x, taps) if len(x) >= len(taps) else [])

    def test_a_very_short_fir(self):
        for compiler in COMPILERS:
            self.assert_correlates("float", [1, 2, 3], compiler)

    def test_a_very_short_fir_with_zeros(self):
        self.assert_correlates("float", [0, 2, 0, 5, 0])

    def test_a_very_short_fir_on_complex_items(self):
        self.assert_correlates("complex", [3, 1, 2])

    def test_a_nan_spoils_only_the_outputs_that_peek_at_it(self):
        instance = self.instance(short_fir("float", [1, 2, 3]), np.float32)
        items = noise(640, np.float32)
        items[[127, 128 + 15, 300, 384]] = np.nan
        got = np.concatenate([instance.process_in_place(block) for block in np.split(items, 10)])
        np.testing.assert_array_equal(got, np.correlate(items, [1, 2, 3]))

    @unittest.skipUnless(ON_X86, "it names the modes of x86")
    def test_a_very_short_fir_runs_in_the_modes_of_filters(self):
        self.emit(short_fir("float", [1, 2, 1]))
        self.write("main.c", MODES_DRIVER)
        for compiler in COMPILERS:
            self.execute(compiler, *STRICT, *NATIVE, "main.c", "fm.c", "-lm", "-o", "main")
            self.execute("./main")

    def test_a_chain_with_prework_and_state(self):
        self.assert_streams(self.instance(SMOOTHER.replace("$T", "int"), np.int32), noise(40_000, np.int32),
                            lambda x: smoothed(x) if len(x) else [])

    def test_a_chain_that_fills_its_channels(self):
        source = f"{SPREADER}\n{DIVIDER}\nint->int pipeline Top {{ add Spreader; add Divider; }}"
        self.assert_streams(self.instance(source, np.int32), np.abs(noise(20_000, np.int32)) + 1,
                            lambda x: 1000 // (x[:, None] + np.arange(9)).ravel(), in_place=False)

    def test_an_error_at_any_place_in_a_long_call(self):
        instance = self.instance(DIVIDER, np.int32)
        for place in [0, 5, 2000, 3999]:
            instance.reset()
            items = np.where(np.arange(4000) == place, 0, 10).astype(np.int32)
            self.assert_items(instance.process(items), [100] * place)
            self.assertIn(b"error", instance.error())
            self.assert_items(instance.process(np.ones(64, np.int32)), [])


if __name__ == "__main__":
    unittest.main()
