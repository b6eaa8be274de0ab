"""Regions in a row that are not combined, on tones that the later ones stop.

The tones have short periods. As written their errors are then harmonics, which a low-pass stops too, while those of
blocks and transforms fall in its band."""

import unittest

import numpy as np

from support import WeirTest
from thread_support import eager

TIME = np.arange(32000)
SWELL = np.sin(np.pi / 2 * np.minimum(TIME / 8000, 1)) ** 4
SHARP = 'WindowedFir(513, low_pass(2000, 48000), "blackmanharris")'
LEAKY = 'WindowedFir(101, low_pass(6000, 48000), "boxcar")'


def butterworth(order: int, cutoff: int) -> str:
    return f"Butterworth({order}, low_pass({cutoff}, 48000))"


def tones() -> list[np.ndarray]:
    waves = [level * SWELL * np.exp(2j * np.pi * frequency / 48000 * TIME)
             for frequency in (3000, 6000, 9000, 12000) for level in (1, 0.77, 1e20)]
    faint_noise = 1e-9 * np.random.default_rng(1).standard_normal(len(TIME))
    return [*waves, np.where(TIME < 1500, faint_noise, np.roll(waves[7], 1504))]


class SeriesTest(WeirTest):
    def assert_passes(self, *stages: str, kind: str = "float") -> None:
        self.write("top.str", f"import weir; {kind}->{kind} pipeline Top {{ add {'; add '.join(stages)}; }}")
        name = "in.f32" if kind == "float" else "in.cf32"
        waves = [wave.imag.astype("f4") if kind == "float" else wave.astype("c8") for wave in tones()]
        # The last input is stopped and passed by turns, so that the guards step in and out.
        waves.append(np.concatenate([waves[3], np.sin(0.05 * TIME).astype(waves[3].dtype)] * 3))
        for wave in waves:
            self.weir("check", "top.str", "-i", self.write(name, wave.tobytes()), "-n", len(wave))
        for threads in "13":
            self.weir("run", "top.str", "-i", name, "-o", threads + name, "--threads", threads, env=eager())
        self.assertTrue((self.folder / f"1{name}").read_bytes() == (self.folder / f"3{name}").read_bytes())

    def test_a_block_form_before_a_fir(self) -> None:
        self.assert_passes(butterworth(4, 3000), SHARP)

    def test_a_pole_before_a_fir(self) -> None:
        self.assert_passes("Smooth(0.001, 48000)", SHARP)

    def test_a_transform_before_a_recursive_filter(self) -> None:
        self.assert_passes(LEAKY, butterworth(8, 1500))

    def test_complex_items_through_a_decimator(self) -> None:
        self.assert_passes("Complex" + butterworth(4, 9000), "ComplexDecimate(8)", "Complex" + butterworth(6, 500),
                           kind="complex")

    def test_branches_before_a_fir(self) -> None:
        branches = f"splitjoin {{ split duplicate; add {butterworth(8, 3000)}; add {LEAKY}; join roundrobin; }}"
        self.assert_passes(branches, "Sum(2)", SHARP)


if __name__ == "__main__":
    unittest.main()
