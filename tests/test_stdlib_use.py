"""The standard library as programs meet it: its import, its errors, open parameters, files of taps, many channels."""

import ctypes
import io
import re
import unittest
import warnings

import numpy as np
from scipy import signal
from scipy.io import wavfile

from support import ROOT, WeirTest
from test_stdlib import COUNT, FS, TIME, X, cookbook, fir, snr

DOCS = (ROOT / "docs" / "stdlib.md").read_text()


class Library:
    """A program of the test's folder, as one instance of a C library."""

    def __init__(self, test: WeirTest, name: str, *options: str) -> None:
        test.weir("build", f"{name}.str", *options, "--emit", "c", "-o", ".")
        test.execute("clang-19", "-O1", "-march=native", "-shared", "-fPIC", f"{name}.c", "-lm", "-o", f"{name}.so")
        self.name, self.code = name, ctypes.CDLL(str(test.folder / f"{name}.so"))
        self.memory = np.empty(self.code[f"{name}_size"]() // 16 + 1, complex)
        start = self.code[f"{name}_init"]
        start.restype = ctypes.c_void_p
        self.instance = ctypes.c_void_p(start(self.memory.ctypes))

    def process(self, given: np.ndarray, width: int) -> np.ndarray:
        given, count = given.astype(np.float32), ctypes.c_size_t(len(given))
        room = np.empty((self.code[f"{self.name}_max_output"](count), width), np.float32)
        return room[: self.code[f"{self.name}_process"](self.instance, given.ctypes, count, room.ctypes)]

    def set(self, parameter: str, value: float) -> None:
        self.code[f"{self.name}_set_{parameter}"](self.instance, ctypes.c_double(value))


class Import(WeirTest):
    def test_a_program_shadows_the_library_without_changing_it(self) -> None:
        self.write("other.str", "import weir; float->float pipeline Late { add Delay(1); }")
        self.write("p.str", """
            import weir; import "other.str"; import weir;
            struct Band { int mine; }
            float length(float x) { return x + 100; }
            void require(int x) { println("mine " + x); }
            void _require_count(string what, int count) { println("wrong"); }
            float sin(double x) { return 0; }
            float->float filter Delay(int n) { work pop 1 push 1 { push(length(pop())); } }
            void->void pipeline P {
                Band band;
                require(band.mine);
                add void->float filter { work push 1 { push(iter() + 1); } }
                add WindowedFir(2, low_pass(1, 4), "boxcar");
                add Late();
                add float->void filter { work pop 1 { println(pop()); } }
            }""")
        self.assertEqual(self.weir("run", "p.str", "-O0", "-n", 3).stdout, b"mine 0\n100.5\n101.5\n")

    def test_advice(self) -> None:
        advice = "; it is in the standard library, so write 'import weir;'"
        for source, said in [
            ("float->float pipeline P { add Fft(8); }", "unknown stream 'Fft'" + advice),
            ("float->float pipeline P { low_pass(1, 4); }", "unknown function 'low_pass'" + advice),
            ("float->float pipeline P { Band b; }", "unknown type 'Band'" + advice),
            ("float->float pipeline P { add _Zeros(1); }", "unknown stream '_Zeros'\n"),
            ("import weir; float->float pipeline P { add _Zeros(1); }", "unknown stream '_Zeros'\n"),
            ("import weir; float->float pipeline P { add Butterwort(); }", "did you mean 'Butterworth'?"),
            ("import scipy;", "or 'weir' for the standard library"),
            ("import weir;", "has no top-level stream\n"),
        ]:
            with self.subTest(source):
                self.assertIn(said, self.weir("explain", self.write("p.str", source), status=1).stderr.decode())

    def test_explain_names_the_blocks_that_the_program_added(self) -> None:
        self.write("p.str", "import weir; float->float pipeline P { add Decimate(4); add Agc(1, 9, 9, 1); }")
        as_run = self.weir("explain", "p.str").stdout.decode().partition("As run")[2]
        self.assertIn("'Decimate'", as_run)
        self.assertNotRegex(as_run, r"\b_[A-Z]")

    def test_errors_name_the_cause_at_the_programs_line(self) -> None:
        for block, said in [
            ("Butterworth(4, low_pass(30000, 48000))",
             "low_pass: the cutoff must be below half the sample rate (24000.0), not 30000.0"),
            ("Butterworth(0, low_pass(1, 4))", "Butterworth: the order must be from 1 to 64, not 0"),
            ("Chebyshev2(-3, 40, low_pass(1, 4))", "Chebyshev2: the order must be from 1 to 64, not -3"),
            ("Chebyshev1(2, 0, low_pass(1, 4))", "Chebyshev1: the ripple must be from 1e-9 to 300 dB, not 0.0"),
            ("Elliptic(4, 60, 1, low_pass(1, 4))", "Elliptic: the attenuation must be more than the ripple (60.0)"),
            ("Elliptic(40, 3, 10, low_pass(1, 4))", "Elliptic: the order is so high"),
            ("Butterworth(2, band_pass(2, 1, 8))", "band_pass: the lower edge must be below the upper edge (1.0)"),
            ('WindowedFir(64, high_pass(1, 4), "hann")', "WindowedFir: a high-pass or a band-stop needs an odd number"),
            ('WindowedFir(2, low_pass(1, 4), "hann")', "WindowedFir: the window leaves nothing of 2 taps"),
            ('WindowedFir(9, low_pass(1, 4), "han")', "WindowedFir: there is no window 'han'; choose boxcar,"),
            ("KaiserFir(60, 1e-7, low_pass(1, 4))", "KaiserFir: this attenuation and width need"),
            ("Peaking(100, 0, 3, 48000)", "Peaking: q must be finite and above 0, not 0.0"),
            ("Notch(0.0 / 0, 1, 48000)", "Notch: the frequency must be above 0, not NaN"),
            ("DcBlocker(1, 0)", "DcBlocker: the sample rate must be finite and above 0, not 0.0"),
            ("Resample(48001, 48000)", "Resample: the ratio is 48001/48000 in its lowest terms"),
            ("Decimate(0)", "Decimate: the factor must be at least 1, not 0"),
            ("Delay(-1)", "Delay: the delay must be at least 0, not -1"),
            ("Fft(0)", "Fft: the length must be from 1 to 1048576, not 0"),
            ("IntCicDecimate(256, 4, 1)", "IntCicDecimate: the gain is 4294967296.0"),
            ('InverseStft(8, 8, "hann")', "InverseStft: the window is 0 where frames meet"),
            ('FirFile("absent.txt")', "cannot read 'absent.txt'"),
            ("Fir(3, {1, 2})", "float[3]"),
            ("Fir(-1, {1, 2})", "-1"),
            ("Gain(1); add Real()", "'Real' takes complex, but 'Gain' before it gives float"),
        ]:
            with self.subTest(block):
                self.write("p.str", f"import weir;\nfloat->float pipeline P {{\n    add {block};\n}}\n")
                errors = self.weir("explain", "p.str", status=1).stderr.decode()
                self.assertRegex(errors, r"^p\.str:3:\d+: error: .*" + re.escape(said))
                self.assertNotIn("<weir>", errors)

    def test_the_manual_lists_every_block_with_its_parameters(self) -> None:
        text = "".join(path.read_text() for path in (ROOT / "stdlib").glob("*.str"))
        found = re.findall(r"^[^ /}\n].*? ([A-Za-z]\w*)(?:\(([^{]*)\))? \{$", text, re.MULTILINE)
        self.assertGreater(len(found), 80)
        for name, parameters in found:
            names = ", ".join(parameter.split()[-1] for parameter in parameters.split(", ") if parameter)
            call = f"({names})" if names else ""
            twin = rf"\| `{re.escape(name.removeprefix('Complex') + call)}` C \|"
            self.assertTrue(f"`{name}{call}`" in DOCS or re.search(twin, DOCS), name)

    def test_the_manuals_programs_compile(self) -> None:
        programs = re.findall(r"```\n(import weir;.*?)```", DOCS, re.DOTALL)
        self.assertTrue(programs)
        for program in programs:
            self.assertIn(b"As run", self.weir("explain", self.write("p.str", program)).stdout)


class OpenParameters(WeirTest):
    def test_designs_run_in_the_setup(self) -> None:
        self.write("p.str", f"""import weir;
            float->float splitjoin P(double f, float gain, double q) {{
                split duplicate;
                add Elliptic(5, 1, 50 + gain, band_pass(f, 2 * f, {FS}));
                add Butterworth(3, high_pass(f, {FS}));
                add WindowedFir(31, low_pass(f, {FS}), "hamming");
                add Peaking(f, q, gain, {FS});
                add pipeline {{ add Mixer(f, {FS}); add ComplexGain(gain); add Imag(); }}
                join roundrobin;
            }}""")
        self.weir("build", "p.str", "-o", "p")
        settings = ["--set", "gain=6", "--set", "q=2", "--set"]
        output = self.execute("./p", *settings, "f=2000", stdin=X.astype(np.float32).tobytes()).stdout
        wanted = [
            signal.sosfilt(signal.ellip(5, 1, 56, [2000, 4000], "bandpass", output="sos", fs=FS), X),
            signal.sosfilt(signal.butter(3, 2000, "highpass", output="sos", fs=FS), X),
            fir(signal.firwin(31, 2000, fs=FS), X),
            signal.lfilter(*cookbook("Peaking", 2000, 2, 6), X),
            6 * X * np.sin(2 * np.pi * 2000 * TIME),
        ]
        for got, right in zip(np.frombuffer(output, np.float32).reshape(COUNT, 5).T, wanted):
            self.assertGreater(snr(got, right), 100)
        self.assertRegex(self.execute("./p", *settings, "f=13000", status=1).stderr.decode(),
                         r"p\.str:4:\d+: error: band_pass: the upper edge must be below half the sample rate")

    def test_live_retuning_keeps_the_state(self) -> None:
        self.write("tuner.str", f"""import weir;
            float->float splitjoin Tuner(live double f) {{
                split duplicate;
                add pipeline {{ add Mixer(f, {FS}); add Real(); }}
                add WindowedFir(31, low_pass(f, {FS}), "hamming");
                add pipeline {{ add Gain(0); add Offset(1); add Butterworth(5, low_pass(f, {FS})); }}
                join roundrobin;
            }}""")
        library, cut = Library(self, "tuner", "--set", "f=3000"), 1001
        before = library.process(X[:cut], 1)
        library.set("f", 7000)
        library.set("f", 30000)  # which is refused
        mixed, filtered, level = np.concatenate([before, library.process(X[cut:], 1)]).reshape(-1, 3).T
        early = np.arange(COUNT) < cut
        steps = np.where(early, 3000, 7000) / FS
        self.assertGreater(snr(mixed, X * np.cos(2 * np.pi * (np.cumsum(steps) - steps))), 100)
        low, high = (fir(signal.firwin(31, f, fs=FS), X) for f in (3000, 7000))
        self.assertGreater(snr(filtered, np.where(early, low, high)), 100)
        np.testing.assert_allclose(level[cut - 100:], 1, atol=1e-5)

    def test_every_frequency_and_gain_may_be_open(self) -> None:
        self.write("p.str", """import weir;
            void->float pipeline P(double x, float y, int seed) {
                add splitjoin {
                    split roundrobin(0);
                    add Oscillator(x, 9 * x);
                    add ComplexGaussianNoise(seed);
                    join roundrobin;
                }
                add ComplexMixer(x, 9); add Pll(x, x, 9); add ComplexAgc(y, x, y, 9);
                add ComplexChebyshev1(3, x, band_stop(x, 2 * x, 9));
                add ComplexKaiserFir(40, 1, low_pass(x, 9));
                add splitjoin {
                    split duplicate;
                    add FmDemodulator(x, 9); add AmDemodulator(x, 9); add SsbDemodulator(9, x, 2 * x, 9);
                    join roundrobin;
                }
                add Chebyshev2(2, x, low_pass(x, 9)); add LowShelf(x, x, x, 9); add Smooth(x, 9);
                add Biquad(x, x, x, x, 0, 0); add FractionalDelay(9, x / 4); add Clip(-y, y);
            }""")
        self.weir("build", "p.str", "-O0", "-o", "p")
        settings = ["--set", "x=1.5", "--set", "y=2", "--set", "seed=3", "-n", 1000]
        late = np.frombuffer(self.execute("./p", *settings).stdout, np.float32)
        early = np.frombuffer(self.weir("run", "p.str", "-O0", *settings).stdout, np.float32)
        self.assertGreater(snr(late, early), 100)


def saved(values: object, **options: object) -> str:
    text = io.StringIO()
    np.savetxt(text, values, **options)
    return text.getvalue()


class FilesOfTaps(WeirTest):
    def read(self, reader: str, files: list[str | bytes], status: int = 0) -> str:
        shown = ""
        for i, contents in enumerate(files):
            call = f'{reader}("{self.write(f"{i}.txt", contents).name}")'
            shown += f'for (int i = 0; i < length({call}); i++) print({call}[i] + " "); println();\n'
        self.write("p.str", f"void->void filter P {{ init {{ {shown} }} work {{}} }}")
        result = self.weir("run", "p.str", "-O0", status=status)
        return (result.stderr if status else result.stdout).decode()

    def test_real_forms(self) -> None:
        taps = np.array([0.25, -1.5, 0.002, 4])
        files: list[str | bytes] = [
            saved(taps), saved(taps, header="taps"), saved([taps], delimiter=","), saved(taps + 0j),
            str(taps), repr(taps.astype(np.float32)), str(taps.tolist()), str(tuple(taps.tolist())),
            "[0.25 -1.5\n 2e-3 4.]\n", "h = [0.25, -1.5, ...\n 2e-3, 4];\n", "b = [0.25; -1.5; 2e-3; 4]';",
            "const float h[4] = {\n  0.25, -1.5, 2e-3,\n  4\n};\n",
            "% Discrete-Time FIR Filter (real)\n% Filter Length : 4\n\nNumerator:\n 0.25\n-1.5\n 0.002\n 4\n",
            "restype,fir\r\nfs,48000.0\r\nntaps,4\r\ntaps,0.25,-1.5,0.002,4.0\r\n",
            '\ufeffLow-pass, 4 taps\r\n\r\ntap\r\n"0.25",\r\n-1.5,\r\n2E-3,\r\n+4,\r\n,\r\n',
            "0.25;-1.5;0.002;4", "0.25\t-1.5\t.002\t4\r", "0.25\n-1.5\n0.002\n4".encode("utf-16"),
        ]
        self.assertEqual(self.read("read_floats", files).splitlines(), ["0.25 -1.5 0.002 4.0 "] * len(files))

    def test_complex_forms(self) -> None:
        taps = np.array([1 - 2j, 3, 0.5j])
        files: list[str | bytes] = [saved(taps), str(taps), str(taps.tolist()), "1 - 2i\n3\n0.5i\n",
                                    "re,im\n1,-2\n3,0\n0,0.5\n", "taps,(1-2j),(3+0j),0.5j\n"]
        self.assertEqual(self.read("read_complex", files).splitlines(), ["1.0 -2.0 3.0 0.0 0.0 0.5 "] * len(files))

    def test_what_could_be_misread_is_refused(self) -> None:
        for contents, said in [
            ("", "0.txt:1: the file holds no numbers"),
            ("0,0.25\n1,0.5\n", "0.txt:2: the numbers must be one row, one column or a list in brackets"),
            ("0,25\n0,5\n", "no decimal commas"),
            ("0,25", "a comma could be part of one number"),
            ("0,25;0,5", "'0,25' is not a number"),
            ("1\n2\nthree\n", "0.txt:3: 'three' is not a number"),
            ("tap\nca. 0.25\n1\n", "0.txt:2: this line has both words and numbers"),
            ("tap\n\uff10.\uff15\n1\n", "0.txt:2: this line has both words and numbers"),
            ('1\n""\n2\n', "0.txt:3: a cell before this line is empty"),
            ("1\nnan\n", "0.txt:2: a number here is not finite"),
            ("1\n1e60\n", "too large for a float"),
            ("1\n2+3j\n", "0.txt:2: a number here is complex"),
            (str(np.arange(2000.0)), "'...' is not a number"),
            ("[1, 2, 3", "is not a number"),
            ("b = [1 2];\na = [1 0.5];\n", "0.txt:2:"),
            ("[1 2]\n3\n", "more numbers follow the list"),
            ("[1 2\n3 4]\n[5]", "0.txt:3:"),
            ("radix=10;\ncoefdata=1,\n2,\n3;", "0.txt:2: this line has both words and numbers"),
            ("restype,iir\nb,1,2,1\na,1,0.5,0.25\n", "0.txt:2: this line has both words and numbers"),
            (np.ones(4, np.float32).tobytes(), "is not a text file"),
        ]:
            with self.subTest(contents):
                self.assertIn(said, self.read("read_floats", [contents], status=1))

    def test_a_changed_file_is_read_again(self) -> None:
        self.write("p.str", 'import weir; float->float pipeline P { add FirFile("h.txt"); }')
        for taps in [1, 2], [3, 4, 5]:
            self.write("h.txt", str(taps))
            output = self.weir("run", "p.str", "-O0", stdin=np.float32([1, 0, 0]).tobytes()).stdout
            self.assertEqual(np.frombuffer(output, np.float32).tolist(), (taps + [0])[:3])


class ManyChannels(WeirTest):
    SOURCE = f"""import weir;
        float->float splitjoin Each {{
            split roundrobin;
            for (int c = 0; c < 200; c++) {{
                add pipeline {{
                    add Butterworth(2, low_pass(1000 + 50 * c, {FS}));
                    add Gain(c + 1);
                }}
            }}
            join roundrobin;
        }}
        float[200]->float[200] pipeline Same {{ add Unpack(200); add Each(); add Pack(200); }}
        float[200]->float[2] pipeline Fewer {{ add Unpack(200); add Each(); add Sum(100); add Pack(2); }}
        float->float[200] pipeline More {{
            add splitjoin {{
                split duplicate;
                for (int c = 0; c < 200; c++)
                    add WindowedFir(15, low_pass(1000 + 50 * c, {FS}), "hamming");
                join roundrobin;
            }}
            add Pack(200);
        }}"""

    def setUp(self) -> None:
        super().setUp()
        self.write("many.str", self.SOURCE)
        self.given = np.random.default_rng(1).uniform(-1, 1, (701, 200)).astype(np.float32)
        self.each = np.transpose([(c + 1) * signal.lfilter(*signal.butter(2, 1000 + 50 * c, fs=FS), self.given[:, c])
                                  for c in range(200)])

    def assert_channels(self, got: np.ndarray, wanted: np.ndarray) -> None:
        self.assertEqual(got.shape, wanted.shape)
        self.assertGreater(min(map(snr, got.T, wanted.T)), 100)

    def through_wav(self, top: str, given: np.ndarray) -> np.ndarray:
        wavfile.write(self.folder / "in.wav", FS, given)
        self.weir("run", "many.str", "--top", top, "-i", "in.wav", "-o", "out.wav")
        with warnings.catch_warnings(action="ignore"):  # of the chunks that it skips
            rate, got = wavfile.read(self.folder / "out.wav")
        self.assertEqual(rate, FS)
        return got

    def test_files(self) -> None:
        self.assert_channels(self.through_wav("Same", self.given), self.each)
        self.assert_channels(self.through_wav("Each", self.given), self.each)
        self.assert_channels(self.through_wav("Fewer", self.given), self.each.reshape(-1, 2, 100).sum(2))
        bank = np.transpose([fir(signal.firwin(15, 1000 + 50 * c, fs=FS), self.given[:, 0]) for c in range(200)])
        self.assert_channels(self.through_wav("More", self.given[:, 0].copy()), bank)
        raw = self.weir("run", "many.str", "--top", "Same", stdin=self.given.tobytes()).stdout
        self.assert_channels(np.frombuffer(raw, np.float32).reshape(-1, 200), self.each)

    def test_c_library(self) -> None:
        library = Library(self, "many", "--top", "Fewer")
        parts = [library.process(part, 2) for part in np.split(self.given, [1, 4, 300])]
        self.assert_channels(np.concatenate(parts), self.each.reshape(-1, 2, 100).sum(2))


if __name__ == "__main__":
    unittest.main()
