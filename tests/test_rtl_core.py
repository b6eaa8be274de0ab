"""The Verilog of whole processors, against the simulator: output, exit status and the exact count of cycles.

By hand, for more machines, each under Verilator and Icarus and through Verilator's lint:

    python3 test_rtl_core.py [--seeds FIRST END] [--harsh] [--frozen] [--program FILE.c] [MACHINE...]
"""

import argparse
import json
import random
import re
import shutil
import struct
import sys
import tempfile
from pathlib import Path
from typing import Any

from random_machines import random_machine
from support import ROOT, WEIR, Result, execute
from tta_support import Description, MachineTest, shipped, without_units

WORKOUT, HOST_CALLS, FAULTS = (ROOT / "tests" / "rtl" / f"{name}.c" for name in ("workout", "host_calls", "faults"))
LOADER = ROOT / "tests" / "rtl" / "loader.v"
WORKOUT_OUTPUT = b"b1ed1ffe\nb8bd330a\n1f5ba401\n"
LEAST_CYCLES, MAX_CYCLES = 100, 20_000_000
SUMMARY = re.compile(rb"(.*?)(exit status \d+|fault|input ended|stopped) after (\d+) cycles\n", re.DOTALL)
SUMS = """
int->int pipeline Main { add Sums(); }
int->int filter Sums() { work peek 3 pop 1 push 2 { push(peek(0) + peek(2)); push(100 / (pop() + 1)); } }
"""
ECHO = """
unsigned weir_op_receive(void);
void weir_op_send(unsigned word);
int main(void) { for (;;) weir_op_send(weir_op_receive() * 3); }
"""

Ending = tuple[bytes, int, int]  # the output, the exit status and the cycles


def harsh_machine(seed: int) -> Description:
    """A random machine with what random_machines.py leaves out: caches, more ports on a memory and a deep pipeline."""
    chance, machine = random.Random(seed), random_machine(seed)
    machine["delay_slots"] = seed % 8
    memory = machine["memories"][0]
    memory["bytes"] = chance.choice([8192, 12288, 40000])
    memory["cache"] = {"lines": chance.choice([1, 2, 16]), "line_bytes": chance.choice([4, 16, 64]),
                       "miss_cycles": chance.choice([1, 2, 7])}
    machine["units"].append({"name": "more_lsu", "operations": ["@loads", "@stores"], "latency": chance.randint(1, 3)})
    return machine


def checked(*command: object, cwd: Path) -> bytes:
    result = execute(*command, cwd=cwd)
    assert result.returncode == 0, f"{result.args} said:\n{(result.stdout + result.stderr).decode()[-3000:]}"
    return result.stdout + result.stderr


def run(folder: Path, program: object, *options: object, stdin: bytes = b"") -> Ending:
    (folder / "stats.json").unlink(missing_ok=True)
    result = execute(WEIR, "run", program, "--stats", "stats.json", "--max-cycles", MAX_CYCLES, *options, cwd=folder,
                     stdin=stdin)
    assert b"error:" not in result.stderr, result.stderr.decode()
    return result.stdout, result.returncode, json.loads((folder / "stats.json").read_text())["cycles"]


def compile_bench(design: Path) -> None:
    sources = sorted(design.glob("*.v"))
    said = checked("verilator", "--lint-only", "-Wall", *sources, cwd=design)
    said += checked("iverilog", "-g2005", "-o", "bench", *sources, *design.glob("sim/*.v"), cwd=design)
    assert not said, said.decode()


def emit(folder: Path, program: object, *options: object) -> Path:
    """Write a design, lint it, and compile its bench with Icarus."""
    design = folder / "design"
    shutil.rmtree(design, ignore_errors=True)
    checked(WEIR, "build", program, "--emit", "verilog", "-o", design, *options, cwd=folder)
    compile_bench(design)
    return design


def bench(design: Path, *options: str) -> tuple[bytes, str, int]:
    said = checked("vvp", "-n", "bench", *options, cwd=design)
    match = SUMMARY.fullmatch(said)
    assert match, said.decode(errors="replace")
    return match[1], match[2].decode(), int(match[3])


