"""The C library that `weir build --emit c` writes: its interface, and what it promises the program that calls it."""

import ctypes
import itertools
import os
import platform
import unittest
from random import Random

import numpy as np

from generate.compose import generate
from generate.items import INT
from generate.trial import differences
from support import ROOT, WeirTest

COMPILERS = ["gcc", "clang-19"]
STRICT = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Werror"]
ON_X86 = platform.machine() == "x86_64"
NATIVE = ["-march=native"] if ON_X86 else []
SEEDS = range(100, 105)

BLOCK_SIZES = [0, 1, 1, 0, 2, 3, 5, 16, 1, 17, 63, 64, 255, 1, 1000, 7, 5000, 31]
GUARD_BYTES = 256
FILLER = 0xA5

# Long enough for the optimiser to want big blocks, which must not hold outputs back.
DECIMATOR = """
float->float filter Decimator {
    float[300] h;
    init { for (int i = 0; i < 300; i++) h[i] = cos(i * i % 17) / 100; }
    work pop 3 peek 300 push 1 {
        float sum = 0;
        for (int i = 0; i < 300; i++)
            sum += h[i] * peek(i);
        push(sum);
        pop(); pop(); pop();
    }
}
"""
SMOOTHER = """
$T->$T pipeline Smoother {
    add $T->$T filter {
        prework push 2 { push(0); push(0); }
        work pop 1 push 1 { push(pop()); }
    };
    add $T->$T filter { work pop 1 peek 3 push 1 { push(peek(0) + 2 * peek(1) + 3 * peek(2)); pop(); } };
    add $T->$T filter { $T last; work pop 1 push 1 { $T item = pop(); push(item - last); last = item; } };
}
"""
SWAPPER = "int->int filter Swapper { work pop 2 push 2 { push(peek(1)); push(pop()); pop(); } }"
REPEATER = "int->int filter Repeater { work pop 1 push * { int n = pop(); for (int i = 0; i < n; i++) push(n - i); } }"
DIVIDER = """int->int filter Divider {
    work pop 1 push 1 {
        push(1000 / pop());
    }
}
"""
RAMP = "void->int filter Ramp { work push 7 { for (int i = 0; i < 7; i++) push(7 * iter() + i); } }"
WAVE = """
float->float filter Wave(float rate, int period) {
    float[8] wave;
    init { for (int i = 0; i < 8; i++) wave[i] = i / rate; }
    work pop 1 push 1 { push(pop() * wave[iter() % period]); }
}
"""
FADER = """
float->float filter Fader {
    float[2] gains = {0.5, 0.3};
    work pop 1 push 1 { push(gains[iter() / 100] * pop()); }
}
"""

# Exits with 0 if no call, not even one that fails, changes the caller's rounding, flushing or trapping.
MODES_DRIVER = """
#include "fm.h"
#include <stdlib.h>
#include <xmmintrin.h>
#define KEEPS_MODES(call) if (call, (_mm_getcsr() & 0xFFC0) != modes[i]) return __LINE__
int main(void) {
    const unsigned modes[] = {0x1F80, 0x9FC0, 0x7F80, 0x1FC0};
    float in[150] = {1e-40f, 1}, out[150 + 4096];
    size_t consumed;
    fm *self = NULL;
    for (int i = 0; i < 4; i++) {
        _mm_setcsr(modes[i]);
        KEEPS_MODES(self = fm_init(malloc(fm_size())));
        KEEPS_MODES(fm_process_some(self, in, 150, out, 150, &consumed));
        KEEPS_MODES(fm_reset(self));
        KEEPS_MODES(fm_process(self, in, 150, out));
        KEEPS_MODES(fm_process(self, in, 150, out));
        if (!fm_error(self))
            return __LINE__;
        free(self);
    }
    return 0;
}
"""
# Every buffer has exactly its promised size, so AddressSanitizer sees a read or a write of one cell more.
TIGHT_DRIVER = """
#include "fm.h"
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    fm *self = fm_init(malloc(fm_size()));
    size_t total = 0;
    for (size_t count = 0; count < 20000; count += 1 + count / 2) {
        float *in = calloc(count, sizeof *in), *out = malloc(fm_max_output(count) * sizeof *out);
        total += fm_process(self, in, count, out);
        printf("%zu %zu\\n", count, total);
        free(in);
        free(out);
    }
    free(self);
    return 0;
}
"""
# Each function is taken by its documented type.
CPP_DRIVER = """
#include "fm.h"
#include "fm.h"
#include <cstdlib>
int main() {
    size_t (*size)() = fm_size, (*max_output)(size_t) = fm_max_output;
    fm *(*init)(void *) = fm_init;
    void (*reset)(fm *) = fm_reset;
    const char *(*error)(const fm *) = fm_error;
    size_t (*process)(fm *, const int32_t *, size_t, int32_t *) = fm_process;
    size_t (*process_some)(fm *, const int32_t *, size_t, int32_t *, size_t, size_t *) = fm_process_some;

    fm *self = init(std::malloc(size()));
    int32_t in[] = {1, 2}, *out = new int32_t[max_output(2)];
    size_t consumed = 0;
    reset(self);
    if (process(self, in, 2, out) != 2 || process_some(self, in, 2, out, 2, &consumed) != 2 || error(self))
        return 1;
    return 10 * out[0] + out[1];
}
"""


