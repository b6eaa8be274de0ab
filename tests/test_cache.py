"""When `weir run` takes a program from the cache, and when it must not."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

from support import WeirTest

MAIN = """
import "part.str";
void->void pipeline Main(int offset) { add Source(offset); add Printer(); }
int->void filter Printer { work pop 1 { println(pop()); } }
"""
COUNTING_COMPILER = '#!/bin/sh\necho >> "$(dirname "$0")/compilations"\nexec clang-19 "$@"\n'


def part(value):
    return f"void->int filter Source(int offset) {{ work push 1 {{ push({value} + offset); }} }}\n"


class CacheTest(WeirTest):
    def setUp(self):
        super().setUp()
        self.write("main.str", MAIN)
        self.write("part.str", part(10))
        self.compiler = self.write("cc", COUNTING_COMPILER)
        self.compiler.chmod(0o755)
        self.log = self.write("compilations", "")
        self.cache = self.folder / "cache"
        self.env = {"WEIR_CC": str(self.compiler), "WEIR_CACHE": str(self.cache)}

    def first_value(self, *options, offset=0, program="main.str", **more):
        result = self.weir("run", program, "--set", f"offset={offset}", "-n", 1, *options, env=self.env, **more)
        self.assertEqual(result.stderr, b"")
        return int(result.stdout)

    def assert_run(self, value, compiles, *options, **more):
        self.log.write_text("")
        self.assertEqual(self.first_value(*options, **more), value)
        self.assertEqual(self.log.read_text() != "", compiles)

    def test_an_unchanged_program_starts_no_compiler(self):
        self.assert_run(10, True)
        self.assert_run(10, False)
        os.utime(self.folder / "part.str")
        self.assert_run(10, False, "--stats", "stats.json", "--threads", 2)

    def test_a_named_cpu_is_not_looked_up_again(self):
        cpu = {"x86_64": "x86-64", "aarch64": "armv8-a"}[os.uname().machine]
        self.assert_run(10, True)
        self.assert_run(10, True, "--cpu", cpu)
        self.assert_run(10, False, "--cpu", cpu)

    def test_options_have_entries_of_their_own(self):
        for compiles in [True, False]:
            self.assert_run(10, compiles)
            self.assert_run(11, compiles, offset=1)
            self.assert_run(10, compiles, "-O0")
            self.assert_run(10, compiles, "--exact")
            self.assert_run(10, compiles, program="./main.str")

    def test_edits_are_seen_whatever_their_time(self):
        self.assert_run(10, True)
        before = (self.folder / "part.str").stat()
        os.utime(self.write("part.str", part(20)), ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assert_run(20, True)
        self.write("main.str", MAIN.replace("pop())", "-pop())"))
        self.assert_run(-20, True)
        (self.folder / "part.str").unlink()
        result = self.weir("run", "main.str", "--set", "offset=0", "-n", 1, env=self.env, status=1)
        self.assertIn(b"part.str", result.stderr)

    def test_the_same_text_elsewhere_has_its_own_imports(self):
        self.assert_run(10, True)
        self.write("other/main.str", MAIN)
        self.write("other/part.str", part(30))
        self.assert_run(30, True, cwd=self.folder / "other")

    def test_a_new_compiler_is_seen(self):
        self.assert_run(10, True)
        self.write("cc", COUNTING_COMPILER + "# the next release\n")
        self.assert_run(10, True)

    def test_damaged_entries_are_rebuilt(self):
        self.assert_run(10, True)
        (entry,) = self.cache.iterdir()
        good = entry.read_bytes()
        for damaged in [b"", good[:2000], good[:2000] + bytes([good[2000] ^ 1]) + good[2001:]]:
            entry.write_bytes(damaged)
            self.assert_run(10, True)
        self.assert_run(10, False)

    def test_it_is_private_and_under_the_users_cache_folder(self):
        self.env |= {"WEIR_CACHE": "", "XDG_CACHE_HOME": str(self.cache)}
        self.assert_run(10, True)
        (entry,) = (self.cache / "weir").iterdir()
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in [entry.parent, entry]], [0o700, 0o600])

    def test_a_cache_that_cannot_be_written_only_costs_time(self):
        self.write("cache", "a file where the folder should be")
        self.assert_run(10, True)
        self.assert_run(10, True)

    def test_runs_may_race(self):
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(lambda _: self.first_value(), range(4))), [10] * 4)
        self.assertEqual(len(list(self.cache.iterdir())), 1)
        self.assert_run(10, False)