def compare(folder: Path, program: Path, target: object, *options: str, verilator: bool = True,
            icarus: bool = True) -> int:
    """Return the cycles. The options are for the Verilog alone."""
    output, status, cycles = expected = run(folder, program, "--target", target)
    assert output and cycles >= LEAST_CYCLES, f"the simulator gives {expected}, which is too little to compare"
    if verilator:
        found = run(folder, program, "--target", target, "--rtl", *options)
        assert found == expected, f"Verilator gives {found}, and the simulator {expected}"
    if icarus:
        ending = bench(emit(folder, program, "--target", target, *options), f"+max_cycles={2 * cycles}")
        assert ending == (output, f"exit status {status}", cycles), f"Icarus gives {ending}, the simulator {expected}"
    return cycles


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def sent(output: bytes) -> list[int]:
    return [int(line.split()[1], 16) for line in output.splitlines()]


def path_without(folder: Path, missing: str) -> Path:
    tools = folder / f"without {missing}"
    tools.mkdir()
    for tool in Path("/usr/bin").iterdir():
        if tool.name != missing:
            (tools / tool.name).symlink_to(tool)
    return tools


def bare_machine() -> Description:
    """All its input and output go through host calls, from either of two ports of a cached memory."""
    machine = without_units(shipped("tiny"), "console", "stream")
    machine["units"].append({"name": "more_lsu", "operations": ["@loads", "@stores"]})
    return machine | {"delay_slots": 3,
                      "memories": [{"name": "data", "bytes": 49152,
                                    "cache": {"lines": 4, "line_bytes": 16, "miss_cycles": 3}}]}


class UnderVerilator(MachineTest):
    def agree(self, *arguments: object, **options: Any) -> Result:
        """Run on the simulator and on the Verilog, which must print the same and give the same figures."""
        runs = [self.figures("run", *more, *arguments, **options) for more in ([], ["--rtl"])]
        simulated, verilated = ((result.stdout, result.stderr,
                                 {key: value for key, value in figures.items() if not key.endswith("seconds")})
                                for result, figures in runs)
        self.assertEqual(verilated, simulated)
        self.assertGreater(verilated[2]["cycles"], 0)
        return runs[1][0]

    def test_c(self) -> None:
        for more in [], ["--profile"]:
            self.assertEqual(self.agree(WORKOUT, "--target", "tiny", *more, status=8).stdout, WORKOUT_OUTPUT)

    def test_frozen(self) -> None:
        self.assertEqual(self.agree(WORKOUT, "--target", "tiny", "--frozen", status=8).stdout, WORKOUT_OUTPUT)

    def test_host_calls(self) -> None:
        for target in "tiny", self.write_machine(bare_machine()):
            result = self.agree(HOST_CALLS, "--target", target, "--", "one", "two", stdin=b"abcde", status=300 % 256)
            self.assertEqual(result.stdout, b"3 two 5 .abcde.........\ntten and read\n0\n")

    def test_streams(self) -> None:
        self.write("sums.str", SUMS)
        self.write("echo.c", ECHO)
        for target in "tiny", self.write_machine(bare_machine()):
            result = self.agree("sums.str", "--target", target, stdin=words(0, 1, 2, 3, 4))
            self.assertEqual(result.stdout, words(2, 100, 4, 50, 6, 33))
            result = self.agree("sums.str", "--target", target, "-n", 3, stdin=words(0, 1, 2, 3, 4))
            self.assertEqual(result.stdout, words(2, 100, 4))
            self.assertEqual(self.agree("echo.c", "--target", target, stdin=words(1, 5)).stdout, words(3, 15))

    def test_faults_have_the_simulators_cause_and_line(self) -> None:
        for fault in range(8):
            with self.subTest(fault):
                result = self.agree(FAULTS, f"-DFAULT={fault}", "--target", "tiny", "--max-cycles", 200_000, status=1)
                self.assertEqual(result.stdout, b"before\n")
                self.assertIn(b"faults.c:", result.stderr)

    def test_another_program_needs_no_build(self) -> None:
        self.weir("run", WORKOUT, "--target", "tiny", "--rtl", status=8)
        self.write("five.c", "int main(void) { return 5; }")
        self.weir("run", "five.c", "--target", "tiny", status=5)
        self.weir("run", "five.c", "--target", "tiny", "--rtl", status=5, env={"TMPDIR": str(self.folder / "none")})

    def test_missing_tools_are_named(self) -> None:
        for missing in "verilator", "g++":
            tools = path_without(self.folder, missing)
            result = self.weir("run", WORKOUT, "--target", "tiny", "--rtl", status=1, env={"PATH": str(tools)})
            self.assertIn(f"install the package {missing}", result.stderr.decode())


