"""`weir explore`: each point is checked by running its machine file. Searches have a number of trials, and no clock."""

import json
import os
import signal
import subprocess
import time
from itertools import permutations
from pathlib import Path

from browser import look_at
from support import ROOT, TIMEOUT_SECONDS, WEIR
from tta_support import MachineTest

HASH = """
#include <stdio.h>
int main(int argc, char **argv) {
    unsigned hash = argv[argc - 1][0];
    for (int i = 0; i < 300; i++)
        hash = ((hash << 5 | hash >> 27) ^ i) + (hash >> 3 & 0xff);
    for (; hash; hash >>= 4)
        putchar('a' + (hash & 15));
    return 3;
}
"""
FIGURES = ["cycles", "mhz", "luts", "brams"]


def seconds(point):
    return point["cycles"] / point["mhz"]


def figures_of(point):
    return {key: point[key] for key in FIGURES}


class ExploreTest(MachineTest):
    def setUp(self):
        super().setUp()
        self.write("hash.c", HASH)

    def front(self):
        """It must have its files, and the folder no others of weir's."""
        points = json.loads((self.folder / "out" / "pareto.json").read_text())
        self.assertEqual({path.name for path in (self.folder / "out").glob("bus*")},
                         {point["machine"] for point in points})
        return points

    def explore(self, trials, *arguments):
        result = self.weir("explore", "-o", "out", "--threads", 2, "--trials", trials, "--verbose", *arguments)
        self.said = result.stderr.decode()
        self.assertNotRegex(self.said, "crashed|went wrong")
        return self.front()

    def machine(self, point):
        return json.loads((self.folder / "out" / point["machine"]).read_text())

    def run_hash(self, target):
        result, figures = self.figures("run", "hash.c", "--target", target, status=3)
        return result.stdout, figures_of(figures)


class Front(ExploreTest):
    CLICK_EACH_POINT = """
        const shown = () => all("article").filter(card => style(card).display != "none").map(card => ({
            name: card.querySelector("h3").textContent, buses: card.querySelectorAll(".machine .bus").length,
            is_drawn: card.querySelector(".machine").getBoundingClientRect().width > 300}));
        return {first: shown(), clipped: all("html, .card").filter(box => box.scrollWidth > box.clientWidth).length,
                title: page.title, points: all(".front .point").map(point => {
                    const place = point.getBoundingClientRect();
                    point.dispatchEvent(new MouseEvent("click", {bubbles: true}));
                    return {x: place.x + place.width / 2, y: place.y + place.height / 2, shown: shown()};
                })};"""

    def test_points_are_real_and_none_is_beaten(self):
        points = self.explore(30, "hash.c")
        self.assertRegex(self.said, r"(?s)1 tried, 1 on the front.*Finished 30 trials")
        self.assertGreaterEqual(len(points), 5)
        for point, rival in permutations(points, 2):
            self.assertTrue(seconds(point) < seconds(rival) or point["luts"] < rival["luts"]
                            or point["brams"] < rival["brams"], (point, rival))
        output, start = self.run_hash("tta")
        for point in points:
            self.assertEqual(self.run_hash(f"out/{point['machine']}"), (output, figures_of(point)))
        self.assertEqual(points, sorted(points, key=seconds))
        self.assertGreater(seconds(start) / seconds(points[0]), 1.5)
        self.assertTrue(self.machine(points[0])["operations"], "the fastest has mined operations")
        self.assertLess(min(point["luts"] for point in points), start["luts"] / 4)

    def test_arithmetic_in_software_suits_each_machine(self):
        self.write("hash.c", HASH.replace("return 3;", "volatile long long a = 3 << 15; return a * a >> 32 | 1;"))
        points = self.explore(4, "hash.c")
        self.assertIn(0, [point["multipliers"] for point in points])
        for point in points:
            self.assertEqual(self.run_hash(f"out/{point['machine']}")[1], figures_of(point))

    def test_each_point_of_the_plot_shows_its_machine(self):
        points = self.explore(8, self.write("<b>&.c", HASH).name)
        seen = look_at(self, "out/index.html", self.CLICK_EACH_POINT)
        self.assertEqual((seen["title"], seen["clipped"]), ("<b>&.c: weir explore", 0))
        cards = [[{"name": point["machine"], "buses": point["buses"], "is_drawn": True}] for point in points]
        self.assertEqual([mark["shown"] for mark in seen["points"]], cards)
        self.assertEqual(seen["first"], cards[points.index(min(points, key=lambda p: seconds(p) * p["luts"]))])
        for (point, mark), (other, other_mark) in permutations(zip(points, seen["points"]), 2):
            self.assertFalse(point["luts"] > 1.01 * other["luts"] and mark["x"] <= other_mark["x"])
            self.assertFalse(seconds(point) > 1.01 * seconds(other) and mark["y"] >= other_mark["y"])

    def test_a_search_repeats_and_removes_only_its_own_files(self):
        first = self.explore(10, "hash.c")
        kept = self.write("out/mine.json", (self.folder / "out" / first[0]["machine"]).read_text())
        self.assertNotEqual(self.explore(2, "hash.c"), first)
        self.assertEqual(self.explore(10, "hash.c"), first)
        self.assertTrue(kept.exists())


