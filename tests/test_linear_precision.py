"""The linear optimiser on the filters and signals that are hardest on it, against references in double precision."""

import itertools
import unittest
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import signal, special

from generate.graph import braces
from generate.linear_filters import exact_literal, single
from generate.trial import differences
from support import WEIR, WeirTest, execute
from test_library import Instance, ragged
from test_linear_properties import OPTIMISED, SANE_DB, build_library, imprecision, snr_db

DTYPES = {"float": np.float32, "complex": np.complex64, "int": np.int32}
ITEMS = 30_000

# Before a non-linear filter, every window must have this SNR, or be nearly as good as written. Windows are many and
# short, so they are allowed more than a whole signal is. An unguarded FFT has about 40 dB beside a step of 100 dB.
WINDOW = 128
LOCAL_DB = 60
LOCAL_ALLOWANCE_DB = 12
QUIET = 1e-5
UNDERFLOWING = 1e-15  # a decay below this, once squared, nears the end of a float's range


@dataclass
class Part:
    """A stream with $T for its item type, and what it computes."""

    text: str
    reference: Any


def anonymous(*lines):
    return braces("$T->$T filter", list(lines))


def chain(*parts):
    def reference(x):
        for part in parts:
            x = part.reference(x)
        return x

    return Part(braces("pipeline", [f"add {part.text};" for part in parts]), reference)


def fork(split, *parts):
    def reference(x):
        shares = [part.reference(x if split == "duplicate" else x[i::len(parts)]) for i, part in enumerate(parts)]
        return np.column_stack(shares).ravel()

    adds = [f"add {part.text};" for part in parts]
    return Part(braces("splitjoin", [f"split {split};", *adds, "join roundrobin;"]), reference)


def difference(first, second):
    subtract = Part(anonymous("work pop 2 push 1 { push(pop() - pop()); }"), lambda x: x[::2] - x[1::2])
    return chain(fork("duplicate", first, second), subtract)


def fir(taps, result="sum"):
    h = single(taps)
    return Part(anonymous(f"float[{len(h)}] h = {exact_literal(h)};", f"""work pop 1 peek {len(h)} push 1 {{
        $T sum = 0;
        for (int i = 0; i < {len(h)}; i++)
            sum += h[i] * peek(i);
        push({result});
        pop();
    }}"""), lambda x: np.convolve(x, h[::-1], "valid"))


def ring_fir(taps):
    h = single(taps)
    return Part(anonymous(f"float[{len(h)}] h = {exact_literal(h)};", f"$T[{len(h)}] ring;", "int at;",
                          f"""work pop 1 push 1 {{
        ring[at] = pop();
        $T sum = 0;
        for (int i = 0; i < {len(h)}; i++)
            sum += h[i] * ring[(at + {len(h)} - i) % {len(h)}];
        at = (at + 1) % {len(h)};
        push(sum);
    }}"""), lambda x: np.convolve(x, h)[:len(x)])


def recursion(b, a, first=0.0):
    """Direct form I, in which the output before the first is `first`."""
    b, a = single(b), single(a)
    terms = [f"{exact_literal(c)} * x{i}" for i, c in enumerate(b)]
    terms += [f"{exact_literal(-c)} * y{i}" for i, c in enumerate(a) if i]
    fields = [f"$T x{i};" for i in range(1, len(b))]
    fields += [f"$T y{i} = {first if i == 1 else 0};" for i in range(1, len(a))]
    shifts = [f"{name}{i} = {name}{i - 1};" for name, c in [("x", b), ("y", a)] for i in range(len(c) - 1, 0, -1)]
    work = braces("work pop 1 push 1", ["$T x0 = pop();", f"$T y0 = {' + '.join(terms)};", *shifts, "push(y0);"])
    state = signal.lfiltic(b, a, [first])
    return Part(anonymous(*fields, work), lambda x: signal.lfilter(b, a, x, zi=state)[0])


def one_pole(pole):
    return recursion([1 - pole], [1, -pole])


def butterworth(order, cutoff):
    """Every section has a gain of 1 at 0 Hz."""
    sections = signal.butter(order, cutoff, fs=1, output="sos")
    return chain(*[recursion(row[:3] * row[3:].sum() / row[:3].sum(), row[3:]) for row in sections])


