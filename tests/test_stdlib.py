"""Each block of the standard library against SciPy or NumPy, optimised and as written."""

import unittest
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import signal, stats

from support import WeirTest

Array = NDArray[Any]

FS = 48000
COUNT = 20000
RANDOM = np.random.default_rng(4)
X = RANDOM.uniform(-1, 1, COUNT).astype(np.float32).astype(float)
Z = (X + 1j * RANDOM.uniform(-1, 1, COUNT)).astype(np.complex64).astype(complex)
TAPS = RANDOM.uniform(-1, 1, 23).round(3)
TIME = np.arange(COUNT) / FS
ITEMS = {"f": ("float", np.float32), "c": ("complex", np.complex64), "i": ("int", np.int32)}
BANDS: dict[str, tuple[str, Any]] = {
    "lowpass": (f"low_pass(3000, {FS})", 3000),
    "highpass": (f"high_pass(9000, {FS})", 9000),
    "bandpass": (f"band_pass(300, 3400, {FS})", [300, 3400]),
    "bandstop": (f"band_stop(11000, 14000, {FS})", [11000, 14000]),
}


@dataclass
class Case:
    block: str
    given: Array
    wanted: Array
    missing: int = 0  # the most outputs at the end that may still wait for input
    snr: float = 100


def listed(values: Array) -> str:
    return "{" + ", ".join(listed(row) if values.ndim > 1 else repr(float(row)) for row in values) + "}"


def fir(taps: Array, x: Array) -> Array:
    return np.asarray(signal.lfilter(taps, 1, x))


