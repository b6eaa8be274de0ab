"""`weir explain --html`: what the page plots and states, against SciPy and real runs."""

import json
import os
import re
import wave
from html.parser import HTMLParser
from typing import Any

import numpy as np
from scipy import signal

from browser import look_at
from support import ROOT, WeirTest

Curve = tuple[np.ndarray, np.ndarray]

# Code for another architecture is not compiled or timed, which keeps these tests quick.
UNTIMED = ("--cpu", "avx2" if os.uname().machine == "aarch64" else "neon")

FILTERS = """
float->float filter Fir(int n, float[n] h, int step) {
    work pop step peek n push 1 {
        float sum = 0;
        for (int i = 0; i < n; i++) sum += h[i] * peek(n - 1 - i);
        push(sum);
        for (int i = 0; i < step; i++) pop();
    }
}
complex->complex filter Turned(int n, float[n] h, float turn) {
    complex[n] g;
    init { for (int i = 0; i < n; i++) { g[i].real = h[i] * cos(turn * i); g[i].imag = h[i] * sin(turn * i); } }
    work pop 1 peek n push 1 {
        complex sum = 0;
        for (int i = 0; i < n; i++) sum += g[i] * peek(n - 1 - i);
        push(sum);
        pop();
    }
}
float->float filter Biquad(float b0, float b1, float b2, float a1, float a2) {
    float s1, s2;
    work pop 1 push 1 {
        float x = pop();
        float y = b0 * x + s1;
        s1 = b1 * x - a1 * y + s2;
        s2 = b2 * x - a2 * y;
        push(y);
    }
}
float->float filter Stuff(int n) { work pop 1 push n { push(pop()); for (int i = 1; i < n; i++) push(0); } }
float->float filter Lag(int n) {
    prework push n { for (int i = 0; i < n; i++) push(0); }
    work pop 1 push 1 { push(pop()); }
}
float->float filter Rectify { work pop 1 push 1 { push(abs(pop())); } }
float->float filter Add { work pop 2 push 1 { push(pop() + pop()); } }
"""
TAPS = signal.firwin(41, 0.2, window=("kaiser", 5)).astype(np.float32)


def pipeline(body: str, kind: str = "float") -> str:
    taps = ", ".join(f"{tap:.9e}" for tap in TAPS)
    return f"{FILTERS}{kind}->{kind} pipeline Top {{ float[41] h = {{{taps}}}; {body} }}"


def biquad(section: np.ndarray) -> str:
    return "add Biquad({});".format(", ".join(f"{value:.9e}" for value in np.delete(section, 3)))