def echo(delay, gain):
    """A feedback loop that adds its own output, `delay` items later."""
    text = braces("feedbackloop", [
        "join roundrobin;", f"body {anonymous(f'work pop 2 push 1 {{ push(pop() + {gain} * pop()); }}')};",
        "loop Identity<$T>;", "split duplicate;", f"for (int i = 0; i < {delay}; i++) enqueue 0;"])

    def reference(x):
        phases = np.pad(x, (0, -len(x) % delay)).reshape(-1, delay)
        return signal.lfilter([1], [1, -gain], phases, axis=0).ravel()[:len(x)]

    return Part(text, reference)


def downsample(n):
    return Part(anonymous(f"work pop {n} push 1 {{ push(pop()); for (int i = 1; i < {n}; i++) pop(); }}"),
                lambda x: x[:len(x) - n + 1:n])


def upsample(n):
    return Part(anonymous(f"work pop 1 push {n} {{ push(pop()); for (int i = 1; i < {n}; i++) push(0); }}"),
                lambda x: np.pad(x[:, None], [(0, 0), (0, n - 1)]).ravel())


def low_pass(taps, cutoff=0.1):
    return signal.firwin(taps, cutoff, fs=1)


INTEGRATOR = recursion([1], [1, -1])
DIFFERENTIATOR = Part(anonymous("$T last;", "work pop 1 push 1 { push(peek(0) - last); last = pop(); }"),
                      lambda x: np.diff(x, prepend=0))


def noise(kind="float", count=ITEMS):
    parts = np.random.default_rng(1).uniform(-1, 1, (2, count))
    return (parts[0] + 1j * parts[1] if kind == "complex" else parts[0]).astype(DTYPES[kind])


def widened(items):
    return items.astype(np.promote_types(items.dtype, np.int64))


def in_blocks_of(size):
    return lambda items: np.split(items, range(size, len(items), size))


SCHEDULES = {"ragged": ragged, "64": in_blocks_of(64), "4096": in_blocks_of(4096)}


def process(library, blocks, dtype):
    """The items go in as raw bits, since the driver compares its input afterwards and no NaN equals itself."""
    instance = Instance(library, dtype)
    return np.concatenate([instance.process(block.view(f"u{block.itemsize}")) for block in blocks])


class PrecisionTest(WeirTest):
    def setUp(self):
        super().setUp()
        self.serial = itertools.count()

    def build(self, part, kind, output, option_sets):
        text = f"{kind}->{output} pipeline Top {{\nadd {part.text.replace('$T', kind)};\n}}\n"
        source = self.write(f"{next(self.serial)}/fm.str", text)
        return [build_library(source, options) for options in [["-O0"], *option_sets]]

    def compare(self, part, inputs, judge, kind="float", output=None, option_sets=OPTIMISED):
        """`judge` takes an input and its optimised, as-written and reference outputs, and yields their faults."""
        dtype = DTYPES[output or kind]
        as_written, *optimised = self.build(part, kind, output or kind, option_sets)
        for number, items in enumerate(inputs):
            with np.errstate(all="ignore"):
                written, reference = process(as_written, [items], dtype), part.reference(widened(items))
            self.assertEqual(len(written), len(reference))
            for (options, library), blocks in itertools.product(zip(option_sets, optimised), SCHEDULES):
                got = process(library, SCHEDULES[blocks](items), dtype)
                where = f"input {number}, options {options}, blocks {blocks}"
                self.assertEqual(len(got), len(written), where)
                self.assertEqual(list(judge(items, got, written, reference)), [], where)

    def assert_precise(self, part, *inputs, kind="float", sane_db=SANE_DB, envelope=1):
        """Outputs are divided by `envelope`, so that where they grow the last few do not hide the rest."""
        def judge(items, got, written, reference):
            self.assertGreater(snr_db(written, reference), sane_db, "the reference is of another filter")
            return imprecision(got / envelope, written / envelope, reference / envelope)

        self.compare(part, inputs or [noise(kind)], judge, kind)


