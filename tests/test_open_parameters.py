"""What a parameter that is left open until run time cannot decide."""

import unittest

from support import WeirTest

STREAMS = """
float->float filter Skip(int n) { work pop n push 1 { push(peek(0)); for (int i = 0; i < n; i++) pop(); } }
float->float pipeline Main(float gain, int n) { BODY }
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


if __name__ == "__main__":
    unittest.main()
