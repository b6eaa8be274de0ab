"""Int state with a closed form runs a firing in each lane, and keeps every bit."""

import itertools
import unittest

import numpy as np

from live_support import Library
from support import WeirTest

SIGN = "(1 << 31)"
# Each is the first values of `x` and `y`, and a firing. `s` and `t` may be live.
CLOSED = [
    (0, 0, "int low = x + s; y += t + (low < x ? 1 : 0); x = low;"),
    (-1, 5, "int old = x; x -= s; if (old > x) y += 3; y -= t;"),
    (7, 0, f"int old = x; x += s; if ((x ^ {SIGN}) >= (old ^ {SIGN})) y += t; else y += s;"),
    (0, 0, "int old = x; x += 0x7FFFFFFF; if (x < old) y++;"),
    (3, 255, "x = (x + s) & 0xFFFF; y = (y - 77) & 255;"),
    (9, 0, "x = (x + 7) % 10; y = (2000000 + y) % 1000000007;"),
    (0, 0, "x += 441; y += t; if (x >= 48000) { x -= 48000; y++; }"),
    (4, 0, "x++; if (x == 5) { x = 0; y += s; }"),
    (0, 2, "x = x < 99 ? x + 1 : 0; y = y + 3 > 6 ? y - 4 : y + 3;"),
    (0, 0, "if (s > 0) x += s; else x -= t; y = t + y;"),
]
# These only look like them.
RECURRENT = [
    (0, 0, "int low = x + s; y += low <= x ? 1 : 0; x = low;"),
    (0, 0, "int low = x + s; y += x + t < x ? 1 : 0; x = low;"),
    (0, 0, f"int low = x + s; y += (low ^ {SIGN}) < x ? 1 : 0; x = low;"),
    (0, 0, "x = (x + s) % 1000; y++;"),
    (-25, 0, "x = (x + 7) % 10; y++;"),
    (5000, 0, "x += 3; if (x >= 100) x -= 100; y++;"),
    (0, 0, "x += 3; if (x >= 100) x = 0; y++;"),
    (0, 0, "x += 3; if (x > 100) x -= 100; y++;"),
    (0, 0, "x += 3; if (x == 100) x -= 100; y++;"),
    (0, 0, "x += 130; if (x >= 100) x -= 100; y++;"),
    (0, 0, "x = (x + 5) & 0x1234; y++;"),
    (0, 0, "x = (x + 7) % 10; if (x > 6) y++;"),
    (0, 0, "x = (x + 700) & 255; if (x + 700 >= 256) y++;"),
    (0, 0, "x += s; y += x;"),
    (0, 0, "x += peek(0); y++;"),
    (0, 0, "for (int i = 0; i < (peek(0) & 3); i++) x += s; y++;"),
]
STEPS = [1, -1, 0, 0x7FFFFFFF, -0x80000000, 0xFFFF, 0x10000, 123456789, -987654321]
CALLS = [1, 15, 16, 0, 17, 64, 333, 5000]


def program(cases: list[tuple[int, int, str]]) -> str:
    """The mixing makes vectors pay, and the peeking makes the longest chunks of firings."""
    filters = [f"""int->int filter Case{number}(int s, int t) {{
        int x = {x}, y = {y};
        work pop 3 peek 5 push 2 {{
            int mixed = x + peek(1) + peek(2) + peek(4);
            for (int i = 0; i < 6; i++)
                mixed = (mixed ^ (mixed >> 7)) * 12345;
            push(mixed);
            {firing}
            push(y);
            pop(); pop(); pop();
        }}
    }}""" for number, (x, y, firing) in enumerate(cases)]
    branches = " ".join(f"add Case{number}(s, t);" for number in range(len(cases)))
    return "\n".join([*filters, "int->int splitjoin Top(live int s, live int t) {",
                      f"split duplicate; {branches} join roundrobin(2); }}"])


class InductionTest(WeirTest):
    def assert_exact(self, text: str) -> None:
        items = np.random.default_rng(1).integers(-100, 100, max(CALLS))
        written, optimised = (Library(self.folder / name, text, *options, arguments=(5, 6), cc=("clang-19", "-O0"))
                              for name, options in [("written", ["-O0"]), ("optimised", [])])
        for (s, t), count in zip(itertools.product(STEPS, STEPS[::4]), itertools.cycle(CALLS)):
            np.testing.assert_array_equal(optimised.process(items[:count]), written.process(items[:count]))
            for library in written, optimised:
                library.set("s", s)
                library.set("t", t)

    def plan(self, text: str) -> str:
        return self.weir("explain", self.write("it.str", text), "--cpu", "avx2").stdout.decode()

    def test_closed_forms(self) -> None:
        self.assertNotIn("scalar", self.plan(program(CLOSED)))
        self.assert_exact(program(CLOSED))

    def test_what_has_none(self) -> None:
        self.assert_exact(program(RECURRENT))

    def test_fixed_steps(self) -> None:
        self.write("it.str", program(CLOSED + RECURRENT))
        self.weir("check", "it.str", "--set", "s=-987654321", "--set", "t=65535")

    def test_the_standard_oscillators_whatever_words_their_steps_fill(self) -> None:
        for block, frequency in itertools.product(["Mixer", "Oscillator"], [1000.1, 12000, -1e-6, 0.375]):
            kind = "float" if block == "Mixer" else "void"
            plan = self.plan(f"import weir; {kind}->complex pipeline Top {{ add {block}({frequency}, 48000); }}")
            self.assertIn("vectorised across firings", plan)
            self.assertNotIn("scalar", plan)

    def test_filters_that_share_code_and_differ_in_their_steps(self) -> None:
        plan = self.plan("""import weir;
        complex->complex filter Turn(int step, int modulus) {
            int x;
            work pop 1 push 1 { push(pop() * sin(x * 0.01)); x = (x + step) % modulus; }
        }
        complex->complex pipeline Top {
            add ComplexMixer(100.1, 48000); add ComplexMixer(-7777.7, 48000); add Turn(3, 100); add Turn(7, 441);
        }""")
        self.assertNotIn("scalar", plan)
        self.weir("check", "it.str")

    def test_filters_that_share_code_and_start_apart(self) -> None:
        self.write("it.str", """int->int filter Ring(int first) {
            int x = first;
            work pop 1 peek 2 push 1 { push(x * peek(1) + pop()); x += 3; if (x >= 100) x -= 100; }
        }
        int->int pipeline Top { add Ring(1); add Ring(5000); add Ring(-5000); }""")
        self.weir("check", "it.str")


if __name__ == "__main__":
    unittest.main()