def frames(x: Array, n: int) -> Array:
    return x[: len(x) // n * n].reshape(-1, n)


def snr(got: Array, wanted: Array) -> float:
    return float(10 * np.log10(np.sum(abs(wanted) ** 2) / max(np.sum(abs(got - wanted) ** 2), 1e-200)))


def cookbook(kind: str, frequency: float, q: float, gain: float = 0) -> tuple[list[float], list[float]]:
    """The direct form of an equaliser, from its closed formulas."""
    c, alpha, a = np.cos(2 * np.pi * frequency / FS), np.sin(2 * np.pi * frequency / FS) / (2 * q), 10 ** (gain / 40)
    if kind == "Peaking":
        return [1 + alpha * a, -2 * c, 1 - alpha * a], [1 + alpha / a, -2 * c, 1 - alpha / a]
    if kind.endswith("Shelf"):
        s, r = (1 if kind == "LowShelf" else -1), 2 * np.sqrt(a) * alpha
        top, bottom = a + 1 - s * (a - 1) * c, a + 1 + s * (a - 1) * c
        return ([a * (top + r), 2 * a * (s * (a - 1) - (a + 1) * c), a * (top - r)],
                [bottom + r, -2 * (s * (a - 1) + (a + 1) * c), bottom - r])
    numerators = {
        "Notch": [1, -2 * c, 1],
        "AllPass": [1 - alpha, -2 * c, 1 + alpha],
        "ResonantLowPass": [(1 - c) / 2, 1 - c, (1 - c) / 2],
        "ResonantHighPass": [(1 + c) / 2, -1 - c, (1 + c) / 2],
        "ResonantBandPass": [alpha, 0, -alpha],
    }
    return numerators[kind], [1 + alpha, -2 * c, 1 - alpha]


class BlockTest(WeirTest):
    def compare(self, cases: list[Case], *options: str) -> None:
        """Runs all the cases as one program, each between files of its own."""
        chains = []
        for i, case in enumerate(cases):
            (taken, stored), (given, _) = ITEMS[case.given.dtype.kind], ITEMS[case.wanted.dtype.kind]
            case.given.astype(stored).tofile(self.folder / f"in{i}")
            chains.append(f'add FileReader<{taken}>("in{i}"); add {case.block}; add FileWriter<{given}>("out{i}");\n')
        self.write("all.str", "import weir;\nvoid->void pipeline All {\n" + "".join(chains) + "}\n")
        self.weir("run", "all.str", *options)
        for i, case in enumerate(cases):
            with self.subTest(block=case.block[:100], options=options):
                wanted = case.wanted.ravel()
                got = np.fromfile(self.folder / f"out{i}", ITEMS[wanted.dtype.kind][1])
                self.assertIn(len(wanted) - len(got), range(case.missing + 1))
                if wanted.dtype.kind == "i":
                    np.testing.assert_array_equal(got, wanted[: len(got)])
                else:
                    self.assertGreater(snr(got, wanted[: len(got)]), case.snr)

    def check(self, cases: list[Case], optimised: slice = slice(None)) -> None:
        self.compare(cases, "-O0")
        self.compare(cases[optimised])


class Filters(BlockTest):
    def test_fir_designs(self) -> None:
        cases = []
        for kind, (band, edges) in BANDS.items():
            taps = signal.firwin(61, edges, pass_zero=kind, fs=FS)
            cases.append(Case(f'WindowedFir(61, {band}, "hamming")', X, fir(taps, X)))
            n, beta = signal.kaiserord(65, 1500 / (FS / 2))
            taps = signal.firwin(n | (kind in ("highpass", "bandstop")), edges, window=("kaiser", beta),
                                 pass_zero=kind, fs=FS)
            cases.append(Case(f"KaiserFir(65, 1500, {band})", X, fir(taps, X)))
        for attenuation in 15, 40:
            n, beta = signal.kaiserord(attenuation, 0.1)
            taps = signal.firwin(n, 0.3, window=("kaiser", beta))
            cases.append(Case(f"ComplexKaiserFir({attenuation}, 0.1, low_pass(0.3, 2))", Z, fir(taps, Z)))
        for window in "boxcar bartlett hann blackman blackmanharris nuttall flattop".split():
            taps = signal.firwin(32, 0.2, window=window)
            cases.append(Case(f'ComplexWindowedFir(32, low_pass(0.2, 2), "{window}")', Z, fir(taps, Z)))
        cases.append(Case('WindowedFir(1, low_pass(0.2, 2), "hann")', X, X))
        self.check(cases, slice(None, None, 5))

    def test_given_taps_and_delays(self) -> None:
        turned = TAPS * np.exp(1j * np.arange(len(TAPS)))
        np.savetxt(self.folder / "real.txt", TAPS)
        np.savetxt(self.folder / "complex.txt", turned)
        tones = np.cos(2 * np.pi * 6000 * TIME) * signal.get_window("hann", COUNT)
        late = np.fft.irfft(np.fft.rfft(tones) * np.exp(-2j * np.pi * np.fft.rfftfreq(COUNT) * 15.3))
        analytic = np.roll(signal.hilbert(tones), 50)
        self.check([
            Case(f"Fir(23, {listed(TAPS)})", X, fir(TAPS, X)),
            Case('FirFile("real.txt")', X, fir(TAPS, X)),
            Case('ComplexFirFile("real.txt")', Z, fir(TAPS, Z)),
            Case('ComplexFirFile("complex.txt")', Z, fir(turned, Z)),
            Case("Delay(0)", X, X),
            Case("Delay(5)", X, np.concatenate([np.zeros(5), X])),
            Case("ComplexDelay(3000)", Z, np.concatenate([np.zeros(3000), Z])),
            Case("FractionalDelay(31, 0.3)", tones, late, snr=80),
            Case('Hilbert(101, "blackman")', tones, analytic, snr=80),
            Case('Hilbert(103, "blackman")', tones, np.roll(analytic, 1), snr=80),
        ])

    def test_iir_designs(self) -> None:
        families = [("Butterworth", "butter", ""), ("Chebyshev1", "cheby1", "0.5, "), ("Chebyshev2", "cheby2", "60, "),
                    ("Elliptic", "ellip", "0.5, 60, ")]
        cases = []
        for name, family, losses in families:
            def design(order: int, kind: str, edges: Any) -> Any:
                return signal.iirfilter(order, edges, 0.5, 60, kind, ftype=family, output="sos", fs=FS)

            for kind, (band, edges) in BANDS.items():
                for order in 1, 4, 7:
                    wanted = signal.sosfilt(design(order, kind, edges), X)
                    # This one is a resonance with a Q of 300, which multiplies the rounding of its frequency.
                    sharp = (family, order, kind) == ("cheby2", 1, "bandpass")
                    cases.append(Case(f"{name}({order}, {losses}{band})", X, wanted, snr=90 if sharp else 100))
            wanted = signal.sosfilt(design(5, "lowpass", 3000), Z)
            cases.append(Case(f"Complex{name}(5, {losses}{BANDS['lowpass'][0]})", Z, wanted))
        self.check(cases, slice(None, None, 7))

    def test_iir_designs_that_direct_forms_in_float_get_wrong(self) -> None:
        def butter(order: int, edges: Any, kind: str) -> Any:
            return signal.sosfilt(signal.butter(order, edges, kind, output="sos", fs=FS), X)

        self.check([
            Case(f"Butterworth(4, low_pass(5, {FS}))", X, butter(4, 5, "lowpass")),
            Case(f"Butterworth(3, high_pass(1, {FS}))", X, butter(3, 1, "highpass")),
            Case(f"Butterworth(4, high_pass(23990, {FS}))", X, butter(4, 23990, "highpass")),
            Case(f"Butterworth(2, band_pass(49, 51, {FS}))", X, butter(2, [49, 51], "bandpass")),
            Case(f"Butterworth(6, band_pass(10, 23000, {FS}))", X, butter(6, [10, 23000], "bandpass")),
            Case(f"Butterworth(24, low_pass(1000, {FS}))", X, butter(24, 1000, "lowpass")),
            Case("Elliptic(14, 0.01, 140, low_pass(0.2, 2))", X,
                 signal.sosfilt(signal.ellip(14, 0.01, 140, 0.2, output="sos"), X)),
        ])

    def test_long_cascades_keep_their_precision_in_float(self) -> None:
        sos = signal.butter(24, 3000, output="sos", fs=FS)
        rows = ", ".join(listed(row) for row in sos)
        cases = [
            Case(f"Butterworth(64, low_pass(3000, {FS}))", X,
                 signal.sosfilt(signal.butter(64, 3000, output="sos", fs=FS), X)),
            Case(f"Chebyshev1(20, 1, low_pass(1000, {FS}))", X,
                 signal.sosfilt(signal.cheby1(20, 1, 1000, output="sos", fs=FS), X)),
            Case(f"Sos(12, {{{rows}}})", X, signal.sosfilt(sos, X)),
        ]
        self.compare(cases, "-O0")
        self.compare(cases, "--scalar")

    def test_sections_and_equalisers(self) -> None:
        sos = signal.cheby1(6, 1, [0.002, 0.9], "bandpass", output="sos")
        share = 1 - np.exp(-1 / (0.002 * FS))
        blocker = signal.butter(1, 20, "highpass", fs=FS)
        cases = [
            Case(f"Sos(6, {listed(sos)})", X, signal.sosfilt(sos, X)),
            Case(f"ComplexSos(6, {listed(sos)})", Z, signal.sosfilt(sos, Z)),
            Case("Biquad(1, 2, 3, 2, -2, 0)", X, signal.lfilter([1, 2, 3], [2, -2], X), snr=90),
            Case(f"Smooth(0.002, {FS})", X, signal.lfilter([share], [1, share - 1], X)),
            Case(f"DcBlocker(20, {FS})", X, signal.lfilter(*blocker, X)),
            Case(f"ComplexDcBlocker(20, {FS})", Z, signal.lfilter(*blocker, Z)),
        ]
        for frequency in 30, 23000:
            for kind in "Peaking", "LowShelf", "HighShelf":
                wanted = signal.lfilter(*cookbook(kind, frequency, 0.9, -7.5), X)
                cases.append(Case(f"{kind}({frequency}, 0.9, -7.5, {FS})", X, wanted))
            for kind in "Notch", "AllPass", "ResonantLowPass", "ResonantHighPass", "ResonantBandPass":
                cases.append(Case(f"{kind}({frequency}, 3, {FS})", X, signal.lfilter(*cookbook(kind, frequency, 3), X)))
        self.check(cases, slice(None, None, 2))


class Rates(BlockTest):
    def test_resamplers(self) -> None:
        cases = []
        for prefix, x in ("", X), ("Complex", Z):
            cases += [
                Case(f"{prefix}Upsample(3)", x, np.kron(x, [1, 0, 0])),
                Case(f"{prefix}Downsample(5)", x, x[::5]),
                Case(f"{prefix}Decimate(4)", x, signal.resample_poly(x, 1, 4), missing=10),
                Case(f"{prefix}Interpolate(3)", x, signal.resample_poly(x, 3, 1), missing=30),
                Case(f"{prefix}Resample(44100, 48000)", x, signal.resample_poly(x, 147, 160), missing=157),
                Case(f"{prefix}Resample(3, 2)", x, signal.resample_poly(x, 3, 2), missing=18),
                Case(f"{prefix}Resample(7, 7)", x, x),
            ]
            for up, down in (4, 6), (1, 40), (30, 1):
                wanted = signal.upfirdn(TAPS, np.append(x, 0), up, down)[: COUNT * up // down]
                cases.append(Case(f"{prefix}UpFirDown(23, {listed(TAPS)}, {up}, {down})", x, wanted, missing=up))
        self.check(cases, slice(None, None, 3))

    def test_cic(self) -> None:
        ints = (X * 2000).astype(np.int64) + 1000
        response = np.convolve(np.convolve(np.ones(16, int), np.ones(16, int)), np.convolve([1] * 16, [1] * 16))
        stuffed = np.kron(ints, [1] + [0] * 7)
        cases = [
            Case("IntCicDecimate(8, 4, 2)", ints, np.convolve(ints, response)[:COUNT:8]),
            Case("IntCicInterpolate(8, 4, 2)", ints, np.convolve(stuffed, response)[: 8 * COUNT]),
        ]
        for prefix, x in ("", X), ("Complex", Z):
            cases += [
                Case(f"{prefix}CicDecimate(8, 4, 2)", x, fir(response / 16**4, x)[::8]),
                Case(f"{prefix}CicInterpolate(8, 4, 2)", x, fir(response * 8 / 16**4, np.kron(x, [1] + [0] * 7))),
            ]
        self.check(cases, slice(4))


class Transforms(BlockTest):
    def test_every_kind_of_length(self) -> None:
        lengths = [1, 2, 6, 64, 127, 131, 6561, 1000, 1009, 9009, 4096]
        cases = [Case(f"Fft({n})", Z, np.fft.fft(frames(Z, n)), snr=120) for n in lengths]
        cases += [Case(f"InverseFft({n})", Z, np.fft.ifft(frames(Z, n)), snr=120) for n in (60, 257, 3000)]
        long = np.tile(Z, 7)
        cases.append(Case("Fft(65536)", long, np.fft.fft(frames(long, 65536)), snr=120))
        self.check(cases, slice(7, 12))

    def test_real_and_short_time(self) -> None:
        def stft(x: Array) -> Any:
            sides = x.dtype.kind == "f"
            return signal.stft(x, nperseg=100, noverlap=70, boundary=None, padded=False, return_onesided=sides)[2].T

        cases = [Case('Stft(100, 30, "hann")', X, stft(X)), Case('ComplexStft(100, 30, "hann")', Z, stft(Z))]
        quiet_start = np.concatenate([np.zeros(100), X])
        cases.append(Case('InverseStft(100, 30, "hann")', stft(quiet_start), quiet_start, missing=100))
        for n in 2, 15, 48:
            bins = frames(Z, n // 2 + 1)
            cases.append(Case(f"RealFft({n})", X, np.fft.rfft(frames(X, n))))
            cases.append(Case(f"InverseRealFft({n})", bins, np.fft.irfft(bins, n)))
        channels = [fir(TAPS, Z * np.exp(-2j * np.pi * k * np.arange(COUNT) / 5))[::5] for k in range(5)]
        cases.insert(0, Case(f"Channelizer(5, 23, {listed(TAPS)})", Z, np.transpose(channels)))
        self.check(cases, slice(4))


class Radio(BlockTest):
    def test_mixers_and_demodulators(self) -> None:
        def tone(frequency: float) -> Array:
            return np.asarray(np.exp(2j * np.pi * frequency * TIME))

        fm = np.exp(2j * np.pi * np.cumsum(X) * 5000 / FS)
        side = signal.firwin(101, 1350, fs=FS) * np.exp(2j * np.pi * -1650 / FS * np.arange(-50, 51))
        blocker = signal.butter(1, 30, "highpass", fs=FS)
        self.check([
            Case(f"Mixer(1234.5, {FS})", X, X * tone(1234.5), snr=125),
            Case(f"ComplexMixer(-23000, {FS})", Z, Z * tone(-23000), snr=125),
            *(Case(f"FmDemodulator(5000, {FS})", level * fm, np.append(0, X[1:])) for level in (1, 1e-19, 1e-28, 1e28)),
            Case(f"FmDemodulator(5000, {FS})", np.array([-1 - 1j, -1 + 1j]), np.array([0, -FS / 4 / 5000])),
            Case(f"AmDemodulator(30, {FS})", Z, signal.lfilter(*blocker, abs(Z))),
            Case(f"SsbDemodulator(101, -3000, -300, {FS})", Z, fir(side, Z).real),
        ])

    def test_agc(self) -> None:
        def levelled(x: Array) -> Any:
            keep = np.exp(-1 / (0.001 * FS))
            power = signal.lfilter([1], [1, -keep], abs(x) ** 2) / signal.lfilter([1], [1, -keep], np.ones(COUNT))
            return x * np.minimum(0.25 / np.sqrt(power + 1e-100), 50)

        fading = np.repeat([0, 1, 0.02, 0.0001, 8], COUNT // 5)
        self.check([Case(f"{name}(0.25, 0.001, 50, {FS})", x * fading, levelled(x * fading))
                    for name, x in (("Agc", X), ("ComplexAgc", Z))])

    def test_pll(self) -> None:
        """While its error is under half a turn, the loop is a linear filter on the phase, of the bandwidth asked."""
        natural = 200 / FS / (0.5**0.5 + 0.5**1.5)
        proportional, integral = np.array([8**0.5 * natural, 4 * natural**2]) / (1 + 2**0.5 * natural + natural**2)
        loop = [0, proportional + integral, -proportional], [1, proportional + integral - 2, 1 - proportional]
        self.assertAlmostEqual(np.sum(signal.lfilter(*loop, signal.unit_impulse(COUNT)) ** 2) / 2 * FS, 200, delta=2)
        phase = 1 + 2 * np.pi * 30 * TIME + 0.3 * X
        centre = np.exp(2j * np.pi * 19000 * TIME)
        wanted = centre * np.exp(1j * signal.lfilter(*loop, phase))
        self.check([Case(f"Pll(19000, 200, {FS})", 0.01 * centre * np.exp(1j * phase), wanted)])

    def generate(self, types: str, body: str, count: int, *options: str) -> Array:
        self.write("source.str", f"import weir; {types} pipeline Source {{ {body} }}")
        return np.frombuffer(self.weir("run", "source.str", "-n", count, *options).stdout, np.float32).astype(float)

    def test_the_oscillator_does_not_drift(self) -> None:
        """A step that was wrong by 2^-48 of a turn would fail this."""
        gap, count = 1 << 18, 1 << 10
        got = self.generate("void->complex", f"add Oscillator(-1000.1, {FS}); add ComplexDownsample({gap});", count)
        turns = np.array([float(Fraction(-1000.1) / FS * gap * i % 1) for i in range(count)])
        self.assertLess(max(abs(got.view(complex) - np.exp(2j * np.pi * turns))), 1e-6)
        sine = self.generate("void->float", f"add Sine(440, {FS});", COUNT, "-O0")
        self.assertLess(max(abs(sine - np.sin(2 * np.pi * 440 * TIME))), 1e-6)

    def test_noise(self) -> None:
        body = """add splitjoin {
            split roundrobin(0);
            add UniformNoise(1); add UniformNoise(2); add GaussianNoise(3);
            add pipeline { add ComplexGaussianNoise(4); add ComplexToPairs(); }
            join roundrobin;
        }"""
        count = 1 << 16
        noise = frames(self.generate("void->float", body, 4 * count), 4).T
        np.testing.assert_allclose(frames(self.generate("void->float", body, 4000, "-O0"), 4).T, noise[:, :1000],
                                   atol=1e-5)
        laws = [stats.uniform(-1, 2), stats.uniform(-1, 2), stats.norm(), stats.norm(0, 0.5**0.5)]
        for i, law in enumerate(laws):
            self.assertGreater(stats.kstest(noise[i], law.cdf).pvalue, 0.001)
            for j in range(i + 1):
                likeness = signal.correlate(noise[i], noise[j]) / (count * law.std() * laws[j].std())
                likeness[count - 1] -= i == j
                self.assertLess(max(abs(likeness)), 6 / count**0.5)


class Glue(BlockTest):
    def test_glue(self) -> None:
        matrix = TAPS[:15].reshape(3, 5)
        self.check([
            Case("Gain(-2.5); add Offset(1); add Clip(-1, 2)", X, np.clip(1 - 2.5 * X, -1, 2)),
            Case("ComplexGain(3); add Conjugate()", Z, 3 * Z.conj()),
            Case("Power(); add Decibels()", Z, 20 * np.log10(abs(Z))),
            Case("Real(); add ToComplex()", Z, Z.real + 0j),
            Case("Imag()", Z, Z.imag),
            Case("Magnitude()", Z, abs(Z)),
            Case("Phase()", Z, np.angle(Z)),
            Case("ComplexToPairs(); add Multiply()", Z, Z.real * Z.imag),
            Case("PairsToComplex(); add ComplexMultiply()", X, X.view(complex)[::2] * X.view(complex)[1::2]),
            Case("Sum(5)", X, frames(X, 5).sum(1)),
            Case("ComplexSum(4)", Z, frames(Z, 4).sum(1)),
            Case("Select(5, 3)", X, X[3::5]),
            Case("ComplexSelect(4, 1)", Z, Z[1::4]),
            Case(f"Pack(5); add Unpack(5); add Gains(5, {listed(TAPS[:5])})", X, frames(X, 5) * TAPS[:5]),
            Case(f"Matrix(3, 5, {listed(matrix)})", X, frames(X, 5) @ matrix.T),
        ])


if __name__ == "__main__":
    unittest.main()
