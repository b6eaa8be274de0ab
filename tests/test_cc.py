"""`weir cc` does all that clang does, and the programs that it links again behave as they did."""

import os
import signal
import subprocess
import time

from cc_support import MAIN, WORK, CcTest, work_line
from support import TIMEOUT_SECONDS, WEIR

LINE = work_line()


def announcing(name: str, priority: str = "") -> str:
    return (f'int puts(const char *);\n'
            f'__attribute__((constructor{priority})) static void before(void) {{ puts("{name}"); }}\n'
            f'__attribute__((destructor{priority})) static void after(void) {{ puts("~{name}"); }}\n')


class Compiling(CcTest):
    def test_objects_have_clangs_code_and_suit_other_tools(self):
        self.write("data.c", "int counter; const int limit = 3;\n")
        self.cc("-Wall -Wextra -Werror -c main.c work.c data.c")
        self.execute("clang-19", "-O2", "-c", "work.c", "-o", "plain.o")
        listings = [self.output("objdump", "-dr", name).replace(name, "") for name in ("work.o", "plain.o")]
        self.assertEqual(*listings)
        symbols = self.execute("nm", "data.o")
        self.assertEqual((symbols.stdout.split()[1::3], symbols.stderr), ([b"B", b"R"], b""))
        self.execute("ar", "rc", "libwork.a", "work.o")
        self.execute("ranlib", "libwork.a")
        self.assertEqual(self.execute("gcc", "main.o", "libwork.a", "-o", "other").stderr, b"")
        self.assert_runs("other", LINE, parallel=False)
        self.assertNotIn(".lto", self.output("readelf", "-S", "other"))

    def test_other_calls_are_clangs(self):
        self.write("start.s", ".globl answer\nanswer: .byte 42\n")
        for arguments in ("--version", "-dumpmachine", "-print-prog-name=ld", "-O2 -E main.c", "-MM main.c",
                          "-O2 -S work.c -o -", "-Werror -c start.s", "missing.c", "-c", "-fno-such main.c"):
            with self.subTest(arguments):
                theirs = subprocess.run(["clang-19", *arguments.split()], cwd=self.folder, capture_output=True)
                ours = self.weir("cc", *arguments.split(), status=theirs.returncode)
                self.assertEqual((ours.stdout, ours.stderr), (theirs.stdout, theirs.stderr))

    def test_the_default_level_is_2(self):
        self.assertIn(b"__OPTIMIZE__", self.weir("cc", "-E", "-dM", "-xc", "-").stdout)
        self.assertNotIn(b"__OPTIMIZE__", self.weir("cc", "-O0", "-E", "-dM", "-xc", "-").stdout)

    def test_stdin_response_files_and_odd_names(self):
        self.write('a (1) "b".c', WORK)
        self.write("inner", '"a (1) \\"b\\".c" -o \'the work.o\'')
        self.write("outer", "-c @inner\n")
        self.cc("@outer")
        self.execute("ar", "rc", "lib (2).a", "the work.o")
        self.weir("cc", "-x", "c", "-", "-x", "none", "lib (2).a", stdin=MAIN.encode())
        self.assert_runs("a.out", LINE)

    def test_a_command_too_long_for_the_system(self):
        self.write("long", "main.c work.c" + f" -L{'./' * 1000}" * 1500)
        self.cc("@long")
        self.assert_runs("a.out", LINE)

    def test_some_flags_ask_for_plain_clang(self):
        for flag in ("-O0", "-fsanitize=undefined", "-flto"):
            with self.subTest(flag):
                self.cc(f"{flag} main.c work.c")
                self.assert_runs("a.out", LINE, parallel=False)

    def test_errors_and_warnings_come_once(self):
        self.write("bad.c", "int f(void) {\n    return missing;\n}\n")
        said = self.weir("cc", "bad.c", "main.c", status=1).stderr
        self.assertEqual(said.count(b"bad.c:2:12: error: use of undeclared identifier"), 1)
        said = self.weir("cc", "main.c", status=1).stderr
        self.assertEqual(said.count(b"undefined reference to `work'"), 1)
        self.assertFalse((self.folder / "a.out").exists())
        self.write("risky.c", "char *tmpnam(char *);\nchar *name(void) { int idle; return tmpnam(0); }\n")
        said = self.weir("cc", "-Wall", "main.c", "work.c", "risky.c").stderr
        self.assertEqual((said.count(b"unused variable"), said.count(b"is dangerous")), (1, 1))

    def test_an_interrupt_leaves_no_files(self):
        temporary = self.folder / "temporary"
        temporary.mkdir()
        with subprocess.Popen([WEIR, "cc", "-xc", "-"], cwd=self.folder, stdin=subprocess.PIPE,
                              env=os.environ | {"TMPDIR": str(temporary)}) as process:
            while not any(temporary.iterdir()) and process.poll() is None:
                time.sleep(0.01)
            process.terminate()
            self.assertEqual(process.wait(TIMEOUT_SECONDS), -signal.SIGTERM)
        self.assertEqual(list(temporary.iterdir()), [])