def ragged(items):
    """The items in blocks of many sizes."""
    sizes, start = itertools.cycle(BLOCK_SIZES), 0
    while start < len(items):
        block = items[start:start + next(sizes)]
        start += len(block)
        yield block


def noise(count, dtype):
    """Small whole numbers, on which floats are exact."""
    parts = np.random.default_rng(count).integers(-99, 100, (2, count))
    return (parts[0] + 1j * parts[1] if dtype is np.complex64 else parts[0]).astype(dtype)


def smoothed(items):
    return np.convolve(items, [3, -1, -1, -1])[:len(items)]


class Guarded:
    """Memory full of rubbish, between guards, that lies `offset` bytes past a multiple of 64."""

    def __init__(self, count, dtype, offset):
        size = count * np.dtype(dtype).itemsize
        whole = np.full(size + 2 * GUARD_BYTES + 64, FILLER, np.uint8)
        start = GUARD_BYTES + (offset - whole.ctypes.data - GUARD_BYTES) % 64
        self.items = whole[start:start + size].view(dtype)
        self.guards = whole[:start], whole[start + size:]
        self.address = ctypes.c_void_p(whole.ctypes.data + start)

    def check(self, name):
        assert all((guard == FILLER).all() for guard in self.guards), f"the library wrote outside {name}"


class Instance:
    """One `fm`. Each call gets buffers with no more room or alignment than the interface asks for."""

    def __init__(self, library, output_dtype, *parameters, offset=16):
        self.library, self.output_dtype = library, output_dtype
        self.memory = Guarded(self.call("size"), np.uint8, offset)
        self.handle = ctypes.c_void_p(self.call("init", self.memory.address, *parameters, result=ctypes.c_void_p))

    def call(self, name, *arguments, result=ctypes.c_size_t):
        function = self.library[f"fm_{name}"]
        function.restype = result
        return function(*[ctypes.c_size_t(value) if isinstance(value, int) else value for value in arguments])

    def buffer(self, count, dtype):
        return Guarded(count, dtype, np.dtype(dtype).alignment)

    def holding(self, items):
        buffer = self.buffer(len(items), items.dtype)
        buffer.items[:] = items
        return buffer

    def written(self, out, count):
        out.check("`out`")
        self.memory.check("its state")
        assert count <= len(out.items), f"{count} outputs, with room for {len(out.items)}"
        return out.items[:count]

    def process(self, items):
        source, out = self.holding(items), self.buffer(self.call("max_output", len(items)), self.output_dtype)
        count = self.call("process", self.handle, source.address, len(items), out.address)
        assert np.array_equal(source.items, items), "the library changed `in`"
        return self.written(out, count)

    def process_in_place(self, items):
        both = self.buffer(max(len(items), self.call("max_output", len(items))), items.dtype)
        both.items[:len(items)] = items
        return self.written(both, self.call("process", self.handle, both.address, len(items), both.address))

    def process_some(self, items, capacity):
        """Calls until the items are consumed and a call leaves room to spare."""
        pieces, consumed = [], ctypes.c_size_t()
        while not pieces or len(pieces[-1]) == capacity or (len(items) and not self.error()):
            source, out = self.holding(items), self.buffer(capacity, self.output_dtype)
            count = self.call("process_some", self.handle, source.address, len(items), out.address, capacity,
                              ctypes.byref(consumed))
            assert consumed.value <= len(items), "the library consumed more than it was given"
            assert count or consumed.value or not len(items) or self.error(), "the library is stuck"
            pieces.append(self.written(out, count))
            items = items[consumed.value:]
        return np.concatenate(pieces)

    def generate(self, count):
        out = self.buffer(count, self.output_dtype)
        return self.written(out, self.call("generate", self.handle, out.address, count))

    def reset(self):
        self.call("reset", self.handle, result=None)

    def error(self):
        return self.call("error", self.handle, result=ctypes.c_char_p)