class NarrowFilterTest(PrecisionTest):
    def test_an_eighth_order_low_pass_at_a_five_hundredth_of_the_rate(self):
        tone = np.sin(2 * np.pi * 0.0015 * np.arange(ITEMS)).astype(np.float32)
        self.assert_precise(butterworth(8, 0.002), noise(), tone, noise() + 1, sane_db=50)

    def test_the_same_on_complex_items_before_a_decimator(self):
        self.assert_precise(chain(butterworth(8, 0.002), downsample(16)), kind="complex", sane_db=50)

    def test_a_cascade_of_the_twentieth_order(self):
        self.assert_precise(butterworth(20, 0.05))


class RewrittenTest(PrecisionTest):
    def assert_rewritten(self, part, form, *inputs, sane_db=SANE_DB):
        source = self.write("explained.str", f"float->float pipeline Top {{ add {part.text.replace('$T', 'float')}; }}")
        self.assertIn(f"form: {form}", execute(WEIR, "explain", source).stdout.decode())

        def judge(items, got, written, reference):
            clean = np.isfinite(written)
            self.assertGreater(snr_db(written[clean], reference[clean]), sane_db, "the reference is of another filter")
            return spoiling(items, got, written, reference)

        self.compare(part, inputs or [noise()], judge, option_sets=[[]])


class LongMemoryTest(RewrittenTest):
    def test_a_sharp_resonator(self):
        """No form reaches -106 dB, but one is better than the filter as written."""
        radius, time = 0.999_999, np.arange(20 * ITEMS)
        self.assert_rewritten(recursion([1e-4], [1, -2 * radius * np.cos(0.05), radius ** 2]), "a block state-space",
                              noise(count=len(time)), *np.float32([np.sin(0.05 * time), np.sin(time)]), sane_db=40)

    def test_errors_do_not_pile_up_in_a_slow_pole_or_an_integrator(self):
        def judge(items, got, written, reference):
            return [f"SNR {snr:.1f} dB" for snr in [snr_db(got, reference)] if snr < 120]

        tone = np.exp(1.1j * np.arange(10 * ITEMS))
        slow = recursion([1e-6], [1, -0.999_999], first=1e-7)
        self.compare(slow, [noise(count=len(tone)) + 1, np.float32(tone.real)], judge, option_sets=[[]])
        self.compare(INTEGRATOR, [np.complex64(tone)], judge, "complex", option_sets=[[]])


def delayed(taps):
    """Coefficients, from a dictionary by delay."""
    return [taps.get(delay, 0) for delay in range(max(taps) + 1)]


class CombTest(RewrittenTest):
    def test_echoes_keep_a_nan_to_its_own_phase(self):
        items = noise()
        items[9001] = np.nan
        for delay in [17, 100, 3001]:
            with self.subTest(delay):
                self.assert_rewritten(echo(delay, 0.9375), "a comb", items)

    def test_a_plucked_string_starts_from_what_is_enqueued(self):
        pluck = noise(count=109)
        body = anonymous("work pop 2 push 1 { push(pop() + pop()); }")
        text = braces("feedbackloop", ["join roundrobin;", f"body {body};", f"loop {ring_fir([0.5, 0.49]).text};",
                                       "split duplicate;", *[f"enqueue {exact_literal(x)};" for x in single(pluck)]])
        poles = delayed({0: 1, 109: -0.5, 110: -single([0.49])[0]})
        part = Part(text, lambda x: signal.lfilter([1], poles, x + np.pad(pluck, (0, len(x) - len(pluck)))))
        self.assert_rewritten(part, "a comb", noise(), np.zeros(ITEMS, np.float32))

    def test_a_delay_inside_the_loop_and_a_round_robin_splitter(self):
        body = anonymous("work pop 2 push 2 { $T x = pop(), y = pop(); push(y - 0.375 * x + 1); push(x + y); }")
        delay = anonymous("prework push 200 { for (int i = 0; i < 200; i++) push(0); }",
                          "work pop 1 push 1 { push(0.75 * pop()); }")
        text = braces("feedbackloop", ["join roundrobin;", f"body {body};", f"loop {delay};", "split roundrobin;",
                                       "for (int i = 0; i < 40; i++) enqueue 0;"])
        self.assert_rewritten(Part(text, lambda x: signal.lfilter(delayed({240: 0.75}), delayed({0: 1, 240: -0.75}), x)
                                   - 0.375 * x + 1), "a comb")

    def test_an_all_pass_with_two_circular_buffers(self):
        text = anonymous("$T[347] xs;", "$T[347] ys;", "int at;", """work pop 1 push 1 {
            $T x = pop(), y = xs[at] - 0.625 * x + 0.625 * ys[at];
            xs[at] = x;
            ys[at] = y;
            at = (at + 1) % 347;
            push(y);
        }""")
        zeros, poles = delayed({0: -0.625, 347: 1}), delayed({0: 1, 347: -0.625})
        self.assert_rewritten(Part(text, lambda x: signal.lfilter(zeros, poles, x)), "a comb")

    def test_a_buffer_that_starts_full(self):
        text = anonymous("$T[90] line;", "int at;", "init { for (int i = 0; i < 90; i++) line[i] = i; }",
                         "work pop 1 push 1 { push(line[at]); line[at] = pop() - line[at] / 2; at = (at + 1) % 90; }")
        self.assert_rewritten(Part(text, lambda x: signal.lfilter([1], delayed({0: 1, 90: 0.5}),
                                                                  np.concatenate([np.arange(90), x[:-90]]))), "a comb")