class Linking(CcTest):
    def test_kinds_of_executable_and_linker(self):
        self.write("order.c", announcing("first"))
        self.cc("-g -c main.c work.c order.c")
        for flags in ("", "-no-pie", "-static", "-static-pie", "-fuse-ld=gold", "-Wl,--gc-sections,-z,now"):
            with self.subTest(flags):
                self.cc(f"main.o work.o order.o {flags}")
                self.assert_runs("a.out", f"first\n{LINE}~first\n")
        self.assertIn("work.c", self.output("readelf", "--debug-dump=decodedline", "a.out"))

    def test_archives_give_only_the_members_that_are_needed(self):
        self.write("one/part.c", announcing("idle") + "int idle;\n")
        self.write("two/part.c", WORK + announcing("used"))
        self.cc("-c main.c")
        for folder in ("one", "two"):
            self.cc(f"-c {folder}/part.c -o {folder}/part.o")
        self.execute("ar", "qc", "librt.a", "one/part.o", "two/part.o")
        self.execute("ar", "qcT", "one/libthin.a", "one/part.o", "two/part.o")
        for flags in ("-L. -lrt", "one/libthin.a", "librt.a -fuse-ld=gold", "one/libthin.a -fuse-ld=gold"):
            with self.subTest(flags):
                self.cc(f"main.o {flags}")
                self.assert_runs("a.out", f"used\n{LINE}~used\n")
        self.cc("main.o -Wl,--whole-archive librt.a -Wl,--no-whole-archive")
        self.assert_runs("a.out", f"idle\nused\n{LINE}~used\n~idle\n")

    def test_foreign_objects_see_and_override(self):
        self.write("main.c", MAIN.replace("(void)words;", 'printf("%d %d %d\\n", foreign(), hook(), shared + own);')
                   .replace("int main", "int shared, foreign(void);\n_Thread_local int own = 20;\n"
                            "int helper(void) { return 5; }\n"
                            "__attribute__((weak)) int hook(void) { return 1; }\nint main"))
        self.write("foreign.c", "int shared = 300, helper(void);\nextern _Thread_local int own;\n"
                   "int hook(void) { return 2; }\nint foreign(void) { return own++ + helper(); }\n")
        self.write("idle.c", announcing("idle") + "int idle(void) { return 0; }\n")
        self.write("dead.c", "int idle(void);\nint never_called(void) { return idle(); }\n")
        self.execute("gcc", "-c", "foreign.c", "idle.c")
        self.execute("ar", "rc", "libforeign.a", "foreign.o", "idle.o")
        self.cc("-fcommon main.c work.c dead.c libforeign.a")
        self.assert_runs("a.out", f"idle\n25 2 321\n{LINE}~idle\n")

    def test_constructors_keep_their_order(self):
        for name, priority in {"a": "", "b": "", "early": "(200)", "foreign": ""}.items():
            self.write(f"{name}.c", announcing(name, priority))
        self.cc("-c main.c work.c a.c b.c early.c")
        self.execute("gcc", "-c", "foreign.c")
        for names, parallel in {"foreign b a": True, "a b foreign": True, "a foreign b": False}.items():
            with self.subTest(names):
                self.cc(f"main.o work.o {names.replace(' ', '.o ')}.o early.o")
                order = ["early", *names.split()]
                self.assert_runs("a.out", "".join(f"{name}\n" for name in order) + LINE
                                 + "".join(f"~{name}\n" for name in reversed(order)), parallel)

    def test_symbols_that_only_the_linker_or_assembly_names(self):
        self.write("names.c", """
            #include <stdio.h>
            unsigned __real_work(unsigned), other_name(void), from_assembly(void);
            unsigned __wrap_work(unsigned seed) { puts("wrapped"); return __real_work(seed); }
            unsigned target(void) { return 7; }
            unsigned kept(void) { return 8; }
            __attribute__((section("items"))) int first = 1;
            __attribute__((section("items"))) int second = 2;
            extern int __start_items[];
            __attribute__((constructor)) static void show(void) {
                printf("%u %u %d %d\\n", other_name(), from_assembly(), __start_items[0], __start_items[1]);
            }""")
        self.write("assembly.c", 'unsigned inner(void) { return 9; }\n'
                   '__asm__(".globl from_assembly\\n.set from_assembly, inner");\n')
        self.cc("main.c work.c names.c assembly.c -Wl,--wrap=work,--defsym,other_name=target -u kept")
        self.assert_runs("a.out", f"7 9 1 2\nwrapped\n{LINE}")
        self.assertIn(" T kept\n", self.output("nm", "a.out"))

    def test_shared_libraries_export_the_same_and_can_be_interposed(self):
        self.write("library.c", '__attribute__((noinline)) int level(void) { extern int base; return base; }\n'
                   '__attribute__((visibility("hidden"))) int base = 1;\n')
        self.write("caller.c", "int level(void), from_program(void);\n"
                   "int ask(void) { return level() + from_program(); }\n")
        self.cc("-shared -fPIC work.c library.c caller.c -o libwork.so")
        self.assertTrue(self.is_parallel("libwork.so"))
        self.assertEqual(self.output("nm", "-Dj", "--defined-only", "libwork.so").split(), ["ask", "level", "work"])
        self.write("user.c", MAIN.replace("(void)words;", 'int ask(void); printf("%d\\n", ask());')
                   + "int level(void) { return 40; }\nint from_program(void) { return 2; }\n")
        self.cc("user.c -L. -lwork")
        self.assertEqual(self.output("./a.out"), f"42\n{LINE}")
        self.cc("-shared work.c -o libwork.so")
        self.cc("main.c -L. -lwork")
        self.assertEqual((self.output("./a.out"), self.is_parallel("libwork.so")), (LINE, True))

    def test_a_function_that_can_be_replaced_is_not_trusted(self):
        self.write("open.c", WORK.replace("static unsigned churn", "__attribute__((noinline)) unsigned churn"))
        self.cc("-fPIC -c open.c")
        for flag, parallel in {"": False, "-Wl,-Bsymbolic-functions": True}.items():
            self.cc(f"-shared open.o {flag}")
            self.assertEqual(self.is_parallel("a.out"), parallel)

    def test_exported_symbols_stay_for_dlsym(self):
        self.write("finder.c", "#include <dlfcn.h>\n#include <stdio.h>\nint found = 6;\n"
                   "__attribute__((constructor)) static void find(void) {\n"
                   '    printf("%d\\n", *(int *)dlsym(dlopen(0, RTLD_NOW), "found"));\n}\n')
        self.cc("-rdynamic main.c work.c finder.c")
        self.assert_runs("a.out", f"6\n{LINE}")

    def test_objects_that_other_tools_changed_are_taken_as_they_are(self):
        self.write("extra.c", announcing("extra"))
        self.cc("-c main.c work.c")
        self.execute("gcc", "-c", "extra.c")
        self.cc("-r work.o extra.o -o both.o")
        self.cc("main.o both.o")
        self.assert_runs("a.out", f"extra\n{LINE}~extra\n", parallel=False)

    def test_a_program_with_its_own_malloc_stays_serial(self):
        self.write("heap.c", "static _Alignas(16) char heap[1 << 16], *next = heap;\n"
                   "void *malloc(unsigned long bytes) { return (next += (bytes + 15) & -16) - ((bytes + 15) & -16); }\n"
                   "void free(void *block) { (void)block; }\n")
        self.assertIn(b"its own 'malloc'", self.weir("cc", "--explain", "main.c", "work.c", "heap.c").stderr)
        self.assert_runs("a.out", LINE, parallel=False)

    def test_stdio_keeps_its_locks_only_if_the_program_can_have_threads(self):
        self.write("main.c", MAIN.replace("(void)words;", "putc(**words, stdout);"))
        self.write("threads.c", "#include <pthread.h>\nvoid *const start = pthread_create;\n")
        for extra, unlocked in {"": True, "threads.c": False}.items():
            self.cc(f"main.c work.c {extra}")
            self.assert_runs("a.out", f".{LINE}")
            self.assertEqual(" putc_unlocked" in self.output("nm", "a.out"), unlocked)

    def test_what_the_linker_prints_is_passed_on(self):
        self.cc("-c main.c work.c")
        for flag in ("-Wl,--version", "-Wl,-t"):
            self.assertEqual(self.weir("cc", "main.o", "work.o", flag).stdout,
                             self.execute("clang-19", "main.o", "work.o", flag).stdout)
        self.cc("main.o work.o -o /dev/null")

    def test_a_failed_second_link_leaves_the_serial_program(self):
        self.write("once", '#!/bin/sh\n[ -e linked ] && { echo "not again" >&2; exit 1; }\n: >linked\nexec ld "$@"\n')
        (self.folder / "once").chmod(0o755)
        said = self.weir("cc", "main.c", "work.c", f"--ld-path={self.folder}/once").stderr
        self.assertEqual(said, b"weir: warning: 'a.out' stays serial, since linking it again failed:\nnot again\n")
        self.assert_runs("a.out", LINE, parallel=False)


