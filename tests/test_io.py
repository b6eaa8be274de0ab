"""Raw samples, SigMF, prints, -n and --stats."""

import json
import unittest

import numpy as np

from io_support import IoTest, noise, raw

# The type of a sample, what stands for 0.0, and how far from that 1.0 lies.
INTEGER_FORMATS = {
    "s16": ("<i2", 0, 2**15),
    "s32": ("<i4", 0, 2**31),
    "cu8": ("u1", 127.5, 127.5),
    "cs8": ("i1", 0, 2**7),
    "cs16": ("<i2", 0, 2**15),
}


def copier(name):
    return "copy_complex" if name.startswith("c") else "copy"


class RawTest(IoTest):
    def test_items_pass_unchanged(self):
        data = raw(noise(600_000))
        self.write("in.bin", data)
        for program in ["copy", "copy_int", "copy_double", "copy_complex", "copy_pair", "copy_bit"]:
            with self.subTest(program):
                self.assertEqual(self.stream(program, data).stdout, data)
                self.stream(f"{program} -i in.bin -o out.bin")
                self.assertEqual(self.read("out.bin"), data)

    def test_integer_samples_are_scaled(self):
        for name, (dtype, centre, scale) in INTEGER_FORMATS.items():
            with self.subTest(name):
                samples = np.linspace(np.iinfo(dtype).min, np.iinfo(dtype).max, 300_000).astype(dtype)
                decoded = self.stream(f"{copier(name)} --in-format {name}", samples.tobytes()).stdout
                self.assert_items(decoded, (samples.astype(float) - centre) / scale)

    def test_floats_are_rounded_to_the_nearest_sample(self):
        values = noise(10_000) * np.float32(0.75)
        for name, (dtype, centre, scale) in INTEGER_FORMATS.items():
            with self.subTest(name):
                result = self.stream(f"{copier(name)} --out-format {name}", raw(values))
                self.assert_items(result.stdout, np.rint(values.astype(float) * scale + centre), dtype)
                self.assertEqual(result.stderr, b"")

    def test_clipping_is_reported(self):
        result = self.stream("copy --out-format s16 --stats stats.json", raw([2, -np.inf, np.nan, 0.5]))
        self.assert_items(result.stdout, [32767, -32768, 0, 16384], "<i2")
        self.assertIn(b"3 of 4 samples were out of range", result.stderr)
        self.assertEqual(json.loads(self.read("stats.json"))["clipped"], 3)

    def test_ints_are_not_scaled(self):
        self.assert_items(self.stream("copy_int --in-format s16", raw([-7, 300], "<i2")).stdout, [-7, 300], "<i4")
        self.assert_items(self.stream("copy_int --out-format f32", raw([-7, 300], "<i4")).stdout, [-7, 300])

    def test_the_extension_picks_the_format_unless_an_option_does(self):
        self.write("in.S16", raw([16384, -8192], "<i2"))
        self.stream("copy -i in.S16 -o out.f64")
        self.assert_items(self.read("out.f64"), [0.5, -0.25], "<f8")
        self.write("mislabelled.s16", raw([0.5], "<f8"))
        self.assert_items(self.stream("copy -i mislabelled.s16 --in-format f64").stdout, [0.5])

    def test_a_real_program_runs_on_i_and_q_apart(self):
        self.assert_items(self.stream("delay --in-format cf32", raw([1, 2, 3, 4])).stdout, [0, 0, 1, 2])

    def test_bits_are_packed_from_the_high_end(self):
        self.assertEqual(self.stream("copy_bit --out-format text -n 4", b"\xB0").stdout, b"1\n0\n1\n1\n")
        self.assertEqual(self.stream("copy_bit -n 11", b"\xFF\xFF").stdout, b"\xFF\xE0")
        self.assert_fails("copy_bit --in-format u8", "holds the value 2", bytes([1, 2]))

    def test_file_readers_and_writers(self):
        data = raw(noise(200_000))
        self.write("in.bin", data)
        for program in ["files", "files_bit"]:
            self.assertEqual(self.stream(program).stdout, b"")
            self.assertEqual(self.read("out.bin"), data)

    def test_empty_input_gives_empty_output(self):
        self.stream("copy -o out.f32")
        self.assertEqual(self.read("out.f32"), b"")

    def test_usage_errors(self):
        for command, text in [
            ("copy --in-format f33", "unknown format 'f33'"),
            ("copy --out-format f32:s16", "as in wav:s16"),
            ("copy -i data.npy", ".npy files are not supported"),
            ("copy -n -1", "-n needs a whole number"),
            ("copy --rate fast", "--rate needs a sample rate"),
            ("copy --channels 2", "--in-channels"),
            ("count -i data.f32", "takes no input"),
            ("files -o data.f32", "-o has no use"),
        ]:
            with self.subTest(command):
                self.assert_fails(command, text, status=2)