class PoleTest(PrecisionTest):
    def test_an_integrator(self):
        self.assert_precise(INTEGRATOR)

    def test_a_double_integrator_counts_exactly(self):
        self.assert_precise(chain(INTEGRATOR, INTEGRATOR), signal.unit_impulse(ITEMS, 77, np.float32))

    def test_an_integrator_that_undoes_a_difference(self):
        self.assert_precise(chain(DIFFERENTIATOR, INTEGRATOR))

    def test_an_oscillator_keeps_its_level_and_phase(self):
        self.assert_precise(recursion([1], [1, -2 * np.cos(0.7), 1], first=1.0), np.zeros(10 * ITEMS, np.float32))

    def test_a_loop_that_loses_nothing(self):
        self.assert_precise(echo(37, -1))

    def test_an_unstable_filter_grows_as_written(self):
        self.assert_precise(recursion([1], [1, -1.002], first=100.0), envelope=1.002 ** np.arange(ITEMS))

    def test_an_unstable_filter_stays_at_rest_until_it_is_touched(self):
        """A block's worth of powers of this pole overflows, and infinity times zero is NaN."""
        self.assert_precise(recursion([1], [1, -8]), signal.unit_impulse(ITEMS, ITEMS - 20, np.float32))

    def test_repeated_poles(self):
        self.assert_precise(chain(*[one_pole(0.99)] * 6))

    def test_poles_that_are_nearly_repeated(self):
        resonators = [recursion([0.05], [1, -1.8 - 1e-6 * i, 0.95]) for i in range(3)]
        self.assert_precise(chain(one_pole(0.9), one_pole(0.9000001), *resonators))

    def test_a_zero_that_nearly_cancels_a_pole(self):
        self.assert_precise(chain(recursion([1, -0.99989], [1, -0.5]), recursion([1], [1, -0.9999])), noise() + 1)

    def test_a_faint_slow_state_is_not_dropped(self):
        slow = recursion([1e-7], [1, -0.99999])
        self.assert_precise(difference(one_pole(0.5), slow), noise() + 1)


class CancellationTest(PrecisionTest):
    def test_equal_branches_give_zeros(self):
        branch = chain(fir(low_pass(300)), butterworth(4, 0.05))
        self.assert_precise(difference(branch, branch))

    def test_firs_that_nearly_cancel(self):
        self.assert_precise(difference(fir(low_pass(301)), fir(low_pass(301, 0.10001))), sane_db=40)

    def test_recursive_filters_that_nearly_cancel(self):
        self.assert_precise(difference(butterworth(4, 0.05), butterworth(4, 0.05001)), sane_db=40)

    def test_a_faint_tone_beside_a_loud_one_that_is_stopped(self):
        time = np.arange(ITEMS)
        items = (np.sin(2.1 * time) + 1e-3 * np.sin(0.1 * time)).astype(np.float32)
        self.assert_precise(fir(low_pass(1001)), items, sane_db=90)