class BuildSystems(CcTest):
    def test_make(self):
        self.write("Makefile", "CFLAGS = -MMD -Wall -Werror\nmain: main.o libwork.a\nlibwork.a: libwork.a(work.o)\n")
        self.execute("make", f"CC={WEIR} cc")
        self.assert_runs("main", LINE)
        self.assertEqual((self.folder / "main.d").read_text(), "main.o: main.c\n")

    def test_cmake(self):
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(work C)\n"
                   "add_library(work STATIC work.c)\nadd_executable(main main.c)\ntarget_link_libraries(main work)\n"
                   'message("${CMAKE_C_COMPILER_ID} ${CMAKE_SIZEOF_VOID_P} ${CMAKE_C_IMPLICIT_LINK_LIBRARIES}")\n')
        said = self.execute("cmake", "-GNinja", ".", env={"CC": f"{WEIR} cc"}).stderr
        self.assertRegex(said, rb"^Clang 8 gcc;.*\bc;")
        self.execute("ninja")
        self.assert_runs("main", LINE)

    def test_probes_as_autoconf_makes_them(self):
        for function, status in {"strdup": 0, "no_such_function": 1}.items():
            self.write("conftest.c", f"char {function}(void);\nint main(void) {{ return {function}(); }}\n")
            self.weir("cc", "-o", "conftest", "-g", "-O2", "-w", "conftest.c", status=status)
            self.assertEqual((self.folder / "conftest").exists(), status == 0)
        self.assertIn(b"clang version", self.weir("cc", "-v").stderr)
        self.weir("cc", "-qversion", status=1)


