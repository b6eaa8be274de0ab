"""Stream programs on meshes, against the program as written on the host."""

import json
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np

from support import WEIR
from tta_support import MachineTest, compile_c_library, shipped

FILTERS = """int->int filter Hash(int n) {
    work pop 1 push 1 { int h = pop(); for (int i = 0; i < n; i++) h = (h ^ (h >> 3)) * 31 + i; push(h); }
}
int->int filter Running(int n) {
    int s;
    work pop 1 push 1 { s += pop(); for (int i = 0; i < n; i++) s = (s ^ (s >> 5)) * 7; push(s); }
}
int->int filter Window(int n) {
    work pop 2 peek n push 1 { int s = 0; for (int i = 0; i < n; i++) s ^= peek(i) * i; push(s); pop(); pop(); }
}
int->int filter Late {
    prework pop 1 push 3 { push(pop()); push(7); push(8); }
    work pop 1 push 1 { push(pop() + 1); }
}
int->int filter Divide { work pop 1 push 1 { push(1000000 / pop()); } }
int->int filter Collatz {
    work pop 1 push 1 { int n = 0; for (int x = pop(); x != 1; n++) x = x % 2 == 0 ? x / 2 : 3 * x + 1; push(n); }
}
int->int filter Dwindle { int n = 1002; work pop 1 push 1 { n--; push(pop() / n); } }
int->int filter Mix { work pop 2 push 1 { push(pop() * 3 + pop()); } }
int->int feedbackloop Echo {
    join roundrobin; body pipeline { add Mix(); add Hash(9); }; loop Hash(9); split duplicate;
    for (int i = 0; i < 5; i++) enqueue i;
}
int->int filter Odd { work pop 1 push * { int x = pop(); if (x % 2 != 0) push(x); } }
int->int filter Gain {
    int gain = 1;
    handler set(int x) { gain = x; }
    work pop 1 push 1 { push(pop() * gain); }
}
int->int filter Watch(portal<Gain> p) { work pop 1 push 1 { if (peek(0) % 7 == 0) p.set(peek(0)) [0:0]; push(pop()); } }
int->int filter Store(int n) {
    int[n] past;
    int at;
    work pop 1 push 1 { at = (at + 1) % n; int x = pop(); push(past[(at + (x & 255)) % n]); past[at] = x; }
}
int->int filter Scratch {
    int[8] room;
    work pop 8 push 8 {
        for (int i = 0; i < 8; i++) room[i] = pop();
        for (int i = 0; i < 8; i++) { int x = room[7 - i]; for (int j = 0; j < 9; j++) x ^= x * room[i]; push(x); }
    }
}
int->int filter Stale {
    int[8] room;
    work pop 8 push 8 {
        for (int i = 0; i < 7; i++) room[i] = pop();
        for (int i = 0; i < 8; i++) push(room[7 - i] * room[i]);
        room[7] = pop();
    }
}
int->void filter Tell { work pop 1 { print("got "); println(pop()); } }
"""
ITEMS = 1001
setUpModule = compile_c_library


class MeshTest(MachineTest):
    def setUp(self):
        super().setUp()
        self.items = np.random.default_rng(1).integers(1, 1000, ITEMS, np.int32)

    def program(self, body, output="int"):
        self.write("p.str", f"{FILTERS}int->{output} pipeline Top {{ {body} }}")

    def assert_same(self, *options, target="mesh2x2", status=0):
        """Returns the tiles that were used."""
        self.write("in.i32", self.items.tobytes())
        written = self.weir("run", "p.str", "-i", "in.i32", "-O0", *options, status=status)
        got, figures = self.figures("run", "p.str", "-i", "in.i32", "--target", target, *options, status=status)
        self.assertTrue(written.stdout or len(self.items) == 0)
        self.assertEqual((got.stdout, got.stderr), (written.stdout, written.stderr))
        return figures["tiles"]


