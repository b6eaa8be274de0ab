"""`weir explain` for a mesh, against real runs. Nothing here depends on one partition."""

import json
import re
from typing import Any

import numpy as np

from support import WeirTest
from test_report import Page

FILTERS = """float->float filter Churn(int n) {
    float s;
    work pop 1 push 1 { s += pop(); for (int i = 0; i < n; i++) s = s * s * 0.001 + 0.5; push(s); }
}
float->float filter Square(int n) {
    work pop 1 push 1 { float s = pop(); for (int i = 0; i < n; i++) s = s * s + 0.1; push(s); }
}
float->float filter Add { work pop 2 push 1 { push(pop() + pop()); } }
float->void filter Tell(int n) {
    work pop 1 { float s = pop(); for (int i = 0; i < n; i++) s = s * s + 0.1; println(s); println(-s); }
}
float->float feedbackloop Echo {
    join roundrobin; body pipeline { add Add(); add Square(100); }; loop Identity<float>(); split duplicate; enqueue 0;
}
float->float filter Choosy { work pop 1 push * { float x = pop(); if (x > 0) push(x); } }
"""
CHAIN = "for (int i = 0; i < 9; i++) add Churn(20);"


class MeshReportTest(WeirTest):
    figures: dict[str, Any]

    def program(self, body: str, output: str = "float", name: str = "p.str") -> None:
        self.write(name, f"{FILTERS}float->{output} pipeline Top {{ {body} }}")

    def explain(self, mesh: str, *options: object, name: str = "p.str", **how: Any) -> str:
        """The words of the text, which may be wrapped anywhere."""
        result = self.weir("explain", name, "--target", mesh, "--stats", "p.json", *options, **how)
        self.figures = json.loads((self.folder / "p.json").read_text())
        self.lines = result.stdout.decode().splitlines()
        return " ".join(result.stdout.decode().split())

    def page(self, mesh: str, *options: object, name: str = "p.str") -> Page:
        self.assertEqual(self.explain(mesh, "--html", "p.html", *options, name=name), "")
        return Page((self.folder / "p.html").read_text())


class SteadyState(MeshReportTest):
    def test_the_figures_leave_out_the_start_up(self) -> None:
        self.program(CHAIN)
        text = self.explain("mesh3x3")
        mesh, whole = self.figures["mesh"], self.figures
        self.assertTrue(mesh["steady"])
        self.assertGreaterEqual(mesh["rounds"], 8)
        self.assertLess(mesh["cycles_per_output"], 0.9 * whole["cycles"] / whole["outputs"])
        more = 20 * mesh["round_steady_states"]
        self.write("in.f32", np.ones(3 * (whole["outputs"] + more), np.float32).tobytes())
        self.weir("run", "p.str", "--target", "mesh3x3", "-i", "in.f32", "-n", whole["outputs"] + more,
                  "--stats", "run.json")
        run = json.loads((self.folder / "run.json").read_text())
        cycles = run["cycles"] - whole["cycles"]
        np.testing.assert_allclose(
            [mesh["cycles_per_output"], mesh["flops_per_cycle"]],
            [cycles / more, (run["float_operations"] - whole["float_operations"]) / cycles], rtol=0.01)
        self.assertIn(f"{mesh['cycles_per_output']:.1f} cycles an output {mesh['flops_per_cycle']:.2f} FLOPs", text)
        self.assertNotIn("batches", text)

    def test_a_short_run_says_so(self) -> None:
        self.program("add Churn(20); add Square(20);")
        self.assertIn("NOTE: -n is too small for a steady state", self.explain("mesh2x1", "-n", 3))
        self.assertEqual((self.figures["outputs"], self.figures["mesh"]["steady"]), (3, False))
        self.assertIn("NOTE: The input is too short", self.explain("mesh2x1", "-i", "-", stdin=bytes(40)))
        enough = 4 * (30 * self.figures["mesh"]["round_steady_states"] + 1)
        self.assertNotIn("NOTE", self.explain("mesh2x1", "-i", "-", stdin=bytes(enough)))
        mesh = self.figures["mesh"]
        self.assertAlmostEqual(mesh["cycles_per_output"] * mesh["round_steady_states"], mesh["round_cycles"], 3)


