"""A run among other processes: live pipes, signals, terminals, and the files that it leaves when it fails."""

import os
import platform
import pty
import resource
import signal
import unittest
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from io_support import PROGRAMS, UNKNOWN_SIZE, IoTest, noise, raw, wav
from support import TIMEOUT_SECONDS, bytes_written

GOOD = b"an earlier result"


class PipeTest(IoTest):
    def assert_answers(self, command, exchanges):
        """Each answer comes while the input is still open."""
        process = self.start(command)
        for question, answer in exchanges:
            process.stdin.write(question)
            self.assertEqual(self.receive(process.stdout, len(answer)), answer)
        self.assertEqual(process.communicate(timeout=TIMEOUT_SECONDS), (b"", b""))
        self.assertEqual(process.returncode, 0)

    def test_raw_items_are_processed_as_they_arrive(self):
        data = raw([1, 2, 3])
        self.assert_answers("copy", [(data[:6], data[:4]), (data[6:7], b""), (data[7:], data[4:])])
        self.assert_answers("decimate", [(raw(range(5)), raw([0])), (raw(range(3)), raw([4]))])
        self.assert_answers("copy_complex --in-format cu8", [(b"\0\xFF\xFF", raw([-1, 1])), (b"\0", raw([1, -1]))])

    def test_text_is_processed_as_it_arrives(self):
        self.assert_answers("show --in-format text", [(b"1\r\n2", b"1.0\n"), (b"5\r", b"25.0\n"), (b"\n3\n", b"3.0\n")])

    def test_audio_is_processed_as_it_arrives(self):
        samples = noise(20, 2)
        data = wav(samples, size=UNKNOWN_SIZE)
        self.assert_answers("copy", [(data[:-40], raw(samples[:10])), (data[-40:], raw(samples[10:]))])

    def test_a_new_file_grows_as_input_arrives(self):
        path = self.folder / "out.f32"
        self.start("copy -o out.f32").stdin.write(raw([1, 2]))
        self.wait_until(lambda: path.exists() and path.stat().st_size == 8)
        self.assert_items(path.read_bytes(), [1, 2])

    def test_the_limit_does_not_wait_for_more_input(self):
        process = self.start("copy -n 2")
        process.stdin.write(raw([1, 2]))
        self.assertEqual(process.wait(TIMEOUT_SECONDS), 0)

    def test_a_closed_pipe_ends_the_run_quietly(self):
        for command in ["count", "words", "ramp", "ramp --rate 8000 --out-format flac"]:
            with self.subTest(command):
                process = self.start(command)
                self.receive(process.stdout, 100)
                process.stdout.close()
                self.assertEqual(process.wait(TIMEOUT_SECONDS), 0)
                self.assertEqual(process.stderr.read(), b"")

    def test_a_closed_pipe_spares_the_older_file(self):
        self.write("in.f32", raw(noise(1_000_000)))
        self.write("out.f32", GOOD)
        process = self.start("trace -i in.f32 -o out.f32")
        process.stdout.close()
        self.assertEqual(process.wait(TIMEOUT_SECONDS), 0)
        self.assertEqual(self.read("out.f32"), GOOD)

    def test_memory_does_not_grow_with_the_input(self):
        for options, piece, count in [
            ("--in-format cs16", bytes(1 << 20), 128),
            ("--in-format text", b"0.5\n" * (1 << 18), 32),
        ]:
            with self.subTest(options):
                process = self.start(f"delay {options} -o /dev/null")
                sizes = []
                for pieces in [8, count]:
                    for _ in range(pieces):
                        process.stdin.write(piece)
                    sizes.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]))
                self.assertLess((sizes[1] - sizes[0]) * resource.getpagesize(), 8 << 20)