class Pragma(CcTest):
    LOOP = "void NAME(int *to, const int *from, int count) {\n    PRAGMA\n" \
           "    for (int i = 0; i < count; i++) to[i] = from[i] + __LINE__;\n    int idle;\n}\n"

    def loop(self, name: str, pragma: str) -> str:
        return self.LOOP.replace("NAME", name).replace("PRAGMA", pragma)

    def test_it_marks_the_loop_and_changes_nothing_else(self):
        self.write("include/header.h", self.loop("second", '_Pragma("weir independent")'))
        self.write("loop.c", self.loop("first", "# pragma weir independent /* a\n b */") + "#include <header.h>\n")
        result = self.weir("cc", "-Wall", "-Iinclude", "-MMD", "-S", "-emit-llvm", "-O0", "loop.c", "-o", "loop.ll")
        self.assertRegex(result.stderr, rb"(?s)^loop.c:5:9: warning: unused.*header.h:4:9: warning: unused.*2 warnings")
        self.assertEqual((self.folder / "loop.d").read_text(), "loop.ll: loop.c include/header.h\n")
        code = (self.folder / "loop.ll").read_text()
        mark = next(line.split()[0] for line in code.splitlines() if 'initiationinterval", i32 31337' in line)
        self.assertEqual(code.count(f", {mark}}}"), 2)
        self.assertRegex(code, r"add nsw i32 %\d+, 4\n")
        self.assertIn(b"#pragma weir independent\n", self.weir("cc", "-E", "-Iinclude", "loop.c").stdout)

    def test_a_wrong_one_is_an_error_where_it_is_compiled(self):
        self.write("loop.c", "#ifdef WRONG\n" + self.loop("first", "#pragma weir indepedent") + "#endif\n")
        self.cc("-c loop.c")
        self.assertRegex(self.weir("cc", "-DWRONG", "-c", "loop.c", status=1).stderr,
                         rb"^loop.c:3:\d+: error: unknown pragma 'weir indepedent'; weir has only 'weir independent'")


class RunAndBuild(CcTest):
    def test_both_parallelise_but_not_at_level_0(self):
        self.assertEqual(self.weir("run", "main.c", "work.c", "--", "x").stdout.decode(), work_line(2))
        for level, parallel in {"-O2": True, "-O0": False}.items():
            self.weir("build", "main.c", "work.c", level, "-ffast-math", "-o", "built")
            self.assert_runs("built", LINE, parallel)

    def test_threads_reach_the_program(self):
        self.write("show.c", '#include <stdio.h>\n#include <stdlib.h>\nint main() { puts(getenv("WEIR_THREADS")); }\n')
        self.assertEqual(self.weir("run", "show.c", "--threads", 3).stdout, b"3\n")
