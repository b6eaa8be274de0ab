"""`import weir`, and the modules that `weir build --emit python` writes."""

import copy
import os
import platform
import sys
import threading
import unittest
from contextlib import chdir
from fractions import Fraction
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from support import ROOT, WEIR, WeirTest

sys.path.insert(0, str(WEIR.parent / "python"))
import weir  # noqa: E402

SUM = "int->int filter Sum { int sum; work pop 1 push 1 { sum += pop(); push(sum); } }"
FIR = """
float->float filter Fir(int n, float[n] taps, int step) {
    work pop step peek n push 1 {
        float sum = 0;
        for (int i = 0; i < n; i++)
            sum += taps[i] * peek(i);
        push(sum);
        for (int i = 0; i < step; i++)
            pop();
    }
}
"""
TAPS = {"n": 4, "taps": [1, 2, 3, -4], "step": 3}
STEREO = "float[2]->complex filter Pair { work pop 1 push 1 { float[2] x = pop(); push(x[0] + 1i * x[1]); } }"
REPEATER = "int->int filter Repeater { work pop 1 push * { int n = pop(); for (int i = 0; i < n; i++) push(n); } }"
DIVIDER = "int->int filter Divider {\n    work pop 1 push 1 { push(60 / pop()); }\n}"
RAMP = "void->double filter Ramp(double step, int class) { work push 1 { push(step * iter() + class); } }"
MIXER = """
float->float filter Mixer(live float gain, live int offset, live boolean reset) {
    float sum;
    work pop 1 push 1 { sum += pop(); push(reset ? 0 : gain * sum + offset); }
}
"""


def ints(*values):
    return np.array(values, np.int32)