class SignalTest(IoTest):
    def interrupt(self, command, number=signal.SIGINT, stdin=b""):
        """Signal the run once it has written to some file, and return its messages."""
        process = self.start(command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
        process.stdin.write(stdin)
        self.wait_until(lambda: bytes_written(process.pid, self.folder) > 1000)
        process.send_signal(number)
        self.assertEqual(process.wait(TIMEOUT_SECONDS), -number)
        return process.stderr.read()

    def test_a_live_recording_ends_as_a_valid_file(self):
        samples = noise(500)
        self.write("out.wav", GOOD)
        for number in [signal.SIGINT, signal.SIGTERM]:
            self.assertEqual(self.interrupt("copy --rate 8000 -o out.wav", number, raw(samples) + b"x"), b"")
            np.testing.assert_array_equal(wavfile.read(self.folder / "out.wav")[1], samples)
            self.assertEqual(self.data_files(), ["out.wav"])

    def test_a_busy_run_ends_as_a_valid_file(self):
        self.interrupt("ramp --rate 8000 -o out.flac")
        samples = self.stream("copy -i out.flac").stdout
        self.assertGreater(len(samples), 0)
        self.assert_items(samples, np.arange(len(samples) // 4) % 256 / 256)

    def test_an_unfinished_run_spares_the_older_file(self):
        self.write("out.txt", GOOD)
        self.assertIn(b"out.txt is unchanged", self.interrupt("words -n 1e12 -o out.txt"))
        self.assertEqual(self.read("out.txt"), GOOD)
        self.assertTrue(self.read("out.txt.partial").endswith(b" false\n"))

    def test_a_killed_run_leaves_only_the_older_file(self):
        self.write("out.txt", GOOD)
        process = self.start("words -n 1e12 -o out.txt")
        self.wait_until(lambda: bytes_written(process.pid, self.folder))
        process.kill()
        process.wait(TIMEOUT_SECONDS)
        self.assertEqual((self.data_files(), self.read("out.txt")), (["out.txt"], GOOD))

    def test_a_stalled_reader_does_not_keep_the_run_alive(self):
        process = self.start("ramp")
        self.receive(process.stdout, 4)
        process.terminate()
        self.assertEqual(process.wait(TIMEOUT_SECONDS), -signal.SIGTERM)


class TerminalTest(IoTest):
    def setUp(self):
        super().setUp()
        self.screen, self.terminal = (self.enterContext(open(end, "r+b", buffering=0)) for end in pty.openpty())

    def test_a_long_run_shows_progress(self):
        self.start("ramp -n 1e15 -o /dev/null", stderr=self.terminal)
        self.assertRegex(self.receive(self.screen, 80), rb"\r.* outputs in \d+ s, .* a second; \d+% done")

    def test_binary_output_is_refused(self):
        self.assert_fails("ramp -n 1", "stdout is a terminal", status=2, stdout=self.terminal)

    def test_binary_input_is_not_waited_for(self):
        process = self.start("copy", stdin=self.terminal)
        self.assertIn(b"stdin is a terminal", process.communicate(timeout=TIMEOUT_SECONDS)[1])
        self.assertEqual(process.returncode, 2)


class FailureTest(IoTest):
    def test_missing_files_are_named(self):
        self.assert_fails("copy -i absent.f32 -o out.f32", "cannot read absent.f32: No such file")
        self.assert_fails("files", "cannot read in.bin: No such file")
        self.assert_fails("copy -i .", "Is a directory")
        self.assert_fails("copy -o absent/out.f32", "cannot write absent/out.f32: No such file")
        self.assertEqual(self.data_files(), [])

    def test_truncated_input_fails_after_its_outputs(self):
        result = self.assert_fails("copy", "it ends 2 bytes into an item of 4 bytes", raw([1, 2, 3])[:-2])
        self.assert_items(result.stdout, [1, 2])
        self.assert_fails("copy_complex --in-format cu8", "stdin is truncated", bytes(3))
        self.write("in.bin", bytes(5))
        self.assert_fails("files", "in.bin is truncated")

    def test_a_failed_run_spares_the_older_file(self):
        for program, data, message in [
            ("copy_int", raw([100, 50], "<i4") + b"x", "truncated"),
            ("divide", raw([1, 2, 0], "<i4"), "divide.str:1:"),
        ]:
            with self.subTest(program):
                self.write("out.bin", GOOD)
                self.assert_fails(f"{program} -o out.bin", message, data)
                self.assertEqual(self.read("out.bin"), GOOD)
                self.assert_items(self.read("out.bin.partial"), [100, 50], "<i4")

    def test_a_full_disk(self):
        for command in ["ramp", "ramp -n 1", "count -n 1", "words", "ramp --rate 8000 --out-format wav"]:
            with self.subTest(command):
                self.assert_fails(f"{command} -o /dev/full", "cannot write /dev/full: No space left")
        with open("/dev/full", "wb") as full:
            self.assert_fails("count", "cannot write stdout: No space left", stdout=full)

    def test_a_failed_write_leaves_no_file_behind(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))

        self.write("old.wav", GOOD)
        for name in ["old.wav", "new.wav"]:
            self.assert_fails(f"ramp --rate 8000 -o {name}", "File too large", preexec_fn=limit_files)
        self.assertEqual(self.data_files(), ["old.wav"])
        self.assertEqual(self.read("old.wav"), GOOD)

    def test_the_output_may_not_be_the_input(self):
        data = raw([1, 2])
        path = self.write("in.bin", data)
        (self.folder / "link").symlink_to(path)
        os.link(path, self.folder / "out.bin")
        for command in ["copy -i in.bin -o ./in.bin", "copy -i in.bin -o link", "copy -i link --stats in.bin", "files"]:
            with self.subTest(command):
                self.assert_fails(command, "is also the input")
        with open(path, "ab") as end:
            self.assert_fails("copy -i in.bin", "is also the input", stdout=end)
        self.assertEqual(path.read_bytes(), data)

    def test_two_outputs_may_not_share_a_file(self):
        self.assert_fails("ramp -n 1 -o out --stats ./out", "two outputs")
        self.assertEqual(self.data_files(), [])

    def test_a_replaced_file_keeps_its_links_and_permissions(self):
        path = self.write("out.f32", GOOD)
        path.chmod(0o640)
        (self.folder / "link").symlink_to(path)
        self.stream("copy -o link", raw([1]))
        self.assertEqual((path.read_bytes(), path.stat().st_mode & 0o777), (raw([1]), 0o640))

    def test_a_file_is_replaced_although_its_temporary_names_are_taken(self):
        others = ["out.f32.new0", "out.f32.new1"]
        for name in ["out.f32", *others]:
            self.write(name, GOOD)
        self.stream("copy -o out.f32", raw([1]))
        self.assertEqual({name: self.read(name) for name in self.data_files()},
                         {"out.f32": raw([1])} | dict.fromkeys(others, GOOD))

    @unittest.skipUnless(platform.machine() == "x86_64", "emulates an older x86 CPU")
    def test_a_cpu_without_the_instructions_is_refused(self):
        self.write("copy.str", PROGRAMS["copy"])
        for cpu in ["sse2", "avx2"]:
            self.weir("build", "copy.str", "--cpu", cpu, "-o", cpu)
        old_cpu = ["qemu-x86_64", "-cpu", "Nehalem"]
        self.assertIn(b"which this one lacks", self.execute(*old_cpu, "./avx2", status=1).stderr)
        self.assert_items(self.execute(*old_cpu, "./sse2", "--in-format", "u8", stdin=b"\0\xFF").stdout, [-1, 1])


if __name__ == "__main__":
    unittest.main()
