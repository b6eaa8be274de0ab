"""Live parameters: what a change does, when it does it, and what cannot be live."""

import platform
import unittest
from random import Random

import numpy as np
from scipy import signal

from live_support import Library
from support import ROOT, WeirTest

WORKLOADS = ROOT / "bench" / "live_workloads"
BLOCKS = [0, 1, 2, 7, 16, 33, 64, 100, 257, 1000, 4500]
QUICK_CC = ("clang-19", "-O0")
STANDARD_MIXER = """import weir;
complex->complex pipeline Top(live double frequency) { add ComplexMixer(frequency, 48000); }"""
LONG_TAPS = """import weir;
$T->$T pipeline Top(live float[1500] h, live float gain) {
    add $F;
    add $T->$T filter { work pop 1 push 1 { push(gain * pop()); } }
}"""
GAIN = "float->float filter Gain(float g) { work pop 1 push 1 { push(g * pop()); } }\n"

FIELDS = """
int triangle(int n) { return n == 0 ? 0 : n + triangle(n - 1); }
int->int filter Fields(live int a, live int b, int fixed) {
    int[3] sums = {1, 2, 3};
    int early, late, deep, total;
    init {
        int[2] scratch;
        for (int i = 0; i < 3; i++) { sums[i] += a * i; scratch[i % 2] += fixed; }
        early = b * scratch[0];
        scratch[0] = 0;
        late = scratch[0] + scratch[1];
        deep = triangle(b);
        total = 100 * a;
    }
    work pop 1 push 5 { total += pop(); push(sums[2]); push(early); push(late); push(deep); push(total); }
}
"""
TYPES = """
double->double filter Types(live boolean on, live int work_, live double start, live int[n][2] table, int n,
                            live boolean[2] flags) {
    work pop 1 push 1 { push(on ? pop() * start + work_ + table[n - 1][0] + (flags[1] ? 100 : 0) : -pop()); }
}
"""
CHOICE = """int->int filter Choice(live int which, live int scale) {
    int[3] table = {10, 20, 30};
    int chosen;
    init { chosen = scale * table[which]; }
    work pop 1 push 1 { push(chosen / pop()); }
}
"""
# The second branch holds the joiner up until a 1 comes, so the first has more input in hand than room.
STRAGGLER = GAIN + """
float->float splitjoin Straggler(live float g) {
    split duplicate;
    add Gain(g);
    add float->float filter { work pop 1 push * { if (pop() == 1) for (int i = 0; i < 7001; i++) push(0); } };
    join roundrobin;
}
"""
WAITER = """float->float filter Waiter(live float g) {
    work pop * push 1 { float sum = 0; for (int i = 0; i < 4; i++) sum += g * pop(); push(sum); }
}
"""
SYNTHESISER = GAIN + """
void->float pipeline Synthesiser(live int step, live float level) {
    add void->float filter { int phase; work push 1 { push(phase); phase += step; } };
    add float->float filter { work pop 1 push 100 { float x = pop(); for (int i = 0; i < 100; i++) push(x); } };
    add Gain(level);
}
"""
BESIDE = """
int->int pipeline Beside(live int step) {
    add splitjoin {
        split roundrobin(0, 1);
        add void->int filter { int phase; work push 1 { push(phase); phase += step; } };
        add Identity<int>;
        join roundrobin;
    };
    add int->int filter { work pop 2 push 1 { push(pop() * pop()); } };
}
"""
ORGAN = """
void->int pipeline Organ(live int step) {
    add splitjoin {
        split roundrobin(0);
        for (int i = 2; i < 10; i++)
            add void->int filter { int phase; work push 1 { push(phase); phase = (phase + step * i) & 1023; } };
        join roundrobin;
    };
    add int->int filter { work pop 8 push 1 { int sum; for (int i = 0; i < 8; i++) sum += pop(); push(sum); } };
}
"""
# The delay gives 20 items at the start. Then nothing comes until the window before it has filled.
LATE_START = """
int->int filter Delay(int n) {
    prework push n { for (int i = 0; i < n; i++) push(0); }
    work pop 1 push 1 { push(pop()); }
}
int->int pipeline Late(live int step) {
    add int->int filter { work pop 1 peek 20 push 1 { push(pop()); } };
    add Delay(20);
    add splitjoin {
        split roundrobin(1, 0);
        add Identity<int>;
        add void->int filter { int phase; work push 1 { push(phase); phase += step; } };
        join roundrobin;
    };
}
"""
DECIMATOR = """float->float filter Decimator(live float[8] h) {
    work pop 7 peek 8 push 1 {
        float sum = 0;
        for (int i = 0; i < 8; i++) sum += h[i] * peek(i);
        for (int i = 0; i < 7; i++) pop();
        push(sum);
    }
}
"""
CHANNELS = """
float[16]->float pipeline Channels(live float pole) {
    add float[16]->float filter {
        work pop 1 push 16 { float[16] all = pop(); for (int i = 0; i < 16; i++) push(all[i]); }
    };
    add splitjoin {
        split roundrobin;
        for (int i = 0; i < 16; i++)
            add float->float filter { float y; work pop 1 push 1 { y = pop() + pole * y; push(y); } };
        join roundrobin;
    };
}
"""
FROM_SILENCE = """import weir;
float->float filter Shift(int n) {
    float[n] past;
    work pop 1 push 1 {
        float sum = 0;
        for (int i = n - 1; i >= 0; i--) {
            past[i] = i > 0 ? past[i - 1] : pop();
            sum += sin(i + 1) * past[i];
        }
        push(sum);
    }
}
float->float pipeline Mix(live float[3] gains) {
    add splitjoin {
        split duplicate;
        add Gain(gains[0]);
        add pipeline { add Shift(40); add Gain(gains[1]); };
        add pipeline { add Fir(5, {1, 2, 3, 4, 5}); add Gain(gains[2]); };
        join roundrobin;
    };
    add Sum(3);
}
"""
LATE_POLE = "$T->$T filter Late(live $T pole) { $T y; work pop 1 push 1 { push(y); y = pop() + pole * y; } }"