class Bottlenecks(MeshReportTest):
    def test_a_filter_that_stays_whole(self) -> None:
        for body, output, words in (
            ("add Square(5); add Churn(100);", "float", r"Churn'.*not divided because it keeps state"),
            ("add Echo();", "float", r"the feedback loop around .*not divided"),
            ("add Tell(100);", "void", r"'Tell'.*not divided because it prints"),
        ):
            with self.subTest(body):
                self.program(body, output)
                text, mesh = self.explain("mesh2x2"), self.figures["mesh"]
                busiest = max(mesh["tiles"], key=lambda tile: tile["executing"])
                self.assertRegex(text, rf"Tile \({busiest['x']}, {busiest['y']}\) is the bottleneck.*{words}")
                self.assertEqual(mesh["bottleneck"]["kind"], "filter")
                outputs = mesh["round_steady_states"] * (2 if output == "void" else 1)
                self.assertAlmostEqual(mesh["cycles_per_output"] * outputs, mesh["round_cycles"], 3)

    def test_shares_are_called_guesses_if_the_input_is_unlike_noise(self) -> None:
        self.program("add float->float filter { work pop 1 push 1 { float s = pop(); "
                     "if (s != 0) for (int i = 0; i < 100; i++) s = s * s + 0.1; push(s); } }; add Churn(10);")
        self.assertNotIn("guesses", self.explain("mesh1x1"))
        self.assertIn("shares are only guesses", self.explain("mesh1x1", "-i", "-", stdin=bytes(10**6)))

    def test_a_port(self) -> None:
        self.program("add float->float filter { work pop 16 push 1 { push(abs(pop())); "
                     "for (int i = 1; i < 16; i++) pop(); } };")
        self.assertIn("The bottleneck is the input port", self.explain("mesh4x4"))
        self.assertLess(self.figures["mesh"]["cycles_per_output"], 16 / 0.75)


class Pages(MeshReportTest):
    def test_the_drawings_agree_with_the_figures(self) -> None:
        name = "<b>R&D \"it's\" %s.str"
        self.program("add Square(150); add Churn(10);", name=name)
        page, mesh = self.page("mesh3x2", name=name), self.figures["mesh"]
        self.assertIn(name, page.text)
        self.assertNotIn("<b>R", page.source)
        for tag, attributes in page.elements:
            self.assertNotIn(tag, ("script", "link", "img", "image"))
            self.assertFalse({"href", "src"} & set(attributes))
        self.assertIn(mesh["bottleneck"]["sentence"], page.text)
        self.assertRegex(page.source, r'(?s)<g id="written".*>Square<.*<g id="tiles".*Square, divided<')
        self.assertEqual(page.source.count('<g class="core '), 6)
        self.assertIn(f"the input port: {mesh['round_steady_states']:,} word", page.text)
        rows = re.findall(r'</i>\((\d), (\d)\)<td.*?<path class=executing d="M0 6([^"]*)z"', page.source)
        drawn = {}
        for x, y, outline in rows:
            corners = np.array(re.findall(r"H(\d+)V(\d+)", outline), int)
            drawn[int(x), int(y)] = np.diff(corners[:, 0]) @ (6 - corners[:-1, 1]) / (600 * 6)
        parts = [part for tile in mesh["tiles"] for part in tile["filters"]]
        self.assertAlmostEqual(sum(part["amount"] for part in parts if part["name"] == "Square"), 1)
        self.assertEqual(len(drawn), len(mesh["tiles"]))
        for tile in mesh["tiles"]:
            self.assertAlmostEqual(drawn[tile["x"], tile["y"]], tile["executing"], delta=0.02)
            self.assertAlmostEqual(tile["executing"] + tile["blocked"] + tile["stalled"], 1)

    def test_many_tiles_and_filters_stay_readable(self) -> None:
        self.program("for (int i = 0; i < 150; i++) { add Churn(3); add Square(3); }")
        self.assertIn("150 × Churn", self.explain("mesh8x8", "-O0"))
        self.assertLess(len(self.lines), 110)
        page = self.page("mesh8x8", "-O0", "-n", 1)
        self.assertIn("-n is too small", page.text)
        self.assertLessEqual(page.source.split('<g id="tiles"')[1].count('class="node '), 18)
        self.assertLess(len(page.source), 1_000_000)

    def test_a_program_on_one_tile_says_why(self) -> None:
        self.program("add Choosy();")
        notice = "On mesh2x2 it all runs on one tile, since filter 'Choosy' at line 16 has a dynamic rate."
        self.assertTrue(self.explain("mesh2x2", "-n", 20).startswith(notice))
        page = self.page("mesh2x2", "-n", 20)
        self.assertLess(page.text.index(notice), page.text.index("The machine"))

    def test_other_forms_and_refusals(self) -> None:
        self.program("add Square(50);")
        command = ("explain", "p.str", "--target", "mesh2x1")
        graph = self.execute("dot", "-Tsvg", stdin=self.weir(*command, "--dot").stdout).stdout.decode()
        self.assertRegex(graph, r"(?s)on tiles.*tile \(\d, 0\)")
        self.assertIn(b"--dump-c", self.weir(*command, "--dump", status=2).stderr)
        self.assertIn(b"is also the input", self.weir(*command, "--html", "p.str", status=1).stderr)
        self.write("odd.f32", "12345")
        self.assertIn(b"truncated", self.weir(*command, "--html", "p.html", "-i", "odd.f32", status=1).stderr)
        self.assertFalse((self.folder / "p.html").exists())