def tones(rng, kind):
    """One in each eighth of the band. Half swell smoothly, so that a filter has no click to pass, and some have a faint
    low tone beside them."""
    time = np.arange(ITEMS)
    for band in range(8):
        swell = special.ndtr((time - 4000) / 500) if rng.random() < 0.5 else 1
        loud, faint = (np.exp(1j * step * time) for step in [(band + rng.random()) * np.pi / 8, 0.01])
        items = swell * (loud + rng.choice([0, 1e-5, 1e-3]) * faint)
        yield (items if kind == "complex" else items.real).astype(DTYPES[kind])


class StopBandTest(PrecisionTest):
    SEED = 1

    def assert_precise_on_tones(self, part, kind="float"):
        def judge(items, got, written, reference):
            self.assertLess(np.abs(written - reference).max(), 1e-4, "the reference is of another filter")
            return imprecision(got, written, reference)

        inputs = list(tones(np.random.default_rng(self.SEED), kind))
        self.compare(part, inputs, judge, kind, option_sets=[[]])

    def test_a_long_fir(self):
        self.assert_precise_on_tones(fir(low_pass(1001)))

    def test_two_resamplers(self):
        self.assert_precise_on_tones(chain(upsample(3), fir(low_pass(96)), downsample(2),
                                           upsample(5), fir(low_pass(300, 0.05)), downsample(7)))

    def test_two_short_firs(self):
        self.assert_precise_on_tones(chain(ring_fir(low_pass(15, 0.05)), fir(low_pass(21, 0.05))), "complex")

    def test_binomial_smoothers(self):
        self.assert_precise_on_tones(chain(*[fir([0.24, 0.48, 0.24])] * 4))

    def test_a_recursive_decimator(self):
        self.assert_precise_on_tones(chain(butterworth(8, 0.025), downsample(16)), "complex")

    def test_a_fir_before_a_recursive_filter(self):
        self.assert_precise_on_tones(chain(fir(low_pass(21, 0.05)), butterworth(4, 0.05)))

    def test_an_elliptic_filter(self):
        sections = signal.ellip(8, 0.5, 90, 0.2, output="sos")
        self.assert_precise_on_tones(chain(*[recursion(row[:3], row[3:]) for row in sections]))

    def test_a_long_fir_that_stops_only_some_of_it(self):
        """The two are not combined, and the second passes the errors of the first."""
        self.assert_precise_on_tones(chain(ring_fir(np.full(255, 1 / 255)), butterworth(2, 0.05)))

    def test_a_long_fir_beside_steps_of_100_db(self):
        def judge(items, got, written, reference):
            return local_faults(got, written, reference, True, reference == 0)

        self.compare(fir(low_pass(2000, 0.0437)), [eventful("float")], judge)


# ---- Into non-linear filters ----

def eventful(kind):
    """A wavering tone that starts after silence, stops, comes in short bursts, and steps by 100 dB each way."""
    spans = [(5003, 0), (3001, 1), (4500, 0), (1, 1), (2500, 0), (40, 1), (2777, 0), (4000, QUIET), (3003, 1),
             (6001, QUIET), (9, 1), (4000, QUIET), (3000, 0)]
    level = np.concatenate([np.full(length, level) for length, level in spans])
    time = np.arange(len(level))
    tone = level * np.exp(1j * (0.11 * time + 2 * np.sin(0.01 * time)))
    return np.where(level == 0, 0, tone if kind == "complex" else tone.real).astype(DTYPES[kind])


def phase_steps(x):
    now, last = x[1:] + 0j, x[:-1] + 0j  # a sum that starts from 0 is never -0
    return np.arctan2(now.imag * last.real - now.real * last.imag, now.real * last.real + now.imag * last.imag)


DISCRIMINATOR = Part("""complex->float filter {
    work pop 1 peek 2 push 1 {
        complex last = pop(), now = peek(0);
        push(atan2(now.imag * last.real - now.real * last.imag, now.real * last.real + now.imag * last.imag));
    }
}""", phase_steps)
AGC = Part(anonymous("float level;", """work pop 1 push 1 {
    level = 0.875 * level + 0.125 * abs(peek(0));
    push(pop() / (level + 1e-12));
}"""), lambda x: x / (signal.lfilter([0.125], [1, -0.875], np.abs(x)) + 1e-12))
LEVEL = QUIET / 2
THRESHOLD = Part(anonymous(f"work pop 1 push 1 {{ push(abs(pop()) > {LEVEL:f} ? 1 : 0); }}"),
                 lambda x: 1.0 * (np.abs(x) > LEVEL))