# Exits with 0 if a change rounds to nearest and keeps denormals, and leaves the caller's modes alone.
MODES = """double->double filter Third(live double x) {
    double third = x / 3 * 1e300;
    work pop 1 push 1 { pop(); push(third); }
}
"""
MODES_DRIVER = """
#include "it.h"
#include <stdlib.h>
#include <xmmintrin.h>
int main(void) {
    const unsigned modes[] = {0x9FC0, 0x5F80, 0x3F80, 0x0000};
    double in = 0, wanted, got;
    it *self = it_init(malloc(it_size()), 1e-310);
    it_process(self, &in, 1, &wanted);
    for (int i = 0; i < 4; i++) {
        _mm_setcsr(modes[i]);
        it_set_x(self, 1e-310);
        if ((_mm_getcsr() & 0xFFC0) != modes[i])
            return 1;
        _mm_setcsr(0x1F80);
        it_process(self, &in, 1, &got);
        if (got != wanted || got == 0)
            return 2;
    }
    free(self);
    return 0;
}
"""


def workload(name):
    return (WORKLOADS / f"{name}.str").read_text().replace('import "parts.str";', (WORKLOADS / "parts.str").read_text())


def error_db(got, wanted):
    return 20 * np.log10(np.linalg.norm(got - wanted) / np.linalg.norm(wanted) + 1e-30)


def ragged_run(library, cells, changes):
    """Makes one of `changes`, each a name and a value, after most calls."""
    random, outputs, at = Random(1), [], 0
    while at < len(cells):
        end = at + random.choice(BLOCKS) * library.in_width
        outputs.append(library.process(cells[at:end]))
        at = end
        if random.random() < 0.8:
            library.set(*random.choice(changes))
    return np.concatenate(outputs)


class LiveTest(WeirTest):
    def library(self, text, *options, **more):
        folder = self.folder / str(len(list(self.folder.iterdir())))
        return Library(folder, text, *options, **({"cc": QUICK_CC} | more))

    def both(self, text, *options, **more):
        """At -O0, and optimised."""
        return [self.library(text, *level, *options, **more) for level in (["-O0"], [])]

    def explain(self, text, *options, status=0):
        result = self.weir("explain", self.write("it.str", text), "--cpu", "avx2", *options, status=status)
        return (result.stdout + result.stderr).decode()