class UnderIcarus(MachineTest):
    def test_shipped_machines(self) -> None:
        for target in "tiny", "tta", "wide":
            compare(self.folder, WORKOUT, target, verilator=False)

    def test_every_number_of_delay_slots_with_caches(self) -> None:
        for seed in range(8):
            with self.subTest(seed):
                compare(self.folder, WORKOUT, self.write_machine(harsh_machine(seed)), verilator=False)

    def test_several_memories(self) -> None:
        compare(self.folder, ROOT / "tests/c/other_memory.c", ROOT / "tests/machines/assorted.json", verilator=False)

    def test_names_are_safe(self) -> None:
        machine = shipped("tiny") | {"name": "weir"}
        machine["buses"] = [{"name": name, "immediate_bits": 16} for name in ("memory0", "verilator", "b1")]
        for part, name in zip(machine["register_files"] + machine["units"] + machine["memories"],
                              "module reg Reg top ram console in out synopsys".split()):
            part["name"] = name
        machine["units"][0] |= {"inputs": [{"name": "clk"}, {"name": "run"}], "outputs": [{"name": "wire"}]}
        machine["units"][3]["inputs"] = [{"name": "data"}]
        compare(self.folder, WORKOUT, self.write_machine(machine), verilator=False)
        design = emit(self.folder, WORKOUT, "--target", self.write_machine(shipped("tiny") | {"name": "9 */ ../é\n"}))
        self.assertEqual(bench(design)[0], WORKOUT_OUTPUT)

    def test_waiting_streams_lose_nothing(self) -> None:
        self.write("words", words(*range(1, 30)))
        self.write("echo.c", ECHO)
        for target in "tiny", self.write_machine(bare_machine()):
            output, ending, _ = bench(emit(self.folder, "echo.c", "--target", target), "+input=../words", "+stalls")
            self.assertEqual((sent(output), ending), (list(range(3, 90, 3)), "input ended"))
            self.assertEqual(bench(emit(self.folder, WORKOUT, "--target", target), "+stalls")[0], WORKOUT_OUTPUT)

    def test_host_calls_with_no_host(self) -> None:
        output, ending, _ = bench(emit(self.folder, HOST_CALLS, "--target", self.write_machine(bare_machine())))
        self.assertEqual((output, ending), (b"1  0 ...............\n", "exit status 44"))

    def test_faults_raise_error(self) -> None:
        for fault in range(4):
            with self.subTest(fault):
                design = emit(self.folder, FAULTS, f"-DFAULT={fault}", "--target", "tiny")
                self.assertEqual(bench(design, "+max_cycles=50000")[:2], (b"before\n", "fault"))

    def test_a_stream_program_takes_bare_items(self) -> None:
        design = emit(self.folder, self.write("sums.str", SUMS), "--target", "tiny")
        self.write("words", words(*range(40)))
        output, ending, _ = bench(design, "+input=../words", "+stalls")
        self.assertEqual(sent(output), [word for i in range(38) for word in (2 * i + 2, 100 // (i + 1))])
        self.assertEqual(ending, "exit status 0")
        self.write("words", words(0, 2**32 - 1, 2, 3))
        self.assertEqual(bench(design, "+input=../words")[1], "fault")


class Loading(MachineTest):
    def test_another_program_replaces_one_that_waits(self) -> None:
        """The machine has instructions of several words, and a cached memory of two banks."""
        options = "--target", self.write_machine(bare_machine() | {"name": "tiny", "instructions": 2048})
        emit(self.folder, WORKOUT, *options).rename(self.folder / "next")
        design = emit(self.folder, self.write("echo.c", ECHO), *options)
        bits = 4 * len((design / "tiny_processor_instructions.hex").read_text().split()[0])
        checked("iverilog", "-o", "bench", f"-Ploader.BITS={bits}", "-f", "tiny_top.f", LOADER, cwd=design)
        self.assertEqual(bench(design)[:2], (WORKOUT_OUTPUT, "exit status 8"))


class Writing(MachineTest):
    def test_a_design_is_written_whole_or_not_at_all(self) -> None:
        def contents() -> dict[Path, bytes]:
            return {path: path.read_bytes() for path in self.folder.glob("design/**/*") if path.is_file()}

        build = ["build", "--target", "tiny", "--emit", "verilog", "-o", "design"]
        self.weir(*build, self.write("echo.c", ECHO))
        (self.folder / "design/tiny_top.v").unlink()
        (self.folder / "design/tiny_top.v").mkdir()
        before = contents()
        self.assertIn(b"tiny_top.v': Is a directory", self.weir(*build, WORKOUT, status=1).stderr)
        self.assertEqual(contents(), before)
        (self.folder / "design/tiny_top.v").rmdir()
        result = self.execute("sh", "-c", 'trap "" XFSZ; ulimit -f 1000; exec "$@"', "sh", WEIR, *build, WORKOUT,
                              "--memory", "4M", status=1)
        self.assertIn(b"memory0.hex': File too large", result.stderr)
        self.assertEqual(contents(), before)


class MemorySizes(MachineTest):
    def note(self, text: str, *options: object) -> str:
        self.write("sized.c", text)
        return self.weir("build", "sized.c", "--target", "tiny", "--emit", "verilog", "-o", "design",
                         *options).stderr.decode()

    def test_static_data_needs_no_more(self) -> None:
        note = self.note("volatile int table[400]; int main(void) { return table[3]; }")
        self.assertIn("and 2048 bytes of data", note)
        self.assertNotIn("heap", note)
        self.assertIn("SERVES_CALLS = 0", (self.folder / "design/tiny_top.v").read_text())

    def test_spilled_values_are_static_data(self) -> None:
        """The table all but fills a power of two, and the slots lie past it."""
        names = [f"v{i}" for i in range(120)]
        self.write("sized.c", "volatile int table[440]; int main(void) {"
                   + "".join(f"int {name} = table[0];" for name in names)
                   + "".join(f"table[1] = {name} + 1;" for name in names) + "return table[1]; }")
        self.assertEqual(bench(emit(self.folder, "sized.c", "--target", "tiny"))[1], "exit status 1")
        self.assert_fails("build sized.c --target tiny --memory 2K --emit verilog -o design", "memory")

    def test_a_heap_gets_the_room_that_it_needs(self) -> None:
        text = "#include <stdlib.h>\nvoid *volatile block; int main(void) { return !(block = malloc(SIZE)); }"
        self.assertRegex(self.note(text, "-DSIZE=9"), r"and 32768 bytes of data\n.* heap and the stack; --memory")
        self.assertIn("and 8192 bytes of data", self.note(text, "-DSIZE=9", "--memory", "8K"))
        self.assertEqual(bench(emit(self.folder, "sized.c", "-DSIZE=70000", "--target", "tiny"))[1], "exit status 0")
        self.weir("run", "sized.c", "-DSIZE=70000", "--target", "tiny", "--memory", "64K", status=1)

    def test_a_stack_gets_the_room_that_it_needs(self) -> None:
        text = "volatile int sink; void down(int n) { if (n) down(n - 1); sink = n; } int main(void) { down(6000); }"
        self.assertIn("and 65536 bytes of data", self.note(text))

    def test_sizing_has_no_effects(self) -> None:
        self.write("notes.txt", "kept")
        result = self.weir("build", HOST_CALLS, "--target", "tiny", "--emit", "verilog", "-o", "design")
        self.assertEqual((result.stdout, (self.folder / "notes.txt").read_text()), (b"", "kept"))

    def test_bad_sizes(self) -> None:
        build = f"build {WORKOUT} --target tiny --emit verilog -o design --memory"
        self.assert_fails(f"{build} 512", "has only 512")
        self.assert_fails(f"{build} 5000", "a multiple of 16")
        self.assert_fails(f"{build} 128M", "more than 64 MiB")
        self.assertFalse((self.folder / "design").exists())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("machines", nargs="*")
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 0])
    parser.add_argument("--harsh", action="store_true", help=harsh_machine.__doc__)
    parser.add_argument("--frozen", action="store_true")
    parser.add_argument("--program", type=Path, default=WORKOUT)
    parser.add_argument("--only", choices=["verilator", "icarus"])
    options = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory(prefix="weir-test-") as name:
        targets = [Path(machine).resolve() if "." in machine else machine for machine in options.machines]
        for seed in range(*options.seeds):
            targets.append(Path(name) / f"random{seed}.json")
            Path(targets[-1]).write_text(json.dumps((harsh_machine if options.harsh else random_machine)(seed)))
        for target in targets:
            try:
                cycles = compare(Path(name), options.program.resolve(), target, *["--frozen"] * options.frozen,
                                 verilator=options.only != "icarus", icarus=options.only != "verilator")
                print(f"{Path(target).name}: {cycles} cycles", flush=True)
            except AssertionError as error:
                failures += 1
                print(f"{Path(target).name}: FAILED: {error}", flush=True)
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
