"""What a parameter that is left open until run time cannot decide, and what it can."""

import unittest

from support import WeirTest

STREAMS = """
float->float filter Skip(int n) { work pop n push 1 { push(peek(0)); for (int i = 0; i < n; i++) pop(); } }
float->float pipeline Main(float gain, int n) { BODY }
"""

REFERENCES = """
void add_to(int[2] a, int by) { a[0] += by; }
void count(int times, int[2] a, int[2] b) { if (times > 0) { a[0]++; b[1] += b[0]; count(times - 1, a, b); } }
int total(int[2] a, int from) { return from == 2 ? 0 : a[from] + total(a, from + 1); }

void->void filter Show(int n, int[2] given) {
    int[2][2] rows;
    int[2] counted, copied;
    init {
        add_to(rows[n % 2], 7);
        count(n, counted, counted);
        for (int i = 0; i < n; i++) {
            int[2] local;
            count(n, local, local);
            add_to(copied, local[1]);
        }
    }
    work {
        add_to(counted, 1);
        println(rows[0][0] + " " + rows[1][0] + " " + total(counted, 0) + " " + copied[0] + " " + total(given, 0));
    }
}

void->void pipeline Main(int n) {
    int[2] given;
    add_to(given, n);
    add Show(n, given);
    count(n, given, given);
}
"""


class OpenParameterTest(WeirTest):
    def test_the_error_names_the_parameter_to_set(self):
        for body, what in {
            "float[n] a;": "an array's size",
            "add Skip(n);": "a rate",
            "int k; for (int i = 0; i < 3; i++) if (n > i) k++; add Skip(k);": "a rate",
            "add splitjoin { split roundrobin(n); }": "a weight",
            "add feedbackloop { enqueue n; }": "what is enqueued",
            "if (n > 1) add Skip(1);": "a condition that decides the graph",
            "for (int i = 0; i < n; i++) add Skip(1);": "the condition of a loop that builds the graph",
            "if (n > 1) println(1);": "what is printed while the graph is built",
            'add FileWriter<float>("out" + n);': "a string",
        }.items():
            with self.subTest(body):
                self.write("main.str", STREAMS.replace("BODY", body))
                message = self.weir("explain", "main.str", "--top", "Main", status=1).stderr.decode()
                self.assertIn(f"error: {what}", message)
                self.assertIn("--set n=VALUE", message)

    def test_a_variable_is_known_again_once_it_is_given_a_known_value(self):
        self.write("main.str", STREAMS.replace("BODY", "int k = n; k = 2; add Skip(k);"))
        self.weir("explain", "main.str")

    def test_setup_passes_arrays_by_reference(self):
        self.write("main.str", REFERENCES)
        self.weir("build", "main.str", "-o", "main")
        for n, lines in {3: ["0 7 10 18 3", "0 7 11 18 3"], 0: ["7 0 1 0 0", "7 0 2 0 0"]}.items():
            with self.subTest(n):
                setting = ["--set", f"n={n}", "-n", 2]
                self.assertEqual(self.execute(self.folder / "main", *setting).stdout.decode().splitlines(), lines)
                self.assertEqual(self.weir("run", "main.str", *setting).stdout.decode().splitlines(), lines)


if __name__ == "__main__":
    unittest.main()
