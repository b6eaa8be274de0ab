"""Threads change no output, no error and no exit status, and cost nothing while there is no input."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
from scipy.io import wavfile

from support import ROOT, TIMEOUT_SECONDS, WEIR
from thread_support import PARTS, ThreadTest, cpu_seconds, eager

sys.path.append(str(ROOT / "examples"))
import references  # noqa: E402

STATELESS = ["Peeking", "Polyphase", "Transforms"]
OTHERS = ["Stateful", "Twins", "Dynamic", "Branches", "Feedback", "Messages", "Growing", "Ladder", "Wide"]


class SameBitsTest(ThreadTest):
    def compare(self, *arguments, program=PARTS, status=0, how="parts", counts=(2, 7), splits=True, counted=True):
        """Returns the run on one thread. Without `counted`, threads may have read further ahead."""
        command = ["run", program, *arguments, "--stats", "stats.json", "--threads"]
        alone = self.weir(*command, 1, status=status)
        inputs = self.figure("inputs")
        for threads in counts:
            with self.subTest(arguments=arguments, threads=threads, how=how):
                together = self.weir(*command, threads, status=status, env=eager(how))
                self.assertIn(self.threads_used(), range(2, threads + 1) if splits else [1])
                if counted:
                    self.assertEqual(self.figure("inputs"), inputs)
                self.assertEqual(together.stderr, alone.stderr)
                self.assert_same_bytes(together.stdout, alone.stdout)
        return alone

    def test_each_kind_of_graph(self):
        for top in STATELESS + OTHERS:
            self.compare("--top", top, "-i", "noise.f32")

    def test_as_written_and_in_scalar_code(self):
        self.compare("--top", "Branches", "-i", "noise.f32", "-O0", "-n", 200_000)
        self.compare("--top", "Polyphase", "-i", "noise.f32", "--scalar", "-n", 200_000)

    def test_slices_of_a_file(self):
        for top in STATELESS:
            self.compare("--top", top, "-i", "noise.f32", how="slices")
            self.compare("--top", top, "-i", "noise.f32", "-n", 100_001, how="slices", counts=[3])

    def test_slices_of_converted_and_interleaved_samples(self):
        samples = (self.noise[:399_999] * 30000).astype(np.int16).reshape(-1, 3)
        wavfile.write(self.folder / "three.wav", 48000, samples)
        self.compare("--top", "Peeking", "-i", "three.wav", "--channels", "interleaved", how="slices")

    def test_an_instance_for_each_channel(self):
        self.compare("--top", "Stateful", "-i", "noise.f32", "--in-channels", 3, "--channels", "each", status=1)

    def test_a_truncated_file_is_reported_after_its_outputs(self):
        self.write("short.f32", self.noise.tobytes()[:-1])
        for how in ["parts", "slices"]:
            self.assertIn(b"truncated", self.compare("--top", "Peeking", "-i", "short.f32", status=1, how=how).stderr)

    def test_an_error_comes_after_the_same_outputs(self):
        for top, how in [("Failing", "parts"), ("Failing", "slices"), ("FailingLate", "parts")]:
            alone = self.compare("--top", top, "-i", "bad.f32", status=1, how=how)
            self.assertIn(b"parts.str:", alone.stderr)

    def test_nans(self):
        self.noise[::997], self.noise[1::1009], self.noise[2::1013] = np.inf, -np.inf, np.nan
        self.noise.tofile(self.folder / "noise.f32")
        for how in ["parts", "slices"]:
            output = np.frombuffer(self.compare("--top", "Decimating", "-i", "noise.f32", how=how).stdout, np.float32)
            self.assertEqual(set(output[np.isnan(output)].view(np.uint32)), {0x7FC00000})

    def test_a_refusal_of_threads_changes_nothing(self):
        self.weir("build", PARTS, "--top", "Heavy", "-o", "heavy")
        alone = self.execute("./heavy", "-i", "noise.f32", "--threads", 1).stdout
        cramped = self.execute("prlimit", f"--as={60 << 20}", "./heavy", "-i", "noise.f32", "--threads", 32,
                               env=eager())
        self.assert_same_bytes(cramped.stdout, alone)

    def test_an_error_beyond_the_limit_is_none(self):
        self.compare("--top", "Failing", "-i", "bad.f32", "-n", 299_990)

    def test_prints(self):
        self.assertEqual(self.compare("--top", "Printing", "-n", 60_000).stdout.count(b"\n"), 60_000)

    def test_a_firing_that_nobody_needs_does_not_hold_up_the_end(self):
        self.compare("--top", "Endless", "-n", 300_000, splits=False)
        self.compare("--top", "StuckBeforeOpening", "-i", "noise.f32", "-n", 80_000, splits=False)

    def test_a_firing_that_one_thread_never_reaches_does_not_hold_up_an_error(self):
        self.assertIn(b"out of range", self.compare("--top", "StuckBeforeError", "-i", "noise.f32", status=1).stderr)

    def test_a_firing_that_one_thread_never_reaches_does_not_outlast_a_closed_pipe(self):
        for threads in [1, 2, 7]:
            command = [WEIR, "run", PARTS, "--top", "StuckLate", "-i", "noise.f32", "--threads", str(threads)]
            process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, env=os.environ | eager())
            self.enterContext(process)
            self.addCleanup(process.kill)
            process.stdout.read(350_000 * 16 * 4)
            process.stdout.close()
            self.assertEqual(process.wait(TIMEOUT_SECONDS), 0)

    def test_a_loop_that_might_never_end_is_divided_if_every_firing_is_needed(self):
        self.write("root.str", "float->float filter Root { work pop 1 push 1 { float x = 2 + pop(), r = x; "
                   "while (r * r - x > 0.001) r = (r + x / r) / 2; push(r); } }")
        for threads in [1, 2]:
            self.weir("run", "root.str", "-i", "noise.f32", "-o", f"{threads}.f32", "--threads", threads, "--stats",
                      "stats.json", env=eager())
            self.assertEqual(self.threads_used(), threads)
        self.assert_same_bytes((self.folder / "2.f32").read_bytes(), (self.folder / "1.f32").read_bytes())

    def test_a_filter_before_an_error_prints_as_much(self):
        self.compare("--top", "PrintingBeforeError", "-i", "noise.f32", status=1, counted=False)

    def test_a_channel_fills_up_after_the_same_outputs(self):
        """The second branch has two channels, which each hold a little over 2^22 items."""
        np.resize(self.noise, 8_800_000).tofile(self.folder / "long.f32")
        self.compare("--top", "Skewed", "--set", "items=4230000", "-i", "long.f32", "-n", 500_000, counts=[3],
                     counted=False)
        alone = self.compare("--top", "Skewed", "--set", "items=8420000", "-i", "long.f32", status=1, counted=False)
        self.assertIn(b"a channel here is full", alone.stderr)

    def test_inputs_after_a_limit_are_those_that_the_outputs_stand_for(self):
        self.compare("--top", "Decimating", "-i", "noise.f32", "-n", 70_001, how="slices")
        self.assertEqual(self.figure("inputs"), 5 * 70_001)

    def test_examples(self):
        for name, count in [("radar", 600_000), ("gsm_decoder", 60_000), ("fm_radio", 600_000), ("run_length", 90_000)]:
            example = references.EXAMPLES[name]
            self.write("input", example.make_input(count).tobytes())
            self.compare("-i", "input", program=example.path, counts=[3])


class ChoiceTest(ThreadTest):
    def test_heavy_work_gets_threads_unasked(self):
        self.weir("run", PARTS, "--top", "Heavy", "-i", "/dev/zero", "-n", "3e6", "-o", "/dev/null", "--stats",
                  "stats.json", env={"WEIR_THREADS": "2"})
        self.assertEqual(self.threads_used(), 2)

    def test_a_built_program_takes_the_option_then_the_variable_then_its_own_default(self):
        self.weir("build", PARTS, "--top", "Open", "--threads", 1, "-o", "open")
        outputs = set()
        for option, variable, wanted in [([], "", 1), ([], "2", 2), (["--threads", 1], "2", 1)]:
            outputs.add(self.execute("./open", "--set", "gain=3", "-i", "noise.f32", "--stats", "stats.json", *option,
                                     env=eager("slices") | {"WEIR_THREADS": variable}).stdout)
            self.assertEqual(self.threads_used(), wanted)
        self.assertEqual(len(outputs), 1)
        said = self.execute("./open", "--set", "gain=3", env={"WEIR_THREADS": "many"}, status=2).stderr
        self.assertIn(b"WEIR_THREADS takes a positive number, not 'many'", said)

    def test_several_printers_keep_to_one_thread_and_explain_says_why(self):
        self.weir("run", PARTS, "--top", "TwoPrinters", "-n", 9999, "--threads", 2, "--stats", "stats.json",
                  env=eager())
        self.assertEqual(self.threads_used(), 1)
        self.assertIn(b"one thread: its output comes from several filters",
                      self.weir("explain", PARTS, "--top", "TwoPrinters").stdout)

    def test_a_second_output_would_show_how_far_threads_had_run_before_an_error(self):
        self.assertIn(b"one thread: it has two of", self.weir("explain", PARTS, "--top", "Tee").stdout)

    def test_slow_filters_with_state_are_cut_up_and_stay_right(self):
        for top, words in [("Ladder", "(stage 2)"), ("Wide", "across its 32 branches")]:
            self.assertIn(words, self.weir("explain", PARTS, "--top", top, "--cpu", "avx2").stdout.decode())
            self.weir("check", PARTS, "--top", top, "--exact", "-n", 5001)

    def test_explain_shows_the_partition(self):
        text = self.weir("explain", PARTS, "--top", "Heavy", "--threads", 4).stdout.decode()
        self.assertRegex(text, r"4 threads[^\n]*3\.\d times")
        self.assertRegex(text, r"\d+% of filter 'Heavy'")


class LiveInputTest(ThreadTest):
    def start(self, top):
        self.weir("run", PARTS, "--top", top, "-n", 0)
        process = subprocess.Popen([WEIR, "run", PARTS, "--top", top, "--threads", "4", "-o", "out.f32"],
                                   cwd=self.folder, stdin=subprocess.PIPE)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def await_outputs(self, items):
        deadline, path = time.monotonic() + TIMEOUT_SECONDS, self.folder / "out.f32"
        while not path.exists() or path.stat().st_size < 4 * items:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def test_a_pause_brings_out_every_output_and_burns_no_cpu(self):
        process = self.start("Heavy")
        for burst in [1, 2]:
            process.stdin.write(self.noise.tobytes())
            process.stdin.flush()
            self.await_outputs(burst * len(self.noise))
        before = cpu_seconds(process.pid)
        time.sleep(0.5)
        self.assertLess(cpu_seconds(process.pid) - before, 0.05)
        process.stdin.close()
        self.assertEqual(process.wait(TIMEOUT_SECONDS), 0)

    def test_ctrl_c_ends_every_thread(self):
        process = subprocess.Popen([WEIR, "run", PARTS, "--top", "Heavy", "--threads", "4", "-i", "/dev/zero"],
                                   stdout=subprocess.PIPE)
        self.enterContext(process)
        self.addCleanup(process.kill)
        process.stdout.read(4_000_000)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=TIMEOUT_SECONDS)
        self.assertEqual(process.returncode, -signal.SIGINT)