class MeaningTest(LiveTest):
    def test_fields_come_out_as_from_a_fresh_init_and_state_carries_over(self):
        for library in self.both(FIELDS, arguments=(1, 2, 7)):
            self.assertEqual(list(library.process([1])), [5, 28, 7, 3, 101])
            library.set("a", 5)
            library.set("a", 6)
            self.assertEqual(list(library.process([1])), [15, 28, 7, 3, 102])
            library.set("b", 4)
            self.assertEqual(list(library.process([1])), [15, 56, 7, 10, 103])
            library.reset()
            self.assertEqual(list(library.process([1])), [15, 56, 7, 10, 601])

    def test_each_type_and_its_first_value(self):
        library = self.library(TYPES, "--set", "n=2", "--set", "start=0.1", "--set", "flags={false, true}",
                               arguments=(True, 3), cc=("gcc", "-O1"))
        self.assertEqual(list(library.process([1])), [0.1 + 3 + 100])
        for name, value in [("start", 1 / 3), ("work_", -1), ("table", [0, 0, 50, 0]), ("flags", [True, False])]:
            library.set(name, value)
        self.assertEqual(list(library.process([1])), [1 / 3 - 1 + 50])
        library.set("on", False)
        self.assertEqual(list(library.process([1])), [-1])

    def test_a_change_that_fails_a_check_is_refused(self):
        library = self.library(CHOICE, arguments=(1, 1))
        library.set("which", 3)
        self.assertRegex(library.message("refusal"), r"it\.str:4:\d+: error: .*index.* 3")
        self.assertIsNone(library.message("error"))
        self.assertEqual(list(library.process([1])), [20])
        library.set("scale", 2)
        self.assertIsNone(library.message("refusal"))
        library.reset()
        self.assertEqual(list(library.process([1])), [40])

    def test_a_failed_instance_keeps_its_error_and_takes_the_value_at_its_reset(self):
        library = self.library(CHOICE, arguments=(5, 1))
        library.set("which", 0)
        self.assertIn("index", library.message("error"))
        library.reset()
        self.assertEqual(list(library.process([1])), [10])

    def test_many_parameters_stay_apart(self):
        names = [f"p{i}" for i in range(70)]
        library = self.library(
            f"int->int pipeline Many({', '.join(f'live int {name}' for name in names)}) {{ "
            + "".join(f"add Add({name} * {i});" for i, name in enumerate(names))
            + "}\nint->int filter Add(int n) { work pop 1 push 1 { push(pop() + n); } }", arguments=(0,) * 70)
        for i in (1, 31, 61, 69):
            library.set(f"p{i}", 1)
        self.assertEqual(list(library.process([0])), [1 + 31 + 61 + 69])

    def test_names_that_generated_code_could_also_have(self):
        library = self.library("""
            int->int filter it_set(int k) { int n = 1; work pop 1 push 1 { n += k; push(pop() + n); } }
            int->int pipeline Names(live int state, live int start, live int _state, live int self) {
                add it_set(state + start + _state + self);
            }""", "-O0", arguments=(0, 0, 0, 0))
        for name, value in [("state", 1), ("start", 10), ("_state", 100), ("self", 1000)]:
            library.set(name, value)
        self.assertEqual(list(library.process([0])), [1112])

    @unittest.skipUnless(platform.machine() == "x86_64", "it sets the modes of SSE")
    def test_a_change_has_floating_point_modes_of_its_own(self):
        self.weir("build", self.write("it.str", MODES), "--emit", "c", "-o", ".")
        self.execute("gcc", "-O2", self.write("main.c", MODES_DRIVER), "it.c", "-lm", "-o", "main")
        self.execute("./main")

    def test_elsewhere_it_is_an_ordinary_parameter(self):
        self.write("it.str", "void->void filter Rate(live int n, live int[2] zeros) {"
                             "int[n] a; work { println(n + zeros[1]); } }")
        self.assertEqual(self.weir("run", "it.str", "--set", "n=3", "-n", 1).stdout, b"3\n")
        self.assertIn(b"--set n=VALUE", self.weir("run", "it.str", status=1).stderr)