def windows(values):
    """The root of the energy of each."""
    return np.linalg.norm(np.pad(values, (0, -len(values) % WINDOW)).reshape(-1, WINDOW), axis=1)


def local_faults(got, written, reference, judged, silent):
    """Outputs that are not `judged` may be anything. Those that are `silent` are zero by more than chance."""
    got, written, reference = (np.where(judged, values, 0) for values in (got, written, reference))
    for at in np.flatnonzero(silent & (written == 0) & (got != 0))[:1]:
        yield f"output {at} is {got[at]}, not an exact zero"
    error, level = windows(got - reference), windows(reference)
    allowed = np.maximum(level * 10 ** (-LOCAL_DB / 20), windows(written - reference) * 10 ** (LOCAL_ALLOWANCE_DB / 20))
    for at in np.flatnonzero(~(error <= allowed))[:1]:
        yield f"from output {at * WINDOW}, the error is {error[at]:.3g} in a signal of {level[at]:.3g}"


def nearest_turn(angles, reference):
    return angles - 2 * np.pi * np.round((angles - reference) / (2 * np.pi))


def in_range(linear):
    return (linear == 0) | (np.abs(linear) > UNDERFLOWING)


def clear_of_the_threshold(linear):
    margin = np.repeat(windows(linear), WINDOW)[:len(linear)] / np.sqrt(WINDOW) * 10 ** (-LOCAL_DB / 20)
    return np.abs(np.abs(linear) - LEVEL) > margin


class LocalErrorTest(PrecisionTest):
    FRONTS = {"a long FIR": fir(low_pass(2000, 0.0437)), "a recursive filter": butterworth(6, 0.04)}

    def assert_locally_precise(self, front, back, judged, kind="float"):
        """`judged` picks outputs by the linear signal that they come from."""
        items = eventful(kind)
        linear = front.reference(widened(items))
        picked = judged(linear)

        def judge(items, got, written, reference):
            if back is DISCRIMINATOR:
                got, written = nearest_turn(got, reference), nearest_turn(written, reference)
            self.assertGreater(snr_db(written[picked], reference[picked]), 40, "the reference is of another filter")
            return local_faults(got, written, reference, picked, linear[-len(got):] == 0)

        self.compare(chain(front, back), [items], judge, kind, "float")

    def test_a_discriminator(self):
        channel = chain(ring_fir(low_pass(700, 0.0437)), downsample(3))
        for name, front in (self.FRONTS | {"a decimator": channel}).items():
            with self.subTest(name):
                self.assert_locally_precise(front, DISCRIMINATOR, lambda x: in_range(x[1:]) & in_range(x[:-1]),
                                            "complex")

    def test_an_automatic_gain_control(self):
        for name, front in self.FRONTS.items():
            with self.subTest(name):
                self.assert_locally_precise(front, AGC, in_range)

    def test_a_threshold(self):
        for name, front in self.FRONTS.items():
            with self.subTest(name):
                self.assert_locally_precise(front, THRESHOLD, clear_of_the_threshold)

    def test_a_magnitude_at_the_back_of_a_fir(self):
        self.assert_locally_precise(fir(low_pass(1500, 0.0437), "sqrt(abs(sum))"),
                                    Part("Identity<$T>", lambda x: np.sqrt(np.abs(x))), in_range)

    def test_these_signals_expose_an_unguarded_fft(self):
        items, taps = eventful("float"), np.float32(low_pass(2000, 0.0437))
        reference = np.convolve(widened(items), widened(taps), "valid")
        written, got = np.convolve(items, taps, "valid"), signal.oaconvolve(items, taps, "valid")
        self.assertEqual(list(imprecision(got, written, reference)), [])
        self.assertEqual(len(list(local_faults(got, written, reference, True, reference == 0))), 2)
        steps = np.abs(reference) > LEVEL
        self.assertTrue(list(local_faults(got, written, reference, steps, False)))


# ---- NaNs and infinities ----