class LimitTest(IoTest):
    def test_exactly_n_outputs(self):
        for count in [0, 1, 7, 4096, 100_003]:
            with self.subTest(count):
                self.assert_items(self.stream(f"ramp -n {count}").stdout, np.arange(count) % 256 / 256)
                self.assertEqual(self.stream(f"count -n {count}").stdout.split(), [b"%d" % i for i in range(count)])
                self.assertEqual(self.stream(f"words -n {count}").stdout.count(b"\n"), count)

    def test_a_complex_item_is_one_output(self):
        self.assert_items(self.stream("copy_complex -n 2", raw(range(10))).stdout, range(4))

    def test_trouble_beyond_the_limit_is_none(self):
        self.assert_items(self.stream("copy -n 2", raw([1, 2]) + b"x").stdout, [1, 2])
        self.assert_items(self.stream("divide -n 2", raw([1, 2, 0], "<i4")).stdout, [100, 50], "<i4")

    def test_stats(self):
        self.stream("decimate --stats stats.json", raw(noise(4000)))
        stats = json.loads(self.read("stats.json"))
        self.assertEqual((stats["inputs"], stats["outputs"]), (4000, 1000))


class PrintTest(IoTest):
    def test_floats_are_shortest_and_keep_their_point(self):
        texts = ["3.0", "0.1", "-0.0", "0.33333334", "16777216.0", "0.0001", "1.0e-5", "1.0e16", "3.4028235e38", "NaN",
                 "-Infinity"]
        self.assertEqual(self.stream("show", raw([float(text) for text in texts])).stdout.decode().split(), texts)

    def test_doubles_keep_their_digits(self):
        self.assertEqual(self.stream("show_double", raw([0.1 + 0.2], "<f8")).stdout, b"0.30000000000000004\n")

    def test_words_and_numbers(self):
        self.stream("words -n 2 -o out.txt")
        self.assertEqual(self.read("out.txt"), b"n=0 0.0 false\nn=1 0.5 true\n")

    def test_a_binary_format_keeps_the_numbers(self):
        self.assert_items(self.stream("count -n 100000 --out-format f32").stdout, range(100_000))
        self.assert_items(self.stream("words -n 2 --out-format f32").stdout, [0, 0, 0, 1, 0.5, 1])
        self.assert_items(self.stream("words -n 2 --out-format f64").stdout, [0, 0, 0, 1, 0.5, 1], "<f8")

    def test_prints_stay_out_of_binary_output(self):
        result = self.stream("trace", raw([1, 2]))
        self.assertEqual((result.stdout, result.stderr), (raw([1, 2]), b"1.0\n2.0\n"))
        self.assertEqual(self.stream("trace -o out.f32", raw([1, 2])).stdout, b"1.0\n2.0\n")


class SigmfTest(IoTest):
    def record(self, datatype, data, capture=None):
        description = {"core:datatype": datatype, "core:sample_rate": 2_400_000, "core:version": "1.0.0"}
        captures = [{"core:sample_start": 0} | (capture or {})]
        self.write("in.sigmf-meta", json.dumps({"global": description, "captures": captures, "annotations": []}))
        self.write("in.sigmf-data", data)

    def description(self):
        found = json.loads(self.read("out.sigmf-meta"))["global"]
        return found["core:datatype"], found["core:sample_rate"]

    def test_datatypes(self):
        for datatype, data in [
            ("cf32_le", raw([0.5, -1])),
            ("cf64_be", raw([0.5, -1], ">f8")),
            ("ci16_le", raw([16384, -32768], "<i2")),
            ("ci16_be", raw([16384, -32768], ">i2")),
            ("ci8", raw([64, -128], "i1")),
        ]:
            self.record(datatype, data)
            for name in ["in.sigmf-meta", "in.sigmf-data"]:
                with self.subTest(datatype, name=name):
                    self.assert_items(self.stream(f"copy_complex -i {name}").stdout, [0.5, -1])

    def test_header_bytes_are_skipped(self):
        self.record("rf32_le", b"abc" + raw([1, 2]), {"core:header_bytes": 3})
        self.assert_items(self.stream("copy -i in.sigmf-meta").stdout, [1, 2])

    def test_the_rate_follows_the_program(self):
        self.record("rf32_le", raw(range(8)))
        self.stream("decimate -i in.sigmf-meta -o out.sigmf-meta")
        self.assertEqual(self.description(), ("rf32_le", 600_000))
        self.assert_items(self.read("out.sigmf-data"), [0, 4])

    def test_a_capture_becomes_a_recording(self):
        capture = bytes(range(256))
        self.stream("copy_complex --in-format cu8 --rate 2.4M -o out.sigmf-data --out-format cu8", capture)
        self.assertEqual(self.description(), ("cu8", 2_400_000))
        self.assertEqual(self.read("out.sigmf-data"), capture)

    def test_bad_recordings(self):
        command = "copy_complex -i in.sigmf-meta"
        self.record("cf33_le", b"")
        self.assert_fails(command, "unknown core:datatype 'cf33_le'")
        self.record("cf32_le", raw([1, 2, 3]))
        self.assert_fails(command, "in.sigmf-data is truncated")
        (self.folder / "in.sigmf-data").unlink()
        self.assert_fails(command, "cannot read in.sigmf-data")
        self.write("in.sigmf-meta", '{"global": }')
        self.assert_fails(command, "in.sigmf-meta:1:")


if __name__ == "__main__":
    unittest.main()