class TimingTest(LiveTest):
    def test_a_generator_changes_at_the_next_item_that_needs_a_firing(self):
        for library in self.both(SYNTHESISER, arguments=(1, 1)):
            self.assertEqual(list(library.generate(150)), [0] * 100 + [1] * 50)
            library.set("step", 10)
            library.set("level", 2)
            self.assertEqual(list(library.generate(250)), [2] * 50 + [4] * 100 + [24] * 100)
            self.assertEqual(library.generate(100_000)[-1], 2 * (12 + 10 * 1000))

    def test_a_source_keeps_pace_with_the_input_beside_it(self):
        for library in self.both(BESIDE, arguments=(1,)):
            self.assertEqual(list(library.process([1] * 30_000)), list(range(30_000)))
            library.set("step", 10)
            self.assertEqual(list(library.process([1] * 3)), [30_000, 30_010, 30_020])

    def test_a_source_keeps_pace_through_a_start_up(self):
        for library in self.both(LATE_START, arguments=(1,)):
            self.assertEqual(list(library.process([0] * 100)[1::2]), list(range(101)))
            library.set("step", 10)
            self.assertEqual(list(library.process([0, 0])[1::2]), [101, 111])

    def test_sources_side_by_side_share_a_gate_and_a_vector(self):
        self.assertRegex(self.explain(ORGAN), r"a gate.*\n.*across its 8 branches")
        for library in self.both(ORGAN, arguments=(1,)):
            self.assertEqual(list(library.generate(3)), [0, 44, 88])
            library.set("step", 10)
            self.assertEqual(list(library.generate(2)), [132, 572])

    def test_a_change_waits_for_held_output(self):
        library = self.library(CHOICE, arguments=(0, 1))
        out, taken = library.process_some([1] * 10, 4)
        self.assertEqual((list(out), taken), ([10] * 4, 10))
        library.set("which", 1)
        library.set("which", 7)
        self.assertIn("index", library.message("refusal"))
        out, taken = library.process_some([1] * 3, 2)
        self.assertEqual((list(out), taken), ([10] * 2, 0))
        out, taken = library.process_some([1] * 3, 100)
        self.assertEqual((list(out), taken), ([10] * 4 + [20] * 3, 3))

    def test_a_firing_that_lacked_only_room_is_old(self):
        for library in self.both(STRAGGLER, arguments=(1,)):
            first = library.process_some([2] * 7000, 100)[0]
            library.set("g", 5)
            out = np.concatenate([first, library.process_some([1], 20_000)[0]])
            self.assertEqual(list(out[::2]), [2] * 7000 + [5])

    def test_a_dynamic_firing_goes_on_with_the_new_value(self):
        for library in self.both(WAITER, arguments=(1,)):
            library.process_some([1, 1, 1], 10)
            library.set("g", 10)
            self.assertEqual(list(library.process_some([1], 10)[0]), [13])

    def test_explain_says_what_a_live_parameter_keeps_from_fusing(self):
        text = GAIN + """float->float pipeline Top(live float g) {
            add Gain(g);
            add float->float filter { work pop 2 push 1 { push(pop() * pop()); } };
        }"""
        self.assertIn("'Gain' would see a live parameter change at another sample", self.explain(text))
        self.assertIn("2 filters fused", self.explain(text.replace("live ", "")))