class CallTest(WeirTest):
    def test_state_carries_over_calls_of_any_size(self):
        f, x = weir.compile(FIR, **TAPS), np.random.default_rng(1).integers(-9, 9, 9000).astype(np.float32)
        for _ in range(2):
            pieces = [f(piece) for piece in np.split(x, [0, 1, 2, 2, 7, 71, 5000])]
            assert_allclose(np.concatenate(pieces), np.correlate(x, TAPS["taps"])[::3], atol=1e-4)
            self.assertEqual({piece.dtype for piece in pieces}, {np.dtype(np.float32)})
            f.reset()
        self.assertEqual(f.rate, Fraction(1, 3))
        self.assertIn("Fir", f.explain())

    def test_out_is_written_and_may_be_the_input(self):
        f, x, out = weir.compile(SUM), ints(1, 2, 3), np.zeros(5, np.int32)
        self.assertIs(f(x, out=out).base, out)
        assert_array_equal(out, [1, 3, 6, 0, 0])
        self.assertIs(f(x, out=x), x)
        assert_array_equal(x, [7, 9, 12])

    def test_a_fir_that_starts_from_silence_works_in_place(self):
        f = weir.compile("import weir; float->float pipeline F { add Fir(3, {1, 2, 4}); add Fir(2, {1, 1}); }")
        x = np.array([1, 0, 0, 0, 1], np.float32)
        self.assertIs(f(x, out=x), x)
        assert_array_equal(x, [1, 3, 6, 4, 1])

    def test_strided_unaligned_and_read_only_arrays_and_lists(self):
        f, x = weir.compile(SUM), np.arange(12, dtype=np.int32)
        unaligned = np.frombuffer(b"." + x.tobytes(), np.int32, offset=1)
        for given in x[::2], x[::-1], unaligned, np.frombuffer(x.tobytes(), np.int32), [4, 5], range(3), []:
            assert_array_equal(f.fresh()(given), np.cumsum(given))

    def test_items_of_several_numbers(self):
        x = np.arange(10, dtype=np.float32).reshape(5, 2)
        f = weir.compile(STEREO)
        for given in x, np.asfortranarray(x):
            assert_array_equal(f(given), x.view(np.complex64).ravel(), strict=True)
        g = weir.compile("struct P { int a; float b; }\nP->complex[2][3] filter F { work pop 1 push 1 {"
                         "P p = pop(); complex[2][3] y; y[1][0] = p.a + 1i * p.b; push(y); } }")
        self.assertEqual((g.input.shape, g.output.shape), ((2,), (2, 3)))
        assert_array_equal(g(np.array([[1, 0.5]])), [[[0, 0, 0], [1 + 0.5j, 0, 0]]])

    def test_a_generator(self):
        f = weir.compile(RAMP, step=0.1, **{"class": -2**31})
        y = np.concatenate([f.generate(3), f.generate(0), f.generate(2, out=np.empty(9))])
        assert_allclose(y, 0.1 * np.arange(5) - 2**31, rtol=1e-15)
        self.assertRaisesRegex(TypeError, "no input; generate", f, y)
        self.assertRaisesRegex(ValueError, "cannot be -1", f.generate, -1)

    def test_a_dynamic_rate(self):
        f = weir.compile(REPEATER)
        for x in ints(3, 0, 100_000, 1), ints(), ints(257), np.zeros(50_000, np.int32):
            assert_array_equal(f(x), np.repeat(x, x), strict=True)
        out = np.zeros(4, np.int32)
        self.assertEqual(f.process_some(ints(6), out), (4, 1))
        self.assertEqual(f.process_some(ints(), out), (2, 0))
        self.assertRaisesRegex(TypeError, "dynamic rate", f, ints(1), out=out)

    def test_a_run_time_error_has_its_place_and_the_outputs_before_it(self):
        f = weir.compile(DIVIDER)
        for x, before in (ints(1, 2, 0, 3), [60, 30]), (ints(1), []):
            with self.assertRaisesRegex(weir.RunError, r"^source\.str:2:\d+: error: .*zero") as caught:
                f(x)
            self.assertEqual((caught.exception.line, caught.exception.output.tolist()), (2, before))
        f.reset()
        assert_array_equal(f(ints(4)), [15])

    def test_wrong_arrays_are_refused_and_change_nothing(self):
        f, pair, x = weir.compile(SUM), weir.compile(STEREO), np.ones(8, np.int32)
        for error, message, call in [
            (TypeError, r"int32, not float64; .*x\.astype\(numpy\.int32\)", lambda: f(np.ones(3))),
            (TypeError, "int32, not >i4", lambda: f(x.astype(">i4"))),
            (TypeError, "int32, not float64", lambda: f([0.5])),
            (ValueError, "does not fit", lambda: f([2**31])),
            (TypeError, "array of int32, not NoneType", lambda: f(None)),
            (TypeError, "array of int32, not int32", lambda: f(np.int32(1))),
            (ValueError, r"\(n,\), not \(4, 2\).*ravel", lambda: f(x.reshape(4, 2))),
            (ValueError, r"\(n, 2\), not \(8,\).*reshape", lambda: pair(np.ones(8, np.float32))),
            (ValueError, r"not \(2, 8\).*first axis", lambda: pair(np.ones((2, 8), np.float32))),
            (TypeError, "out must be an array of int32, not float64", lambda: f(x, out=np.ones(8))),
            (ValueError, "room for 7 items, but .* 8", lambda: f(x, out=x.copy()[:7])),
            (ValueError, "contiguous", lambda: f(x[:4], out=x.copy()[::2])),
            (ValueError, "writeable", lambda: f(x, out=np.frombuffer(bytes(32), np.int32))),
            (ValueError, "overlaps", lambda: f(x[:4], out=x[1:])),
            (TypeError, "call it with an array", lambda: f.generate(1)),
            (TypeError, "fresh", lambda: copy.copy(f)),
        ]:
            with self.subTest(message):
                self.assertRaisesRegex(error, message, call)
        assert_array_equal(f(x), np.arange(1, 9))

    def test_calls_leak_no_references(self):
        f, x, out = weir.compile(SUM), np.ones(4, np.int32), np.ones(9, np.int32)
        before = [sys.getrefcount(x), sys.getrefcount(out), sys.getrefcount(f)]
        for _ in range(5):
            f(x), f(x, out=out), f(x[::2], out=out)
            self.assertRaises(ValueError, f, out, out=x)
        y = f(x)
        self.assertEqual([sys.getrefcount(x), sys.getrefcount(out), sys.getrefcount(f), sys.getrefcount(y)],
                         before + [2])

    def test_threads_take_turns_on_one_instance(self):
        f, x, results = weir.compile(SUM), np.ones(50_000, np.int32), []
        threads = [threading.Thread(target=lambda: results.extend(f(x) for _ in range(20))) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert_array_equal(np.concatenate(sorted(results, key=lambda y: y[0])), np.arange(1, 4_000_001))

    def test_python_runs_during_a_call(self):
        f = weir.compile("int->int filter Slow { int x; work pop 1 push 1 {"
                         "for (int n = pop(); n > 0; n--) x = x * x + n; push(x | 1); } }")
        out, seen = np.zeros(200_000, np.int32), set()
        thread = threading.Thread(target=f, args=[np.full(len(out), 500, np.int32), out])
        thread.start()
        while thread.is_alive():
            seen.add((bool(out[0]), bool(out[-1])))
        self.assertIn((True, False), seen)

    def test_live_parameters(self):
        f, x = weir.compile(MIXER, gain=2, offset=0, reset=False), np.ones(2, np.float32)
        assert_array_equal(f(x), [2, 4])
        f.gain = 0.5
        assert_array_equal(f(x), [1.5, 2])
        f.set(gain=1, offset=-5)
        for error, message, values in [(TypeError, "no live parameter 'gian'; did you mean 'gain'", {"gian": 1}),
                                       (TypeError, "'offset' must be an int", {"gain": 9, "offset": 1.5}),
                                       (ValueError, "'offset' must .* fit", {"offset": 2**31}),
                                       (ValueError, "'gain' must be finite", {"gain": 1e39})]:
            self.assertRaisesRegex(error, message, f.set, **values)
        self.assertRaisesRegex(AttributeError, "no live parameter 'volume'", setattr, f, "volume", 1)
        assert_array_equal(f(x), [0, 1])
        assert_array_equal(f.fresh()(x), [-4, -3])
        f.set(reset=True)
        self.assertEqual((f.gain, f.parameters), (1, {"gain": 1, "offset": -5, "reset": True}))
        assert_array_equal(f(x), [0, 0])

    def test_live_arrays_and_refused_values(self):
        f = weir.compile("int->int filter F(live int[2][2] table, live int by) { int k; init { k = 12 / by; }"
                         "work pop 1 push 1 { push(k * table[1][pop()]); } }", by=12)
        assert_array_equal(f(ints(0, 1)), [0, 0])
        f.table = [[1, 2], [3, 4]]
        self.assertRaisesRegex(weir.RunError, "zero", f.set, table=ints(9, 9, 9, 9), by=0)
        self.assertRaisesRegex(ValueError, r"is 4 numbers, but .* \(3,\)", f.set, table=[1, 2, 3])
        assert_array_equal(f(ints(0, 1)), [3, 4])
        self.assertEqual((f.table.tolist(), f.by), ([1, 2, 3, 4], 12))

    def test_the_standard_library_is_there(self):
        f = weir.compile("import weir;\nfloat->float pipeline P { add Delay(2); }")
        assert_array_equal(f([1, 2]), [0, 0, 1, 2])


class CompileTest(WeirTest):
    def test_an_error_has_its_file_line_and_cause(self):
        path = self.write("bad.str", "int->int filter F {\n    work pop 1 push 1 { push(nothing); pop(); }\n}")
        for program, file in (path, str(path)), (path.read_text(), "source.str"):
            with self.assertRaises(weir.CompileError) as caught:
                weir.compile(program)
            error = caught.exception
            self.assertEqual((error.file, error.line, error.column), (file, 2, 30))
            self.assertIn("nothing", error.cause)

    def test_bad_parameters_and_options(self):
        for error, message, arguments, parameters in [
            (weir.CompileError, "error: 'Fir' has no parameter 'stpe'; did you mean 'step'", [FIR],
             TAPS | {"stpe": 1}),
            (weir.CompileError, "int", [FIR], TAPS | {"n": 4.5}),
            (TypeError, "needs a value for its parameter 'class'", [RAMP], {"step": 1}),
            (TypeError, "'step' must be a number", [RAMP], {"step": None}),
            (ValueError, "'step' must be finite", [RAMP], {"step": np.nan}),
            (weir.CompileError, "live", ["void->int filter F(live int n) { work push n { push(1); } }"], {"n": 1}),
            (TypeError, "weir.Options", [RAMP, 1], {}),
            (weir.CompileError, "unknown CPU", [SUM, weir.Options(cpu="abacus")], {}),
            (weir.CompileError, "cannot read 'nowhere.str'", ["nowhere.str"], {}),
        ]:
            with self.subTest(message):
                self.assertRaisesRegex(error, message, weir.compile, *arguments, **parameters)

    def test_parameters_of_every_kind_and_name(self):
        name = 'a "b" \\ c.txt'
        self.write(name, "7 8")
        source = """void->complex filter F(complex program, int[2][2] options, boolean exact, string top) {
            float[2] read = init_array_1D_float(top, 2);
            work push 3 { push(program); push(exact ? options[1][0] : 0); push(read[1]); }
        }""" + SUM
        with chdir(self.folder):
            f = weir.compile(source, weir.Options(top="F", optimise=False), program=-1e-7 - 2j,
                             options=np.array([[1, 2], [-3, 4]]), exact=np.True_, top=name)
        assert_array_equal(f.generate(3), np.array([-1e-7 - 2j, -3, 8], np.complex64))

    def test_an_array_too_long_for_a_command_line(self):
        source = "int->float filter F(float[20000] table) { work pop 1 push 1 { push(table[pop()]); } }"
        for seed in 1, 2:
            table = np.random.default_rng(seed).normal(size=20_000).astype(np.float32)
            assert_array_equal(weir.compile(source, table=table)(np.arange(20_000, dtype=np.int32)), table)

    def test_the_cache_follows_imports_and_data(self):
        library = 'int->int filter G { int[1] k = init_array_1D_int("k", 1); work pop 1 push 1 { push(%s); } }'
        source = 'import "../lib.str";\nint->int pipeline P { add G; }'
        compiler = self.write("cc", f'#!/bin/sh\necho >> {self.folder}/runs\nexec clang-19 "$@"\n')
        compiler.chmod(0o755)
        self.write("work/k", "2")
        self.enterContext(chdir(self.folder / "work"))
        self.enterContext(mock.patch.dict(os.environ, WEIR_CC=str(compiler)))
        streams = []
        for name, text, runs in [("lib.str", library % "pop() * k[0]", 1), ("work/k", "2", 1), ("work/k", "3", 2),
                                 ("lib.str", library % "pop() + k[0]", 3)]:
            self.write(name, text)
            streams.append(weir.compile(source))
            self.assertEqual(len((self.folder / "runs").read_text()), runs)
        self.assertEqual([f(ints(10))[0] for f in streams], [20, 20, 30, 13])


class ModuleTest(WeirTest):
    def emit(self, name, source, *options):
        self.weir("build", self.write(name, source), "--emit", "python", "-o", "modules", *options)

    def python(self, script, *before, status=0):
        return self.execute(*before, sys.executable, "-c", script, env={"PYTHONPATH": "modules"}, status=status)

    def test_modules_need_no_weir_and_take_open_parameters(self):
        self.emit("my ramp.str", RAMP)
        self.emit("def.str", MIXER, "--set", "gain=3")
        result = self.python("import my_ramp, def_, sys\n"
                             "f, g = my_ramp.Stream(step=0.5, class_=1), def_.Stream(offset=1, reset=False)\n"
                             "print(f.generate(2), g([1, 1]), def_.Stream(gain=5, offset=0, reset=False)([1]))\n"
                             "print('weir' in sys.modules)")
        self.assertEqual(result.stdout, b"[1.  1.5] [4. 7.] [5.]\nFalse\n")

    def test_type_hints_find_a_mistake(self):
        self.emit("ramp.str", RAMP)
        self.write("user.py", "import ramp, weir\nf = ramp.Stream(step='1', class_=0)\nf.generate(2).mean()\n"
                              "y: int = weir.compile('a.str', weir.Options(exact=True), n=1)([1.0])\n")
        result = self.execute(sys.executable, "-m", "mypy", "--cache-dir", WEIR.parent / "mypy", "user.py", status=1,
                              env={"MYPYPATH": f"modules:{ROOT / 'python'}"})
        self.assertRegex(result.stdout, rb"\Auser.py:2: error.*\nuser.py:4: error.*\nFound 2 errors")

    @unittest.skipUnless(platform.machine() == "x86_64", "emulates an old x86")
    def test_a_module_refuses_a_cpu_that_it_does_not_suit(self):
        self.emit("total.str", SUM, "--cpu", "avx2")
        result = self.python("import total", "qemu-x86_64", "-cpu", "SandyBridge", status=1)
        self.assertRegex(result.stderr, b"ImportError: Sum was built for a CPU with .*avx2, which this one lacks")

    def test_what_cannot_be_a_module_writes_nothing(self):
        self.write("loud.str", "void->void filter Loud { work { println(1); } }")
        for kind in "python", "gnuradio":
            self.assertIn(b"prints", self.weir("build", "loud.str", "--emit", kind, "-o", "out", status=1).stderr)
        self.assertFalse((self.folder / "out").exists())