class Limits(ExploreTest):
    def test_limits_that_can_be_met(self):
        _, start = self.run_hash("tta")
        luts, cycles = start["luts"] // 2, 2 * start["cycles"]
        for point in self.explore(12, "hash.c", "--max-luts", luts, "--max-cycles", cycles):
            self.assertTrue(point["meets_limits"] and point["luts"] <= luts and point["cycles"] <= cycles, point)

    def test_limits_that_cannot_give_the_nearest(self):
        for option, key, noun in (("--max-luts", "luts", "LUTs"), ("--max-cycles", "cycles", "cycles")):
            [point] = self.explore(6, "hash.c", option, 10)
            tried = [int(line.split(f" {noun},")[0].split()[-1]) for line in self.said.splitlines()
                     if " connections, " in line]
            self.assertEqual((point[key], point["meets_limits"]), (min(tried), False))
            sentence = f"The nearest has {point[key]:,} {noun} against a limit of 10."
            self.assertIn(sentence, self.said)
            self.assertIn(sentence, (self.folder / "out" / "index.html").read_text())


class Programs(ExploreTest):
    def test_a_set_of_a_stream_and_c(self):
        self.write("sums.str", "int->int filter Sums { int y; work pop 1 push 1 { y = y * 3 + pop(); push(y); } }")
        self.write("in.txt", "1\n2\n3\n4\n")
        point = min(self.explore(4, "sums.str", "-i", "in.txt", "--and", "hash.c"), key=lambda point: point["luts"])
        target = f"out/{point['machine']}"
        _, stream = self.figures("run", "sums.str", "-i", "in.txt", "-o", "out.txt", "-n", 4000, "--target", target)
        self.assertEqual((self.folder / "out.txt").read_text().split(), ["1", "5", "18", "58"])
        cycles = [stream["cycles"], self.run_hash(target)[1]["cycles"]]
        self.assertEqual([(each["program"], each["cycles"]) for each in point["programs"]],
                         list(zip(["sums.str", "hash.c"], cycles)))
        self.assertEqual(point["cycles"], sum(cycles))

    def test_input_is_read_and_files_are_written_once(self):
        self.write("log.c", """
            #include <fcntl.h>
            #include <unistd.h>
            int main(int argc, char **argv) {
                char text[8];
                return write(open(argv[1], O_WRONLY | O_APPEND), text, read(0, text, sizeof text)) != 3;
            }""")
        log = self.write("log.txt", "")
        result = self.weir("explore", "log.c", "-o", "out", "--trials", 3, "--", "log.txt", stdin=b"abc")
        self.assertEqual((log.read_text(), result.stdout), ("abc", b""))
        self.assertIn(b"Finished 3 trials, in", result.stderr)

    def test_units_by_hand_are_kept(self):
        example = ROOT / "examples" / "own_units"
        point = min(self.explore(3, example / "frames.c", "--target", example / "radio.json"), key=seconds)
        self.assertIn("crc_step", [operation["name"] for operation in self.machine(point)["operations"]])
        self.weir("build", example / "frames.c", "--target", f"out/{point['machine']}", "--emit", "verilog", "-o", "v")
        self.assertTrue(any("module crc_step" in path.read_text() for path in (self.folder / "v").rglob("*.v")))