class FastFormTest(LiveTest):
    """Each form is chosen, and gives what -O0 does across changes."""

    def assert_same(self, text, settings, cells, changes, form, most_db=-100):
        settings = [f"--set={setting}" for setting in settings]
        self.assertRegex(self.explain(text, *settings), form)
        wanted = ragged_run(self.library(text, "-O0", *settings), cells, changes)
        got = ragged_run(self.library(text, "--cpu", "avx2", *settings, cc=("gcc", "-O1")), cells, changes)
        self.assertEqual(len(got), len(wanted))
        self.assertLess(error_db(got, wanted), most_db)

    def setUp(self):
        super().setUp()
        self.noise = np.random.default_rng(1).uniform(-1, 1, 16 * 2000).astype(np.float32)

    def station(self, frequency):
        time = np.arange(30_000)
        return np.exp(2j * np.pi * frequency * time + 3j * np.sin(time / 300)).astype(np.complex64).view(np.float32)

    def test_retuning_an_oscillator(self):
        self.assert_same(workload("mixer"), ["frequency=0.1"], self.station(0.1),
                         [("frequency", 0.09), ("frequency", 0.11)], "'Mixer'.*: vectorised across firings")

    def test_retuning_the_standard_mixer(self):
        self.assert_same(STANDARD_MIXER, ["frequency=1000.1"], self.noise,
                         [("frequency", -23456.789), ("frequency", 0.001), ("frequency", 48000)],
                         r"reads\n.*'ComplexMixer'.*: vectorised across firings.*\n  the output", most_db=-125)

    def test_long_taps_go_by_fft(self):
        changes = [("h", self.noise[:1500]), ("h", self.noise[1500:3000]), ("h", np.zeros(1500)), ("gain", 3)]
        for kind, block in ("float", "Fir(1500, h)"), ("complex", "ComplexUpFirDown(1500, h, 1, 2)"):
            text = LONG_TAPS.replace("$T", kind).replace("$F", block)
            self.assert_same(text, ["gain=1"], self.noise, changes, "FFT FIR of 1500 taps")

    def test_an_fft_of_live_taps_keeps_faint_output_silence_and_nans(self):
        text = LONG_TAPS.replace("$T", "float").replace("$F", "Fir(1500, h)")
        libraries = self.both(text, "--set=gain=1", cc=("gcc", "-O1"))
        taps = signal.firwin(1500, 0.05, window="blackmanharris").astype(np.float32)
        tone = np.append(np.sin(np.arange(8000)), np.zeros(2000)).astype(np.float32)
        for h in taps, 1e6 * taps, np.where(np.arange(1500) == 700, np.nan, taps), taps:
            for library in libraries:
                library.set("h", h)
            written, fast = (library.process(tone) for library in libraries)
            self.assertEqual(list(np.isnan(fast)), list(np.isnan(written)))
            if not np.isnan(h).any():
                self.assertFalse(fast[-400:].any())
                wanted = signal.lfilter(h.astype(float), 1, tone)[2000:8000]
                self.assertLess(error_db(fast[2000:8000], wanted), error_db(written[2000:8000], wanted))

    def test_no_fft_before_a_filter_that_is_not_linear(self):
        text = LONG_TAPS.replace("$T", "float").replace("$F", "Fir(1500, h); add Clip(-1, 1)")
        self.assertNotIn("FFT", self.explain(text))

    def test_retuning_complex_taps(self):
        self.assert_same(workload("band_pass"), ["frequency=0.1"], self.station(0.1),
                         [("frequency", 0.099), ("frequency", 0.101)], r"2 times filter 'BandPass'.*: vectorised as")

    def test_widening_a_channel_filter(self):
        self.assert_same(workload("bandwidth"), ["cutoff=0.04"], self.station(0.005),
                         [("cutoff", 0.02), ("cutoff", 0.05)], "'ChannelFilter'.*: vectorised as")

    def test_taps_that_a_routine_rearranges(self):
        self.assert_same(DECIMATOR, [], self.noise, [("h", self.noise[:8]), ("h", self.noise[8:16])], "banded FIR")

    def test_sliders_on_a_bank_of_firs(self):
        self.assert_same(workload("sliders"), [], self.noise, [("gains", self.noise[i:i + 10]) for i in range(5)],
                         r"reads\n.*FIR of 64 taps\n  the output")

    def test_sliders_on_bands_that_start_from_silence(self):
        self.assert_same(FROM_SILENCE, [], self.noise, [("gains", self.noise[i:i + 3]) for i in range(5)],
                         r"reads\n.*FIR of 40 taps\n  the output")

    def test_a_cascade_of_peaking_biquads(self):
        changes = [("gain", -9), ("gain", 4), ("q", 0.7), ("q", 3), ("frequency", 0.02), ("frequency", 0.03)]
        self.assert_same(workload("peaking"), ["bands=3", "frequency=0.02", "q=1", "gain=6"], self.noise, changes,
                         r"reads\n.*block form of 8 states.*\n  the output")

    def test_cascades_whose_states_fill_vectors_differently(self):
        text = """import weir;
        float->float pipeline Top(live float gain) { add Butterworth($N, low_pass(3000 + 100 * gain, 48000)); }"""
        for order in 1, 3, 7, 13, 16:
            written, *fast = (self.library(text.replace("$N", str(order)), "--set=gain=0", *options)
                              for options in (["-O0"], [], ["--cpu", "sse2"]))
            wanted, *results = (ragged_run(library, self.noise[:8000], [("gain", 1), ("gain", -1)])
                                for library in (written, *fast))
            for got in results:
                self.assertLess(error_db(got, wanted), -100, order)

    def test_channels_that_come_together_share_a_vector(self):
        self.assert_same(CHANNELS, ["pole=0.5"], self.noise, [("pole", 0.9), ("pole", -0.3)], "across its 16 branches")

    def test_a_recursion_on_doubles(self):
        self.assert_same(LATE_POLE.replace("$T", "double"), ["pole=0.5"], self.noise, [("pole", 0.9), ("pole", -0.3)],
                         "block form of 1 state,", most_db=-280)

    def test_the_block_form_is_more_accurate_than_as_written(self):
        text = """float->float filter Ring(live float a1, live float a2) {
            float w1, w2;
            work pop 1 push 1 { float w = pop() - a1 * w1 - a2 * w2; push(w - 2 * w1 + w2); w2 = w1; w1 = w; }
        }"""
        a = signal.butter(2, 0.001, "high")[1].astype(np.float32)
        wanted = signal.lfilter([1, -2, 1], a.astype(float), self.noise + np.float32(5))
        written, fast = (error_db(library.process(self.noise + np.float32(5)), wanted)
                         for library in self.both(text, arguments=(a[1], a[2])))
        self.assertLess(fast, min(written, -130))

    def test_a_nan_spoils_what_it_does_as_written(self):
        for text, arguments in [(LATE_POLE.replace("$T", "float"), (0.5,)),
                                (workload("peaking").replace("int bands, ", "").replace("bands", "2"), (0.02, 1, 6))]:
            libraries = self.both(text, arguments=arguments)
            for place in (0, 13, 31, 45, 98):
                cells = self.noise[:100].copy()
                cells[place] = np.inf if place % 2 else np.nan
                for library in libraries:
                    library.reset()
                written, fast = (np.isfinite(library.process(cells)) for library in libraries)
                self.assertEqual(list(fast), list(written))


