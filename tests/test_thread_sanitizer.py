"""ThreadSanitizer finds nothing in the host or in generated code."""

from support import WEIR
from thread_support import PARTS, ThreadTest, eager

RUNS = [("Branches", "noise.f32", "parts", 0), ("Transforms", "noise.f32", "slices", 0),
        ("FailingLate", "bad.f32", "parts", 1), ("Messages", "noise.f32", "parts", 0),
        ("Growing", "noise.f32", "parts", 0)]


class ThreadSanitizerTest(ThreadTest):
    def test_no_races(self):
        host = WEIR.parent / "libweir_tsan_host.a"
        for top, source, how, status in RUNS:
            with self.subTest(top):
                self.write("program.c", self.weir("explain", PARTS, "--top", top, "--dump-c").stdout)
                self.execute("clang-19", "-O1", "-g", "-w", "-march=native", "-fsanitize=thread", "program.c", host,
                             "-lsndfile", "-ljansson", "-lm", "-o", "program")
                lanes = [["-n", 90_000, "--in-channels", 3, "--channels", "each"]] if top == "Messages" else []
                for more in [[], ["-n", 150_000], *lanes]:
                    result = self.execute("./program", "-i", source, "--threads", 4, "--stats", "stats.json", *more,
                                          env=eager(how), status=0 if more else status)
                    self.assertNotIn(b"ThreadSanitizer", result.stderr)
                    self.assertGreater(self.threads_used(), 1)
