"""Direct FIRs on tones that they stop, where the order of a sum decides its error."""

import unittest

import numpy as np
from scipy import signal

from generate.linear_filters import exact_literal, single
from support import WeirTest
from test_library import Instance
from test_linear_precision import chain, downsample, fir, low_pass, upsample
from test_linear_properties import build_library, imprecision

OUTPUTS = 1000
# Off 0 Hz and half the sample rate by a little, so that the errors of successive outputs differ.
TONES = [0.0003, 0.39, 0.785, 1.07, 1.57, 2.1, 2.6, 3.14]
BLOCKS = [1 << 20, 64]


def decimator(taps, pop):
    return f"""float->float filter Top {{
        float[{len(taps)}] h = {exact_literal(taps)};
        work pop {pop} peek {len(taps)} push 1 {{
            float sum = 0;
            for (int i = 0; i < {len(taps)}; i++)
                sum += h[i] * peek(i);
            push(sum);
            for (int i = 0; i < {pop}; i++)
                pop();
        }}
    }}"""


class StopBandTest(WeirTest):
    def assert_as_good_as_written(self, text, reference, items, *options):
        source = self.write("fm.str", text)
        written, optimised = (Instance(build_library(source, list(how)), np.float32) for how in (["-O0"], options))
        for tone in TONES:
            x = np.sin(tone * np.arange(items) + 1).astype(np.float32)
            written.reset()
            as_written = written.process(x)
            wanted = reference(x.astype(float))[:len(as_written)]
            for block in BLOCKS:
                optimised.reset()
                got = np.concatenate([optimised.process(x[at:at + block]) for at in range(0, items, block)])
                self.assertEqual(list(imprecision(got, as_written, wanted)), [], f"{tone} in blocks of {block}")

    def assert_direct_form_is_good(self, taps, pop=1):
        taps = single(taps)
        self.assert_as_good_as_written(decimator(taps, pop), lambda x: np.correlate(x, taps)[::pop],
                                       len(taps) + pop * OUTPUTS, "--no-linear")

    def test_a_long_low_pass(self):
        self.assert_direct_form_is_good(low_pass(1001))

    def test_a_narrow_low_pass(self):
        self.assert_direct_form_is_good(low_pass(300, 0.01))

    def test_a_high_pass(self):
        self.assert_direct_form_is_good(signal.firwin(255, 0.05, fs=1, pass_zero=False))

    def test_a_filter_without_symmetry(self):
        self.assert_direct_form_is_good(np.convolve(low_pass(230, 0.05), 0.8 ** np.arange(30)))

    def test_a_decimator_by_4(self):
        self.assert_direct_form_is_good(low_pass(128, 0.11), 4)

    def test_a_decimator_by_16(self):
        self.assert_direct_form_is_good(low_pass(512, 0.028), 16)

    def test_a_resampler(self):
        whole = chain(upsample(3), fir(low_pass(400, 0.02)), downsample(20))
        text = f"float->float pipeline Top {{ add {whole.text.replace('$T', 'float')}; }}"
        self.assert_as_good_as_written(text, whole.reference, 7 * OUTPUTS)


if __name__ == "__main__":
    unittest.main()