class ErrorTest(LiveTest):
    def test_what_cannot_change(self):
        for what, text in [
            ("a rate", "int->int filter F(live int n) { work pop n push 1 { push(pop()); } }"),
            ("size", "int->int filter F(live int n) { int[2 * n] a; work pop 1 push 1 { push(pop()); } }"),
            ("size", "int->int filter F(live int n, live int[n] a) { work pop 1 push 1 { push(pop()); } }"),
            ("weight", "int->int splitjoin F(live int n) { split duplicate; add Identity<int>; join roundrobin(n); }"),
            ("the graph", "int->int pipeline F(live int n) { for (int i = 0; i < n; i++) add Identity<int>; }"),
            ("the graph", "int->int pipeline F(live int n) { if (n > 1) add Identity<int>; }"),
        ]:
            for settings in ([], ["--set", "n=1"]):
                with self.subTest(text=text, settings=settings):
                    said = self.explain(text, *settings, status=1)
                    self.assertRegex(said, rf"it\.str:1:\d+: error: .*{what}.*depends on 'n', which is live")
                    self.assertNotIn("--set", said)

    def test_what_cannot_be_live(self):
        for kind in ["complex", "string", "complex[2]", "Pair", "float[0]"]:
            text = f"struct Pair {{ int a, b; }}\nint->int pipeline F(live {kind} p) {{ add Identity<int>; }}"
            self.assertRegex(self.explain(text, status=1), r"it\.str:2:\d+: error: 'p' cannot be live")

    def test_a_first_value_of_the_wrong_size(self):
        said = self.explain(DECIMATOR, "--set", "h={1, 2}", status=1)
        self.assertRegex(said, r"--set h:.*float\[[28]\].*float\[[28]\]")

    def test_a_source_whose_firings_cannot_be_counted(self):
        text = """void->int pipeline Top(live int n) {
            add void->int filter { work push 1 { push(n); } };
            add int->int filter { work pop 1 push * { push(pop()); } };
        }"""
        self.assertRegex(self.explain(text, status=1), r"it\.str:2:\d+: error: .*live parameter.*dynamic rate")