class Pruning(ExploreTest):
    def test_a_fully_connected_machine(self):
        points = self.explore(10, "hash.c", "--target", "wide", "--prune-only")
        output, start = self.run_hash("wide")
        point = min(points, key=lambda point: point["connections"] * point["register_ports"])
        self.assertIn(f"from 448 to {point['connections']}\n", self.said)
        self.assertLessEqual(point["connections"], 0.2 * 448)
        self.assertLessEqual(point["register_ports"], 12 / 2)
        self.assertLessEqual(max(point["cycles"] for point in points), 1.05 * start["cycles"])
        self.assertEqual(self.run_hash(f"out/{point['machine']}"), (output, figures_of(point)))
        self.write("other.c", "volatile int a = 91, b = 7; int main(void) { return a / b + (a * b >> 4); }")
        self.weir("run", "other.c", "--target", f"out/{point['machine']}", status=52)


class Endings(ExploreTest):
    def wait_for(self, search, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertTrue(search.poll() is None and time.monotonic() < deadline)
            time.sleep(0.005)

    def test_workers_and_an_interrupt(self):
        search = self.enterContext(subprocess.Popen(
            [WEIR, "explore", "hash.c", "-o", "out", "--budget", "3600", "--threads", "3"], cwd=self.folder,
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True))
        self.addCleanup(search.kill)
        workers = Path(f"/proc/{search.pid}/task/{search.pid}/children")
        self.wait_for(search, lambda: len(workers.read_text().split()) == 3)
        self.assert_fails("explore hash.c -o out", "another 'weir explore' is writing to 'out'")
        os.killpg(search.pid, signal.SIGINT)
        self.assertIn(b"Interrupted after", search.communicate(timeout=TIMEOUT_SECONDS)[1])
        self.assertEqual(search.returncode, -signal.SIGINT)
        self.assertRaises(ProcessLookupError, os.killpg, search.pid, 0)
        point = self.front()[0]
        self.assertEqual(self.run_hash(f"out/{point['machine']}")[1], figures_of(point))
        self.assertIn("Interrupted after", (self.folder / "out" / "index.html").read_text())

    def test_a_spent_budget_still_gives_the_start(self):
        self.assertIn(b"Finished 1 trial,", self.weir("explore", "hash.c", "-o", "out", "--budget", 0.001).stderr)
        self.assertEqual([figures_of(point) for point in self.front()], [self.run_hash("tta")[1]])

    def test_bad_input_leaves_nothing(self):
        self.write("wrong.c", "int main(void) { return x; }")
        self.write("faults.c", "int main(void) { return *(volatile int *)0x7fffff00; }")
        self.write("place.c", "#include <stdio.h>\nint main(void) { putchar((long)main); }")
        page = self.write("site/index.html", "mine")
        for arguments, text, status in (
                ("hash.c", "needs -o DIR", 2),
                ("hash.c -o out --budget 0", "--budget takes a positive number", 2),
                ("hash.c -o out --max-luts many", "--max-luts takes a positive whole number", 2),
                ("hash.c -o out --prune-only", "--prune-only needs --target", 2),
                ("hash.c -o out --and", "no program given", 2),
                ("hash.c -o out --frozen --and hash.c", "cannot go with --and", 2),
                ("hash.c -o hash.c", "cannot write in the folder 'hash.c'", 1),
                ("hash.c -o site", "is not from 'weir explore'", 1),
                ("wrong.c -o out", "wrong.c:1:25: error", 1),
                ("place.c -o out", "does not do what it does as written", 1),
                ("faults.c -o out", "outside the memory", 1)):
            with self.subTest(arguments):
                self.assert_fails(f"explore {arguments}", text, status=status)
                self.assertFalse((self.folder / "out").exists())
        self.assertEqual(page.read_text(), "mine")