class Page(HTMLParser):
    """The elements and the words of a page."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.source = source
        self.elements: list[tuple[str, dict[str, str | None]]] = []
        self.text = ""
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        self.text += data

    def curves(self, kind: str) -> list[Curve]:
        """Each curve in the charts of a kind, read off their axes as a person would."""
        found = []
        for chart in re.findall(rf'<svg class="chart {kind}".*?</svg>', self.source, re.S):
            for path in re.findall(r'class="series c\d" d="([^"]*)"', chart):
                points = np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", path), float)
                found.append((read_axis(chart, "x", points[:, 0]), read_axis(chart, "y", points[:, 1])))
        return found


def read_axis(chart: str, axis: str, pixels: np.ndarray) -> np.ndarray:
    ticks = re.findall(rf'<text class="{axis}"[^>]*? {axis}="([\d.]+)"[^>]*>([^<]*)<', chart)
    places = [float(place) for place, _ in ticks]
    values = np.array([float(text.replace("−", "-").replace("k", "e3").replace("M", "e6")) for _, text in ticks])
    if np.allclose(np.diff(values), values[1] - values[0]):
        return np.polyval(np.polyfit(places, values, 1), pixels)
    return np.exp(np.polyval(np.polyfit(places, np.log(values), 1), pixels))


class ReportTest(WeirTest):
    figures: dict[str, Any]

    def page(self, source: str, *options: object, name: str = "p.str") -> Page:
        self.write(name, source)
        result = self.weir("explain", name, "--html", "p.html", "--stats", "p.json", *options)
        self.assertEqual(result.stdout + result.stderr, b"")
        self.figures = json.loads((self.folder / "p.json").read_text())
        return Page((self.folder / "p.html").read_text())


class Responses(ReportTest):
    def assert_gain(self, curve: Curve, expected: np.ndarray) -> None:
        decibels = 20 * np.log10(np.abs(expected) + 1e-30)
        shown = (decibels > decibels.max() - 60) & (curve[1] > curve[1].min() + 0.1)
        self.assertGreater(shown.sum(), 100)
        np.testing.assert_allclose(curve[1][shown], decibels[shown], atol=0.15)

    def test_a_lone_fir_whether_rewritten_or_not(self) -> None:
        for options in ([], ["-O0"], ["--no-linear"], ["--cost", "flops"]):
            with self.subTest(options):
                page = self.page(pipeline("add Fir(41, h, 1);"), "--rate", "48k", *UNTIMED, *options)
                [gain], [delay] = page.curves("magnitude"), page.curves("delay")
                np.testing.assert_allclose(gain[0][[0, -1]], [0, 24000], atol=1)
                self.assert_gain(gain, signal.freqz(TAPS, worN=gain[0], fs=48000)[1])
                np.testing.assert_allclose(delay[1], 20, atol=0.01)
                self.assertIn("20 input samples (417 µs)", page.text)

    def test_recursive_filters(self) -> None:
        for order in (2, 6):
            with self.subTest(order):
                sections = signal.cheby1(order, 1, 0.1, output="sos").astype(np.float32).astype(float)
                page = self.page(pipeline("".join(map(biquad, sections))), *UNTIMED)
                [gain], [delay] = page.curves("magnitude"), page.curves("delay")
                self.assert_gain(gain, signal.sosfreqz(sections, gain[0], fs=1)[1])
                expected = sum(signal.group_delay((s[:3], s[3:]), delay[0], fs=1)[1] for s in sections)
                np.testing.assert_allclose(delay[1], expected, atol=0.1)
                self.assertNotIn("unstable", page.text)
        self.assertIn("It is unstable", self.page(pipeline("add Biquad(1, 0, 0, -1.1, 0);"), *UNTIMED).text)

    def test_a_complex_filter_has_two_sides(self) -> None:
        [gain] = self.page(pipeline("add Turned(41, h, 1.0);", "complex"), *UNTIMED).curves("magnitude")
        np.testing.assert_allclose(gain[0][[0, -1]], [-0.5, 0.5], atol=1e-4)
        self.assert_gain(gain, signal.freqz(TAPS * np.exp(1j * np.arange(41)), worN=gain[0], fs=1)[1])

    def test_each_region_is_plotted_at_its_own_rate(self) -> None:
        source = pipeline("add Fir(41, h, 4); add Rectify(); add Stuff(3); add Fir(41, h, 1);")
        page = self.page(source, "--rate", "48k", *UNTIMED)
        down, up = page.curves("magnitude")
        self.assert_gain(down, signal.freqz(TAPS, worN=down[0], fs=48000)[1])
        self.assertAlmostEqual(up[0][-1], 18000, delta=1)
        self.assert_gain(up, signal.freqz(TAPS / 3, worN=up[0], fs=36000)[1])
        for words in ("48 kHz → 12 kHz", "aliased", "12 kHz → 36 kHz", "images"):
            self.assertIn(words, page.text)

    def test_the_sums_in_a_filter_that_is_not_linear_are_separate_signals(self) -> None:
        page = self.page("""
            float->float filter Level {
                work pop 1 peek 64 push 1 {
                    float a = 0, b = 0;
                    for (int i = 0; i < 64; i++) { a += peek(i) * cos(0.7 * i); b += peek(i) * sin(0.7 * i); }
                    push(sqrt(a * a + b * b));
                    pop();
                }
            }""", *UNTIMED)
        for curve, taps in zip(page.curves("magnitude"), (np.cos, np.sin), strict=True):
            exact = np.linspace(0, 0.5, len(curve[0]))  # by a null, a hundredth of a pixel matters
            np.testing.assert_allclose(curve[0], exact, atol=1e-5)
            self.assert_gain(curve, signal.freqz(taps(0.7 * np.arange(64)), worN=exact, fs=1)[1])

    def test_a_bank_has_a_curve_for_each_branch(self) -> None:
        sections = [signal.butter(2, edge, output="sos")[0] for edge in (0.1, 0.3)]
        for split, rate in (("duplicate", 1000), ("roundrobin", 500)):
            with self.subTest(split):
                bank = f"add splitjoin {{ split {split}; {''.join(map(biquad, sections))} join roundrobin; }};"
                curves = self.page(pipeline(bank), "--rate", 1000, *UNTIMED).curves("magnitude")
                for curve, section in zip(curves, sections, strict=True):
                    self.assert_gain(curve, signal.sosfreqz([section], curve[0], fs=rate)[1])


class Latency(ReportTest):
    def outputs_for(self, inputs: int) -> int:
        return len(self.weir("run", "p.str", stdin=np.ones(inputs, np.float32).tobytes()).stdout) // 4

    def test_against_real_runs(self) -> None:
        for body in (
            "add Fir(41, h, 4); add Rectify(); add Stuff(3); add Fir(41, h, 2);",
            "add Lag(7); add splitjoin { split roundrobin(2, 1); add Fir(41, h, 2); add Rectify(); join roundrobin; };",
            "add feedbackloop { join roundrobin; body pipeline { add Add(); add Fir(41, h, 1); }; loop Rectify();"
            " split duplicate; for (int i = 0; i < 50; i++) enqueue(0); };",
        ):
            with self.subTest(body):
                self.page(pipeline(body), *UNTIMED)
                latency = self.figures["latency"]
                self.assertEqual(self.outputs_for(latency["first_output"] - 1), 0)
                self.assertGreater(self.outputs_for(latency["first_output"]), 0)
                inputs = 100 * latency["steady_inputs"] + latency["look_ahead"]
                self.assertLess(self.outputs_for(inputs - 1), 100 * latency["steady_outputs"])
                self.assertGreaterEqual(self.outputs_for(inputs), 100 * latency["steady_outputs"])

    def test_a_dynamic_rate_has_no_figure(self) -> None:
        page = self.page("int->int filter Odd { work pop 1 push * { int x = pop(); if (x % 2 == 1) push(x); } }")
        self.assertIsNone(self.figures["latency"])
        self.assertIn("depends on the data", page.text)


class Timing(ReportTest):
    def test_shares_follow_the_data_and_not_the_estimates(self) -> None:
        source = """
            int->int filter Spin(int wanted) {
                work pop 1 push 1 {
                    int x = pop();
                    int y = x;
                    if ((x & 1) == wanted) for (int i = 0; i < 2000; i++) y = (y * y + i) % 1009;
                    push(2 * y + (x & 1));
                }
            }
            int->int pipeline Top {
                add Spin(0);
                add Spin(1);
            }"""
        for parity, line in ((0, 11), (1, 12)):
            with wave.open(str(self.folder / "in.wav"), "wb") as sound:
                sound.setparams((1, 2, 8000, 0, "NONE", ""))
                sound.writeframes(np.full(500, parity, np.int16).tobytes())
            page = self.page(source, "-O0", "-i", "in.wav", "--threads", 4)
            self.assertTrue(self.figures["measured"])
            shares = {share["line"]: share["share"] for share in self.figures["shares"]}
            self.assertGreater(shares[line], 0.8)
            self.assertAlmostEqual(sum(shares.values()), 1)
            self.assertIn("at 8 kHz", page.text)
            prediction = self.figures["prediction"]
            self.assertTrue(3 < prediction["speed_up"] <= 4, prediction)
            self.assertEqual([row["ranks"] for row in prediction["mpi"]], [2, 4, 8, 16, 32, 64])

    def test_programs_that_do_not_run_on(self) -> None:
        self.write("empty.f32", b"")
        through = "float->float filter F {{ int n; work pop 1 push {} }}".format
        for source, options, words in (
            (through("1 { push(pop() * 2); }"), ["-i", "empty.f32"], "gave no output"),
            (through("1 { n++; push(pop() + 10 / (5 - n)); }"), [], "It failed"),
            (through("* { if (pop() > 2) push(1); }"), [], "gave no output"),
            (through("1 { float x = pop(); while (x < 2) x = x * x / 2; push(x); }"), [], "had not ended"),
        ):
            with self.subTest(source):
                self.assertIn(words, self.page(source, *options).text)

    def test_it_prints_nothing_and_writes_no_file(self) -> None:
        page = self.page("""
            void->int filter Count { int n; work push 1 { println(n); push(n++); } }
            int->int filter Tell { work pop 1 push 1 { println(peek(0)); push(pop()); } }
            void->void pipeline Top { println("built"); add Count(); add Tell(); add FileWriter<int>("out.bin"); }""")
        self.assertTrue(self.figures["measured"])
        self.assertIsNone(self.figures["prediction"])
        self.assertIn("It keeps to one thread: its output comes from several filters", page.text)
        self.assertEqual(sorted(os.listdir(self.folder)), ["p.html", "p.json", "p.str"])

    def test_it_says_what_timing_needs(self) -> None:
        for live in ("", "live "):
            source = f"float->float filter Gain({live}float gain) {{ work pop 1 push 1 {{ push(gain * pop()); }} }}"
            self.assertIn("that needs --set gain=VALUE", self.page(source).text)
            self.assertFalse(self.figures["measured"])
            self.page(source, "--set", "gain=2")
            self.assertTrue(self.figures["measured"])
        self.assertIn("cannot run code for --cpu", self.page(source, "--set", "gain=2", *UNTIMED).text)


class Files(ReportTest):
    def test_names_stay_text(self) -> None:
        name, data = "<b>R&D \"it's\" %s @x@ \\N.str", "<i>a&amp;b.f32"
        page = self.page(f"""
            float->float filter graph {{ work pop 1 peek 2 push 1 {{ push(peek(1) - peek(0)); pop(); }} }}
            void->float pipeline script {{ add FileReader<float>("{data}"); add graph(); }}""", name=name)
        self.assertIn(f"in {name}", page.text)
        self.assertIn(f"'{data}' to be a file", page.text)
        self.assertNotIn("<b>R", page.source)
        self.assertNotIn("<i>a", page.source)
        page = self.page(pipeline("add Add();"), *UNTIMED, name=os.fsdecode(b"caf\xe9.str"))
        self.assertIn("caf\ufffd.str", page.text)

    def test_large_graphs_stay_small(self) -> None:
        wide = "add splitjoin { split roundrobin; for (int i = 0; i < 200; i++) add pipeline {" \
            " add Biquad(1, 0, 0, -(i + 1) / 250.0, 0); add Rectify(); }; join roundrobin; };"
        page = self.page(pipeline(wide), "-O0", *UNTIMED)
        self.assertEqual(page.source.count('class="node '), 12)
        self.assertIn("200 × Biquad", page.text)
        self.assertEqual(len(page.curves("magnitude")), 8)
        page = self.page(pipeline("for (int i = 0; i < 2000; i++) add Rectify();"), "-O0", *UNTIMED)
        self.assertIn("1882 more nodes, past the limit of 120 boxes", page.text)

    def test_refusals(self) -> None:
        sources = {"p.str": pipeline("add Add();"), "in.f32": "12345678", "old.html": "old",
                   "r.str": 'void->float pipeline Top { add FileReader<float>("in.f32"); }', "odd.f32": "12345"}
        for name, text in sources.items():
            self.write(name, text)
        for arguments, status, words in (
            ("p.str --html p.str", 1, "is also the input"),
            ("p.str --html in.f32 -i ./in.f32", 1, "is also the input"),
            ("p.str --html old.html --stats in.f32 -i in.f32", 1, "is also the input"),
            ("r.str --html in.f32", 1, "is also the input"),
            ("p.str --html old.html --stats ./old.html", 2, "the same file"),
            ("p.str --html new.html --stats ./new.html", 2, "the same file"),
            ("p.str --html old.html -i absent.f32", 1, "absent.f32"),
            ("p.str --html old.html -i odd.f32", 1, "truncated"),
            ("r.str --html old.html -i in.f32", 2, "takes no input"),
            ("p.str --html absent/p.html", 1, "cannot write"),
            ("p.str --html old.html --dot", 2, "choose one"),
            ("p.str --rate 48k", 2, "only with --html"),
        ):
            with self.subTest(arguments):
                self.assertIn(words, self.weir("explain", *arguments.split(), status=status).stderr.decode())
        result = self.weir("explain", "p.str", "--html", "old.html", *UNTIMED, env={"PATH": "/absent"}, status=1)
        self.assertIn(b"Graphviz", result.stderr)
        self.assertEqual({path.name: path.read_text() for path in self.folder.iterdir()}, sources)


class Browser(ReportTest):
    SURVEY = """return {
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        sections: all("body > section").map(section => section.id),
        curves: all(".magnitude .series").map(curve => curve.getBoundingClientRect().width),
        graphs: all(".drawing svg").map(graph => graph.getBoundingClientRect().height),
        fills: [...new Set(all("#run .node path").map(box => style(box).fill))],
        colours: [style(page.body).backgroundColor, style(all(".node text")[0]).fill]};"""

    def test_the_radio_in_light_and_dark(self) -> None:
        self.weir("explain", ROOT / "examples" / "fm_radio.str", "--html", "p.html", "--rate", "2.4M")
        page = Page((self.folder / "p.html").read_text())
        for tag, attributes in page.elements:
            self.assertNotIn(tag, ("script", "link", "img", "image"))
            self.assertTrue((attributes.get("href") or "#").startswith("#") and "src" not in attributes)
        for dark in (False, True):
            seen = look_at(self, "p.html", self.SURVEY, *["--force-dark-mode"] * dark)
            self.assertEqual(seen["overflow"], 0)
            self.assertEqual(seen["sections"], ["graphs", "time", "responses", "latency", "threads", "notes"])
            self.assertEqual([width > 500 for width in seen["curves"]], [True] * 4)
            self.assertEqual([height > 300 for height in seen["graphs"]], [True] * 2)
            self.assertGreater(len(seen["fills"]), 2)
            paper, ink = (int(re.findall(r"\d+", colour)[1]) for colour in seen["colours"])
            self.assertGreater(ink - paper if dark else paper - ink, 150)