class Outputs(MeshTest):
    def test_peeking_prework_and_branches_to_the_end_of_the_input(self):
        self.program("add Late(); add splitjoin { split duplicate; add Window(9); add pipeline { add Running(9); "
                     "add Mix(); }; join roundrobin; }; add Hash(30);")
        self.assertEqual(self.assert_same(), 4)
        self.items = self.items[:0]
        self.assert_same()

    def test_a_feedback_loop(self):
        self.program("add Hash(20); add Echo(); add Running(20);")
        self.assertGreater(self.assert_same(target="mesh3x1"), 1)

    def test_prints_up_to_a_limit(self):
        self.program("add Hash(40); add Tell();", "void")
        self.assertEqual(self.assert_same("-n", 777), 4)

    def test_a_failure_comes_after_the_same_outputs(self):
        self.program("add Divide(); add Hash(40);")
        self.assertEqual(self.assert_same(), 4)
        self.items[600] = 0
        self.assert_same(status=1)
        self.assert_same("-n", 600)

    def test_padding_keeps_no_loop_going_and_its_errors_are_dropped(self):
        self.program("add Collatz(); add Dwindle(); add Hash(40);")
        self.assertEqual(self.assert_same(), 4)
        self.weir("run", "p.str", "-i", "in.i32", "--target", "mesh2x2", "--max-cycles", 10**7)

    def test_an_interrupt_lets_out_what_has_been_read(self):
        self.program("add Running(9); add Hash(20);")
        data = np.resize(self.items, 15000).tobytes()
        wanted = self.weir("run", "p.str", "-O0", stdin=data).stdout
        with subprocess.Popen([WEIR, "run", "p.str", "--target", "mesh2x1", "--memory", "16K"], cwd=self.folder,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
            process.stdin.write(data)
            got = process.stdout.read(4)
            while Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[0] == "R":
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            got += process.stdout.readall()
        self.assertEqual((got, process.returncode), (wanted, -signal.SIGINT))

    def test_each_channel_gets_a_mesh(self):
        self.program("add Running(5); add Hash(20);")
        self.items = self.items[:1000]
        self.assertGreater(self.assert_same("--in-channels", 2), 1)

    def test_dynamic_rates_and_portals_keep_to_one_tile(self):
        for body in ("add Odd(); add Hash(3);", "portal<Gain> p; add Watch(p); add Gain() to p;"):
            self.program(body)
            self.assertEqual(self.assert_same(), 1)

    def test_fields_that_are_only_scratch_space_do_not_tie_a_filter_to_a_tile(self):
        self.program("add Scratch();")
        self.assertEqual(self.assert_same(), 4)
        self.program("add Stale();")
        self.assertEqual(self.assert_same(), 1)

    def test_tiles_with_different_cores(self):
        mesh = {"width": 3, "height": 1, "tiles": [{"x": 0, "y": 0, "core": "wide"},
                                                   {"x": 2, "y": 0, "core": shipped("tile") | {"delay_slots": 3}}]}
        self.program("add Hash(60);")
        self.assertEqual(self.assert_same(target=self.write_machine({"version": 1, "mesh": mesh})), 3)

    def test_a_layout_is_repeatable(self):
        self.program("add Running(9); add Window(20); add Running(9); add Hash(30);")
        for name in "ab":
            self.weir("build", "p.str", "--target", "mesh3x3", "--emit", "asm", "-o", name,
                      env={"WEIR_CACHE": f"cache_{name}"})
        self.assertEqual((self.folder / "a").read_text(), (self.folder / "b").read_text())


class Sums(MeshTest):
    def test_sums_that_take_turns_lose_no_term(self):
        self.write("p.str", """float->float filter Top {
            work pop 1 peek 203 push 2 {
                float a = 1, b = 0;
                for (int i = 2; i < 203; i += 3) { a += abs(peek(i)); b -= peek(i) * peek(i - 1); }
                push(a); push(b); pop();
            }
        }""")
        self.write("in.f32", (self.items % 16).astype(np.float32).tobytes())  # so that no sum is rounded
        got = self.weir("run", "p.str", "-i", "in.f32", "--target", "mesh2x1").stdout
        self.assertEqual(got, self.weir("run", "p.str", "-i", "in.f32", "-O0").stdout)
        self.assertEqual(len(got), 8 * (ITEMS - 202))


class Refusals(MeshTest):
    def test_a_misfit_names_the_filter_its_memory_and_a_machine_that_does(self):
        for before in ("", "add Odd();"):
            self.program(f"add Hash(3); {before} add Store(20000);")
            said = self.assert_fails("run p.str --target mesh2x2", "p.str:", "does not fit mesh2x2", "Store").stderr
            self.assertGreaterEqual(int(re.search(rb"needs (\d+)", said)[1]), 80000)
            advice = re.search(r"--target (\S+) (--memory \w+) would do", said.decode())
            self.write("in.i32", self.items.tobytes())
            got = self.weir("run", "p.str", "-i", "in.i32", "--target", advice[1], *advice[2].split())
            self.assertEqual(got.stdout, self.weir("run", "p.str", "-i", "in.i32", "-O0").stdout)

    def test_a_tile_that_reaches_only_one_network(self):
        core = shipped("tiny")
        core["units"].append({"name": "half", "operations": ["get0", "put0"]})
        mesh = {"width": 2, "height": 1, "tiles": [{"x": 1, "y": 0, "core": core}]}
        self.program("add Hash(30);")
        self.assert_fails(f"run p.str --target {self.write_machine({'version': 1, 'mesh': mesh})}",
                          "needs 'get1', which the unit 'half' of tile (1, 0) lacks")

    def test_a_cycle_limit(self):
        self.program("add Hash(30);")
        self.write("in.i32", self.items.tobytes())
        self.assert_fails("run p.str -i in.i32 --target mesh2x2 --max-cycles 500 --stats s.json", "500 cycles")
        self.assertEqual(json.loads((self.folder / "s.json").read_text())["cycles"], 500)
