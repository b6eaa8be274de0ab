"""Numbers as text: each ordinary way to write them gives the same items, and the rest name their line."""

import unittest

import numpy as np

from io_support import IoTest, raw

NUMBERS = [0.5, -1.25, 3, 1200.75]


class TextTest(IoTest):
    def assert_all_read_as(self, program, texts, expected):
        for text in texts:
            with self.subTest(text):
                self.assert_items(self.stream(f"{program} --in-format text", text.encode()).stdout, expected)

    def test_one_column(self):
        self.assert_all_read_as("copy", [
            "0.5\n-1.25\n3\n1200.75\n",
            "0.5\r\n-1.25\r\n3\r\n1200.75",
            "0.5\r-1.25\r3\r1200.75\r",
            "\ufeff0.5\n-1.25\n3\n1200.75\n",
            "\n  .5\n\n\t-1.25  \n+3.\n1.20075E+03\n\n\n",
            'Bench run 7\nlevel\n"0.5",\n"-1.25",\n,\n"3",\n"1200.75",\n',
            "# from NumPy\n0.5\n% from MATLAB\n-1.25 # low\n3\n1200.75\n",
        ], NUMBERS)

    def test_a_lone_row_is_a_list(self):
        rows = [separator.join(map(str, NUMBERS)) for separator in [" ", "\t", ",", ", ", ";"]]
        self.assert_all_read_as("delay", rows, [0, *NUMBERS[:-1]])

    def test_a_row_may_be_longer_than_any_buffer(self):
        numbers = range(500_000)
        self.assert_items(self.stream("copy --in-format text", ", ".join(map(str, numbers)).encode()).stdout, numbers)

    def test_columns_are_channels(self):
        self.assert_all_read_as("delay", [
            "1 2\n3 4\n",
            "1;2\n;\n3;4\n",
            "left,right\r\n1,2\r\n3,4\r\n",
            "1.0,2.0\n3.0,4.0\n",
        ], [0, 0, 1, 2])
        self.assert_items(self.stream("delay --in-format csv --in-channels 2", b"1,2\n3,4\n").stdout, [0, 0, 1, 2])

    def test_ragged_rows_as_one_list(self):
        self.assert_all_read_as("copy --channels interleaved", ["0.5 -1.25 3\n1200.75\n"], NUMBERS)

    def test_complex_numbers(self):
        texts = ["1 -2\n0 3\n", "1,-2\n0,3\n", " (1-2j)\n (0+3j)\n", "1 - 2i\n3i\n"]
        self.assert_all_read_as("copy_complex", texts, [1, -2, 0, 3])

    def test_a_skipped_line_is_reported(self):
        self.assertIn(b"up to 'about 0.5'", self.stream("copy --in-format text", b"level\nabout 0.5\n1\n").stderr)

    def test_an_empty_file_is_reported(self):
        self.assertIn(b"stdin holds no numbers", self.stream("copy --in-format text", b"\n\n").stderr)

    def test_refusals(self):
        for program, data, message in [
            ("copy", b"1\n2\nx3\n", "in.csv:3: 'x3' is not a number"),
            ("copy", b"1\r\n\r\nn/a\r\n", "in.csv:3: 'n/a' is not a number"),
            ("copy", b"#DIV/0!\n1\n", "in.csv:1: '#DIV/0!' is not a number"),
            ("copy", b"1\n(1.25)\n", "in.csv:2: '(1.25)' is not a number"),
            ("copy", b"0,5\n1,25\n", "decimal comma"),
            ("copy", b"Level, in volts\n0,5\n1,25\n", "decimal comma"),
            ("copy", b"0,5;1\n2;3\n", "decimal comma"),
            ("copy", b"1\n1,200.75\n", "thousands separator"),
            ("copy", b"1,,3\n", "empty cell"),
            ("copy", b"1 2\n3 4\n5\n", "in.csv:3: this row has 1 column where 2 are expected"),
            ("copy", b"1e39\n", "too large for a float"),
            ("copy", b"level\n", "no line so far starts with a number"),
            ("copy", "1\n2\n".encode("utf-16"), "UTF-16"),
            ("copy_int", b"1.5\n", "not a whole number"),
            ("copy_pair", b"1 2 3\n", "last item has 1 of 2 numbers"),
        ]:
            with self.subTest(data):
                self.write("in.csv", data)
                self.assert_fails(f"{program} -i in.csv", message)

    def test_the_outputs_before_a_bad_line_come_out(self):
        self.assert_items(self.assert_fails("copy --in-format text", "stdin:3:", b"1\n2\n?\n4\n").stdout, [1, 2])

    def test_output_has_a_frame_to_a_row(self):
        for name, text in [("out.txt", b"1.0 2.5\n"), ("out.csv", b"1.0,2.5\n"), ("out.tsv", b"1.0\t2.5\n")]:
            self.stream(f"copy_complex -o {name}", raw([1, 2.5]))
            self.assertEqual(self.read(name), text)

    def test_text_keeps_every_bit(self):
        for program, dtype in [("copy", "<f4"), ("copy_double", "<f8")]:
            values = np.frombuffer(np.random.default_rng(1).bytes(160_000), dtype)
            values = values[np.abs(values) >= np.finfo(dtype).tiny]
            self.stream(f"{program} -o out.txt", values.tobytes())
            self.assert_items(self.stream(f"{program} -i out.txt").stdout, values, dtype)


if __name__ == "__main__":
    unittest.main()
