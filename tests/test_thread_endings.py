"""Which loops are proved to end, so that threads may run ahead into them."""

from support import ROOT, WeirTest

PROGRAM = """
float->float filter Loop {
    int depth(int k) { return k == 0 ? 0 : 1 + depth(k - 1); }
    work pop 1 push 1 {
        float x = pop();
        int n = (int) (x * 100), i = 0;
        %s
        push(x + n + i);
    }
}
"""
WARNING = b"might never end"

ENDING = [
    "while (i < 200 && x < 4) { x = x * x + 0.3; i++; }",
    "for (i = 0; i < n; i++) x = sin(x);",
    "for (i = 0; i <= (n & 255); i += 3) x = sin(x);",
    "while (0 < n) { x = sin(x); n--; }",
    "for (i = 0; i < 99; i += 2) { if (x > 0.5) break; if (x < 0) continue; x = tan(x); }",
    "while (true) { x = cos(x); i++; if (i >= n) break; }",
    "do { x = cos(x); i++; } while (i < 50 && x > 0.1);",
    "while (n > 0) { n = n >> 1; i++; }",
    "while (n != 0) { n /= 10; i++; }",
]
ENDLESS = [
    "while (x > 50) x = x + sin(x);",
    "while (i < 200 || x < 4) { x = x * x; i++; }",
    "while (i < 200) { x = cos(x); if (x > 0) i++; }",
    "while (i < 200) { i++; if (x > 2) i = 0; }",
    "while (i <= n) { i++; n = n | i; }",
    "for (i = 0; i <= n; i++) x = sin(x);",
    "for (i = 0; i < n; i += 2) x = sin(x);",
    "while (i < 200) { if (x > 2) continue; i++; }",
    "while (true) { i++; if (x > 2) { if (i > 9) break; } }",
    "while (n != 0) { n = n >> 1; i++; }",
    "while (n >= 0) { n = n / 2; i++; }",
    "for (i = 0; i < 9; i++) while (x > 50) x = x + sin(x);",
    "i = depth(n);",
]


class EndingsTest(WeirTest):
    def explain(self, loop):
        return self.weir("explain", self.write("loop.str", PROGRAM % loop)).stdout

    def test_loops_with_a_bound(self):
        for loop in ENDING:
            with self.subTest(loop):
                self.assertNotIn(WARNING, self.explain(loop))

    def test_loops_without(self):
        for loop in ENDLESS:
            with self.subTest(loop):
                self.assertIn(WARNING, self.explain(loop))

    def test_a_loop_that_pops_ends_with_the_input(self):
        self.write("sync.str", "int->int filter Sync { work pop * push 1 { while (pop() != 71) {} push(pop()); } }")
        self.assertNotIn(WARNING, self.weir("explain", "sync.str").stdout)

    def test_examples_whose_loops_depend_on_the_data(self):
        for name in ["gsm_decoder", "run_length"]:
            self.assertNotIn(WARNING, self.weir("explain", ROOT / "examples" / f"{name}.str").stdout)
