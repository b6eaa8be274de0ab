"""Programs built with --mpi, on ranks that talk over loopback."""

import os
import signal
import subprocess
import time
from pathlib import Path

from support import TIMEOUT_SECONDS, bytes_written
from thread_support import PARTS, ThreadTest, cpu_seconds, eager

LAUNCHER = ["mpirun", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--mca",
            "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo", "--mca", "plm", "isolated",
            *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]


class MpiTest(ThreadTest):
    def build(self, top):
        self.weir("build", PARTS, "--top", top, "--mpi", "-o", "program")

    def compare(self, top, *arguments, ranks=2, threads=1, how="parts", status=0):
        alone = self.weir("run", PARTS, "--top", top, *arguments, "--threads", 1, status=status)
        together = self.execute(*LAUNCHER, "-n", ranks, "./program", *arguments, "--threads", threads, "--stats",
                                "stats.json", env=eager(how), status=status)
        self.assert_same_bytes(together.stdout, alone.stdout)
        self.assertIn(alone.stderr, together.stderr)
        self.assertGreater(self.threads_used(), 1)

    def test_ranks_give_the_output_of_one_process(self):
        self.build("Branches")
        self.compare("Branches", "-i", "noise.f32")
        self.compare("Branches", "-i", "noise.f32", "-n", 700_001, ranks=3, threads=2)

    def test_ranks_read_slices_of_the_file_and_report_an_error_in_its_place(self):
        self.build("Failing")
        self.compare("Failing", "-i", "noise.f32", how="slices", threads=2)
        self.compare("Failing", "-i", "bad.f32", status=1)

    def test_no_rank_runs_ahead_into_a_firing_that_never_ends(self):
        self.build("StuckBeforeError")
        self.compare("StuckBeforeError", "-i", "noise.f32", ranks=3, status=1)

    def start(self, *arguments, **options):
        self.build("Heavy")
        job = subprocess.Popen([*LAUNCHER, "-n", "2", "./program", *arguments], cwd=self.folder, stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE, **options)
        self.enterContext(job)
        self.addCleanup(job.terminate)
        return job

    def children_of(self, job):
        lists = Path(f"/proc/{job.pid}/task").glob("*/children")
        return sorted(int(pid) for path in lists for pid in path.read_text().split())

    def ranks_of(self, job):
        children = self.children_of(job)
        self.assertEqual(len(children), 2)
        return children

    def test_a_rank_that_dies_ends_the_job_with_an_error(self):
        job = self.start("-i", "/dev/zero", stdin=subprocess.DEVNULL)
        job.stdout.read(4_000_000)
        os.kill(self.ranks_of(job)[1], signal.SIGKILL)
        _, said = job.communicate(timeout=TIMEOUT_SECONDS)
        self.assertNotEqual(job.returncode, 0)
        self.assertIn(b"signal 9", said)

    def test_the_death_of_a_rank_spares_an_existing_output_and_leaves_no_temporary_file(self):
        kept = self.write("kept.f32", b"good")
        for rank in [0, 1]:
            job = self.start("-o", "kept.f32", stdin=subprocess.PIPE)
            job.stdin.write(self.noise[:1000].tobytes())
            job.stdin.flush()
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while not any(bytes_written(pid, self.folder) for pid in self.children_of(job)):
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.01)
            os.kill(self.ranks_of(job)[rank], signal.SIGKILL)
            self.assertNotEqual(job.wait(TIMEOUT_SECONDS), 0)
            self.assertEqual(kept.read_bytes(), b"good")
            self.assertLessEqual({path.name for path in self.folder.glob("kept.f32.*")}, {"kept.f32.partial"})

    def test_idle_ranks_burn_no_cpu(self):
        job = self.start(stdin=subprocess.PIPE)
        job.stdin.write(self.noise[:1000].tobytes())
        job.stdin.flush()
        self.assertEqual(len(job.stdout.read(4000)), 4000)
        ranks = self.ranks_of(job)
        before = sum(map(cpu_seconds, ranks))
        time.sleep(1)
        self.assertLess(sum(map(cpu_seconds, ranks)) - before, 0.1)
        job.communicate(timeout=TIMEOUT_SECONDS)
        self.assertEqual(job.returncode, 0)

    def test_what_cannot_be_spread_is_refused(self):
        said = self.weir("build", PARTS, "--top", "TwoPrinters", "--mpi", "-o", "program", status=1).stderr
        self.assertIn(b"cannot be spread over MPI ranks: its output comes from several filters", said)
        said = self.weir("build", PARTS, "--mpi", "--emit", "c", "-o", "folder", status=2).stderr
        self.assertIn(b"cannot go with --emit c", said)