class LibraryTest(WeirTest):
    def setUp(self):
        super().setUp()
        self.serial = itertools.count()

    def emit(self, source, *options):
        self.write("fm.str", source)
        self.weir("build", "fm.str", "--emit", "c", "-o", ".", *options)

    def load(self, compiler="clang-19", flags=NATIVE):
        path = self.folder / f"fm{next(self.serial)}.so"  # the loader would reuse a name that it has seen
        self.execute(compiler, *STRICT, *flags, "-shared", "-fPIC", "fm.c", "-lm", "-o", path)
        return ctypes.CDLL(str(path))

    def instance(self, source, output_dtype):
        self.emit(source)
        return Instance(self.load(), output_dtype)

    def assert_items(self, got, wanted, exact=True):
        self.assertEqual(list(differences(got, np.array(wanted, got.dtype), exact)), [])


class StreamingTest(LibraryTest):
    def assert_decimates(self, instance):
        items = np.random.default_rng(1).uniform(-1, 1, 14_000).astype(np.float32)
        wanted = np.correlate(items, np.cos(np.arange(300) ** 2 % 17) / 100)[::3]
        given = done = 0
        for block in ragged(items):
            given += len(block)
            due = max(0, (given - 300) // 3 + 1)
            self.assert_items(instance.process(block), wanted[done:due], exact=False)
            done = due

    def test_a_long_filter_adds_no_latency(self):
        self.emit(DECIMATOR)
        for compiler, flags in itertools.product(COMPILERS, [NATIVE, []]):
            with self.subTest(compiler=compiler, flags=flags):
                self.assert_decimates(Instance(self.load(compiler, flags), np.float32))

    def test_a_dynamic_rate_beside_a_fixed_one_gives_no_bound_on_the_output(self):
        instance = self.instance("""
            int->int splitjoin Uneven {
                split duplicate;
                add int->int filter { work pop 1 push * { for (int n = pop(); n > 0; n--) push(n); } }
                add Identity<int>;
                join roundrobin;
            }""", np.int32)
        self.assertNotIn("fm_max_output", (self.folder / "fm.h").read_text())
        self.assert_items(instance.process_some(np.array([0, 0, 3], np.int32), 2), [3, 0, 2, 0, 1, 3])

    def test_ints_divide_in_vectors_without_optimisation(self):
        self.emit("int->int filter Divide { work pop 2 push 1 { push(pop() / pop()); } }")
        items = np.tile(np.array([-7, 2, -2**31, -1], np.int32), 40)
        for compiler in COMPILERS:
            instance = Instance(self.load(compiler, ["-O0", "-march=native"]), np.int32)
            self.assert_items(instance.process(items), [-3, -2**31] * 40)

    def test_a_large_table_keeps_its_numbers(self):
        instance = self.instance("""
            int->float filter Lookup {
                float[262144] table;
                init { for (int i = 0; i < 262144; i++) table[i] = 0.25 * i - 7; }
                work pop 1 push 1 { push(table[pop() & 262143]); }
            }""", np.float32)
        items = np.arange(0, 262144, 1023, dtype=np.int32)
        self.assert_items(instance.process(items), 0.25 * items - 7)

    def test_scalar_code_is_iso_c(self):
        self.emit(DECIMATOR, "--scalar")
        self.assertNotIn("vector_size", (self.folder / "fm.c").read_text())
        for compiler in COMPILERS:
            with self.subTest(compiler):
                self.assert_decimates(Instance(self.load(compiler, ["-pedantic-errors"]), np.float32))

    def test_memory_needs_only_the_alignment_of_malloc(self):
        self.emit(DECIMATOR)
        library = self.load()
        for offset in [0, 16, 32, 48]:
            with self.subTest(offset=offset):
                self.assert_decimates(Instance(library, np.float32, offset=offset))

    def assert_follows_model(self, program, process):
        """Returns whether the model failed."""
        failures = []
        model = program.top.start(0, failures)
        for block in ragged(program.inputs()[-1]):
            self.assert_items(process(block), model(block.tolist()), exact=program.output is INT)
            if failures:
                break
        return bool(failures)

    def assert_random_program_streams(self, program, compiler):
        self.emit(program.text)
        library, rng = self.load(compiler), Random(program.seed)
        instance = Instance(library, program.output.dtype)
        calls = [lambda block: instance.process_some(block, rng.choice([1, 7, 100, 100_000]))]
        for process in calls + [instance.process] * hasattr(library, "fm_process"):
            # An error may have to wait for outputs that precede it and need more input, so only its absence is sure.
            if not self.assert_follows_model(program, process):
                self.assertIsNone(instance.error())
            instance.reset()

    def test_each_call_gives_what_a_random_program_could(self):
        for seed, compiler in zip(SEEDS, itertools.cycle(COMPILERS)):
            with self.subTest(f"tests/test_properties.py {seed} --print", compiler=compiler):
                self.assert_random_program_streams(generate(seed), compiler)

    def test_in_may_be_out_for_every_type(self):
        for name, dtype in {"int": np.int32, "float": np.float32, "double": np.float64,
                            "complex": np.complex64}.items():
            with self.subTest(name):
                instance, items = self.instance(SMOOTHER.replace("$T", name), dtype), noise(14_000, dtype)
                got = np.concatenate([instance.process_in_place(block) for block in ragged(items)])
                self.assert_items(got, smoothed(items), exact=name == "int")

    def test_in_may_be_out_when_items_are_held_over(self):
        instance, items = self.instance(SWAPPER, np.int32), noise(14_000, np.int32)
        got = np.concatenate([instance.process_in_place(block) for block in ragged(items)])
        self.assert_items(got, items.reshape(-1, 2)[:, ::-1].ravel())

    def test_a_firing_may_be_larger_than_the_capacity(self):
        instance, items = self.instance(REPEATER, np.int32), np.array([3, 0, 0, 20_000, 1, 0, 5], np.int32)
        for capacity in [1, 4, 1000, 50_000]:
            with self.subTest(capacity=capacity):
                self.assert_items(instance.process_some(items, capacity), [i for n in items for i in range(n, 0, -1)])

    def test_a_generator_stops_and_goes_on_within_a_firing(self):
        instance = self.instance(RAMP, np.int32)
        for block in ragged(np.arange(14_000)):
            self.assert_items(instance.generate(len(block)), block)
        instance.reset()
        self.assert_items(instance.generate(3), [0, 1, 2])


class StateTest(LibraryTest):
    def test_instances_are_independent(self):
        self.emit(SMOOTHER.replace("$T", "int"))
        library, items = self.load(), noise(14_000, np.int32)
        first, second = Instance(library, np.int32), Instance(library, np.int32)
        pairs = [(first.process(block), second.process(5 * block)) for block in ragged(items)]
        for factor, pieces in zip([1, 5], zip(*pairs)):
            self.assert_items(np.concatenate(pieces), smoothed(factor * items))

    def test_reset_starts_again_with_prework(self):
        instance = self.instance(SMOOTHER.replace("$T", "int"), np.int32)
        for count in [1001, 1, 77]:
            items = noise(count, np.int32)
            self.assert_items(instance.process(items), smoothed(items))
            instance.reset()

    def test_an_error_follows_the_outputs_before_it_and_lasts_until_reset(self):
        instance, items = self.instance(DIVIDER, np.int32), np.arange(500, -500, -1, dtype=np.int32)
        self.assert_items(instance.process(items[:9]), 1000 // items[:9])
        self.assertIsNone(instance.error())
        self.assert_items(instance.process(items[9:]), 1000 // items[9:500])
        self.assert_items(instance.process(items[:9]), [])
        self.assertRegex(instance.error(), rb"\Afm\.str:3:\d+: error: .*zero.*\Z")
        instance.reset()
        self.assertIsNone(instance.error())
        self.assert_items(instance.process(items[:9]), 1000 // items[:9])

    def assert_waves(self, instance, rate, period):
        items = noise(1000, np.float32)
        for _ in range(2):
            self.assert_items(instance.process(items), items * (np.arange(1000) % period) / rate, exact=False)
            instance.reset()

    def test_init_takes_the_open_parameters_and_reset_keeps_them(self):
        self.emit(WAVE)
        library, settings = self.load(), [(4, 3), (0.5, 8)]
        instances = [Instance(library, np.float32, ctypes.c_float(rate), ctypes.c_int(n)) for rate, n in settings]
        for instance, setting in zip(instances, settings):
            self.assert_waves(instance, *setting)

    def test_a_parameter_that_is_set_leaves_init(self):
        self.emit(WAVE, "--set", "rate=2")
        self.assert_waves(Instance(self.load("gcc"), np.float32, ctypes.c_int(5)), 2, 5)


class CallerTest(LibraryTest):
    def drive(self, compiler, driver, *flags, status=0):
        self.write("main.c", driver)
        self.execute(compiler, *STRICT, *NATIVE, *flags, "main.c", "fm.c", "-lm", "-o", "main")
        return self.execute("./main", status=status).stdout

    @unittest.skipUnless(ON_X86, "reads MXCSR")
    def test_floating_point_modes_are_kept(self):
        self.emit(FADER)
        for compiler in COMPILERS:
            self.assertEqual(self.drive(compiler, MODES_DRIVER), b"")

    def test_nothing_is_touched_beyond_the_buffers(self):
        self.emit(DECIMATOR)
        lines = self.drive("clang-19", TIGHT_DRIVER, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
        counts, totals = np.array(lines.split(), int).reshape(-1, 2).T
        self.assertEqual(totals.tolist(), np.maximum(0, (counts.cumsum() - 300) // 3 + 1).tolist())

    def test_the_header_serves_cpp(self):
        self.emit(SWAPPER)
        self.write("main.cpp", CPP_DRIVER)
        self.execute("gcc", *STRICT, "-c", "fm.c")
        for compiler in ["g++", "clang++-19"]:
            self.execute(compiler, "-std=c++11", *STRICT[1:], "-pedantic", "main.cpp", "fm.o", "-o", "main")
            self.execute("./main", status=21)

    def symbols(self, example, compiler):
        """The example's symbols, as pairs of a name and nm's letter."""
        self.weir("build", ROOT / "examples" / f"{example}.str", "--emit", "c", "-o", ".")
        self.execute(compiler, *STRICT, *NATIVE, "-fno-pic", "-c", f"{example}.c", "-o", "library.o")
        return [line.split()[:2] for line in self.execute("nm", "-P", "library.o").stdout.decode().splitlines()]

    def test_it_needs_only_libc_and_libm_and_has_no_globals(self):
        libm = ctypes.CDLL("libm.so.6")  # a look-up here searches libc too
        for example, compiler in zip(["fm_radio", "scanner", "run_length", "melody"], itertools.cycle(COMPILERS)):
            for name, letter in self.symbols(example, compiler):
                with self.subTest(example=example, symbol=name):
                    self.assertIn(letter, "TtRrU")
                    if letter == "U":
                        self.assertTrue(hasattr(libm, name))
                        self.assertNotRegex(name, r"alloc|memalign|^free$|^_*v?f?printf|put|write|abort|exit|assert")
                    elif letter.isupper():
                        self.assertRegex(name, f"^{example}_")


class RefusalTest(LibraryTest):
    def assert_refused(self, source, cause):
        self.write("fm.str", source)
        result = self.weir("build", "fm.str", "--emit", "c", "-o", ".", status=1)
        self.assertRegex(result.stderr.decode(), rf"^fm\.str:1:\d+: error: .*(?i:{cause})")
        self.assertEqual([name for name in os.listdir(self.folder) if name.endswith((".c", ".h"))], [])

    def test_a_program_that_prints(self):
        self.assert_refused("int->int filter Loud { work pop 1 push 1 { println(peek(0)); push(pop()); } }", "print")

    def test_a_program_that_reads_a_file(self):
        self.assert_refused('void->float pipeline Play { add FileReader<float>("in.f32"); }', "file")

    def test_a_program_that_writes_a_file(self):
        self.assert_refused('float->void pipeline Record { add FileWriter<float>("out.f32"); }', "file")