def spoiled_inputs(kind):
    """Of a complex item, only one part is spoiled. The last input is finite, but would overflow in a transform."""
    for value, places in [(np.nan, [9001]), (np.inf, [12_290, 12_400, 20_479]), (-np.inf, [8192]), (np.nan, [0]),
                          (1e37, slice(15_000, 15_600))]:
        items = noise(kind)
        items.real[places] = value
        yield items


def spoiling(items, got, written, reference):
    got, written, reference = (values.view(values.real.dtype) for values in (got, written, reference))
    spoiled = np.flatnonzero(np.isfinite(written) & ~np.isfinite(got))
    clean = np.isfinite(written) & np.isfinite(reference)
    if len(spoiled):
        yield f"{len(spoiled)} floats are spoiled that are finite as written, from {spoiled[0]} to {spoiled[-1]}"
    else:
        yield from imprecision(*(widened(values[clean]) for values in (got, written, reference)))


class SpoilingTest(PrecisionTest):
    def assert_contained(self, part, kind="float"):
        self.compare(part, spoiled_inputs(kind), spoiling, kind)

    def test_a_long_fir_recovers(self):
        self.assert_contained(fir(low_pass(1500)))

    def test_a_short_fir_on_complex_items_recovers(self):
        self.assert_contained(ring_fir(low_pass(37)), "complex")

    def test_a_resampler_recovers(self):
        self.assert_contained(chain(upsample(3), fir(low_pass(200)), downsample(2)))

    def test_a_recursive_filter_spoils_nothing_earlier(self):
        self.assert_contained(butterworth(4, 0.05))

    def test_an_item_that_is_dropped_spoils_nothing(self):
        self.assert_contained(chain(downsample(2), fir(low_pass(400)), one_pole(0.5)))

    def test_one_channel_does_not_spoil_another(self):
        self.assert_contained(fork("roundrobin", one_pole(0.5), ring_fir(low_pass(300)), butterworth(2, 0.1)))

    def test_the_gaps_in_a_comb_stay_clean(self):
        comb = Part(anonymous("work pop 1 peek 8 push 1 { push(peek(0) - peek(7)); pop(); }"), lambda x: x[:-7] - x[7:])
        self.assert_contained(chain(echo(5, 0.5), comb))


# ---- Every bit ----

def same_bits(items, got, written, reference):
    return differences(got, written, exact=True)


class ExactTest(PrecisionTest):
    def assert_integers(self, part):
        """References work in 64 bits, whose low 32 are right even if they wrap."""
        def judge(items, got, written, reference):
            return differences(got, reference.astype(np.int32), exact=True)

        self.compare(part, [np.random.default_rng(1).integers(-2 ** 31, 2 ** 31, ITEMS, np.int32)], judge, "int")

    def test_integer_firs_wrap_and_truncate(self):
        h = np.arange(600) ** 2 % 30_011 - 15_000
        text = anonymous("int[600] h;", "init { for (int i = 0; i < 600; i++) h[i] = i * i % 30011 - 15000; }", """
            work pop 1 peek 600 push 1 {
                int sum = 0;
                for (int i = 0; i < 600; i++)
                    sum += h[i] * peek(i);
                push(sum / 3);
                pop();
            }""")
        stage = Part(text, lambda x: np.fix(np.correlate(x, h).astype(np.int32) / 3).astype(np.int64))
        self.assert_integers(chain(stage, stage))

    def test_an_integrator_comb_decimator_relies_on_wrapping(self):
        total = Part(anonymous("int sum;", "work pop 1 push 1 { sum += pop(); push(sum); }"), np.cumsum)
        self.assert_integers(chain(*[total] * 4, downsample(8), *[DIFFERENTIATOR] * 4))

    def test_exact_keeps_the_bits_of_floats(self):
        bank = difference(fir(low_pass(500)), chain(fir(low_pass(500, 0.2)), butterworth(4, 0.05)))
        part = chain(upsample(3), bank, downsample(2), echo(3, 0.5), fir([0.3]), fir([0.7]))
        for kind in ["float", "complex"]:
            with self.subTest(kind):
                self.compare(part, [noise(kind), eventful(kind)], same_bits, kind,
                             option_sets=[["--exact", *options] for options in OPTIMISED])


if __name__ == "__main__":
    unittest.main()
