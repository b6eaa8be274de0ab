"""The Verilog of function units, against the operations' meanings in C, with stalls and a reset.

WEIR_UNIT_SEEDS sets the number of random machines, and WEIR_FLOAT_OPERANDS the tries of each floating-point operation.
"""

import json
import os
import random
import re
import subprocess
import unittest

from support import ROOT, WEIR, WeirTest
from tta_support import shipped

GENERATOR = WEIR.parent / "unit_units"
BENCH = ROOT / "tests" / "rtl"
SEEDS = int(os.environ.get("WEIR_UNIT_SEEDS", 2))
FLOAT_OPERANDS = int(os.environ.get("WEIR_FLOAT_OPERANDS", 5000))

INPUTS = {name: int(inputs) for name, inputs in
          re.findall(r'^OP\(\w+, "(\w+)", (\d)', (ROOT / "src/machine/operations.def").read_text(), re.M)}
LOADS, STORES = ["ld8", "ldu8", "ld16", "ldu16", "ld32"], ["st8", "st16", "st32"]
STREAMS, NETWORKS = ["stdout", "send", "receive"], ["get0", "put0", "get1", "put1"]
SLOW = ["div", "divu", "mod", "modu", "divf", "sqrtf"]
FLOATS = ["addf", "subf", "mulf", "eqf", "gtf", "gef", "cif", "cifu", "cfi", "cfiu"]
INTEGERS = [name for name in INPUTS
            if name not in LOADS + STORES + STREAMS + NETWORKS + SLOW + FLOATS + ["jump", "call"]]
CONSTANTS = [0, 1, 2, 7, 8, 16, 31, 255, 0xff00, 0x20000, 0x7fffffff, 0x80000000, 0xfffffff0, 0xffffffff, 0x3f800000]


def machine(units, operations=()):
    """One that can run C, and has these units too."""
    return {"version": 1, "buses": [{"name": "b"}], "operations": list(operations),
            "register_files": [{"name": "r", "registers": 4}, {"name": "flag", "registers": 1, "bits": 1}],
            "memories": [{"name": "data", "bytes": 4096}, {"name": "slow", "bytes": 4096}],
            "units": [{"name": "least", "operations": ["@basic", "shr1", "ld32", "st32"]},
                      {"name": "far", "operations": ["@loads", "@stores"], "latency": 3, "memory": "slow"}] + units}


class Designer:
    """Makes units of any operations, timings and bindings."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.definitions = []

    def body(self, values, access):
        lines, length = [], self.random.choice([1, 2, 2, 3, 5, 9])
        access_at = self.random.randrange(length)
        for index in range(length):
            def operand():
                return self.random.choice([values[-1], self.random.choice(values), self.random.choice(values),
                                           str(self.random.choice(CONSTANTS))])
            name = self.random.choice(self.random.choices([INTEGERS, ["add", "xor", "gt", "?"], FLOATS, SLOW],
                                                          [60, 60, 3, 1])[0])
            if access and index == access_at:
                address = f"{operand()} << 2 | {self.random.choice(values)} & {4 - int(access.strip('ldust')) // 8}"
                if access in STORES:
                    lines.append(f"{access}({address}, {operand()});")
                    continue
                value = f"{access}({address})"
            elif name == "?":
                value = f"{operand()} ? {operand()} : {operand()}"
            else:
                value = f"{name}({', '.join(operand() for _ in range(INPUTS[name]))})"
            lines.append(f"t{index} = {value};")
            values.append(f"t{index}")
        return lines

    def define(self, state, access):
        inputs = [f"x{i}" for i in range(self.random.randint(0 if state else 1, 4))]
        outputs = [f"y{i}" for i in range(self.random.randint(0 if state or access in STORES else 1, 2))]
        values = inputs + state
        lines = self.body(values, access)
        lines += [f"{name} = {self.random.choice(values + values[-1:] * 4)};" for name in outputs + state]
        self.definitions.append({"name": f"op{len(self.definitions)}", "inputs": inputs, "outputs": outputs,
                                 "state": state, "body": lines})
        return self.definitions[-1]["name"], len(inputs), len(outputs)

    def unit(self, name, base, defined, latencies):
        picks = [(operation, INPUTS[operation], int(operation not in STORES + ["stdout", "send"]))
                 for operation in base]
        has_memory = bool(set(base) & set(LOADS + STORES))
        for _ in range(defined):
            access = self.random.choice(LOADS + STORES) if has_memory and self.random.random() < 0.6 else None
            state = [f"{name}_{i}" for i in range(3) if not access and self.random.random() < 0.15]
            picks.append(self.define(state, access))
        usual, is_uneven, blocks = self.random.choice(latencies), self.random.random() < 0.5, self.random.random() < 0.5
        entries = []
        for operation, inputs, outputs in picks:
            own = [self.random.choice(latencies) if is_uneven else usual for _ in range(outputs)]
            longest = max(own, default=1)
            entry = {"name": operation, "latency": own}
            if blocks:
                entry["interval"] = self.random.choice([1, 2, longest, max(1, longest - 1), max(1, longest // 3)])
            if inputs and self.random.random() < 0.3:
                ports = ["in1"] + self.random.sample(["in2", "in3", "in4"], inputs - 1)
                entry["inputs"] = self.random.sample(ports, inputs)
                entry["outputs"] = self.random.sample(["out1", "out2"], outputs)
            entries.append(entry)
        return {"name": name, "operations": entries, "inputs": [{}] * 4, "outputs": [{}] * 2}

    def machine(self):
        def some(names, most):
            return self.random.sample(names, self.random.randint(1, most))
        units = [self.unit("alu", some(INTEGERS, len(INTEGERS)), 0, [1, 1, 2, 3, 40]),
                 self.unit("slow", some(SLOW, 2) + some(FLOATS, 2), 0, [1, 4, 9, 15, 34, 40]),
                 self.unit("mixed", some(INTEGERS, 4) + some(LOADS + STORES, 8) + some(STREAMS, 3), 5, [1, 2, 3, 4]),
                 self.unit("class", [], 16, [1, 2, 3]),
                 self.unit("deep", [], 5, [2, 5, 12])]
        return machine(units, self.definitions)


def cycles_by_module(output, pattern=r"^(\w+) (\d+)$"):
    return {name: int(cycles) for name, cycles in re.findall(pattern, output.decode(), re.M)}


class Units(WeirTest):
    def generate(self, description, count, *only):
        """Returns the name of each module, with the cycles that were written for it."""
        self.write("machine.json", json.dumps(description, indent=1))
        return cycles_by_module(self.execute(GENERATOR, "machine.json", count, *only).stdout)

    def assert_right(self, output, modules, least_cycles):
        self.assertGreaterEqual(min(modules.values()), least_cycles)
        self.assertEqual(cycles_by_module(output, r"^(\w+) right for (\d+) cycles"), modules, output.decode())

    def check(self, description, count):
        modules = self.generate(description, count)
        sources = sorted(self.folder.glob("*.v"))
        self.execute("verilator", "--lint-only", "-Wall", "-Wno-MULTITOP", *[f"{name}.v" for name in modules])
        self.execute("iverilog", "-g2005", "-o", "bench.vvp", *sources, *BENCH.glob("unit_*.v"))
        self.assert_right(self.execute("vvp", "-n", "bench.vvp").stdout, modules, count)
        for source in sources:
            source.unlink()

    def test_random_units(self):
        for seed in range(SEEDS):
            with self.subTest(seed=seed):
                self.check(Designer(seed).machine(), 20)

    def test_every_integer_operation(self):
        self.check(machine([
            {"name": "all", "operations": INTEGERS + LOADS + STORES + STREAMS, "latency": 2},
            {"name": "iterating", "operations": ["@divides"], "latency": 34, "interval": 33},
            {"name": "pipelined", "operations": ["@divides"], "latency": 7, "interval": 2},
        ]), 40)

    def test_narrow_ports_and_awkward_names(self):
        ports = [{"name": name} for name in ("reg", "_9lives", "memory_write", "own_x", "Reg", "__")]
        self.check(machine([
            {"name": "shift", "operations": ["@shifts"], "inputs": [{}, {"bits": 5}]},
            {"name": "test", "operations": ["eq", "gtu"], "outputs": [{"bits": 1}]},
            {"name": "bytes", "operations": ["ldu8", "st8"], "inputs": [{"bits": 12}, {"bits": 8}],
             "outputs": [{"bits": 8}]},
            {"name": "module", "operations": ["wire", "Wire", "add"], "inputs": ports[:5], "outputs": ports[5:]},
        ], [{"name": name, "inputs": list("abcde"), "outputs": ["y"], "state": ["clk", "sum", "delete"],
             "body": f"y = sum + delete; delete = clk; clk = a {sign} b; sum += c ^ d ^ e"}
            for name, sign in (("wire", "+"), ("Wire", "-"))]), 40)

    def test_shipped_floats(self):
        unit = next(unit for unit in shipped("tta")["units"] if unit["name"] == "fpu")
        self.check_floats(unit)
        # The same bench must refuse the cycles of a unit whose addf and subf have changed places.
        self.generate(machine([unit | {"operations": ["subf", "addf"] + unit["operations"][2:]}]), 20, "unit_fpu")
        self.assertIn(b"unit_fpu wrong in cycle", self.execute(self.folder / "unit_fpu" / "Vbench").stdout)

    @unittest.skipUnless("WEIR_FLOAT_OPERANDS" in os.environ, "each takes a build under Verilator")
    def test_floats_of_other_latencies(self):
        for name, latency, slow_latency in ("instant", 1, 1), ("deep", 6, 32):
            slow = {"name": ["divf", "sqrtf"], "latency": slow_latency, "interval": 1}
            self.check_floats({"name": name, "latency": latency, "operations": FLOATS + [slow]})

    def check_floats(self, unit):
        """Under Verilator. The cycles go through a pipe, since they can be gigabytes."""
        name = f"unit_{unit['name']}"
        self.generate(machine([unit]), 1, name)
        self.execute("verilator", "--cc", "--exe", "--build", "-Wno-fatal", "-Wno-lint", "--top-module", "bench",
                     "--Mdir", name, "-MAKEFLAGS", "OPT_GLOBAL=-O1 OPT_FAST=-O1", "bench.v", BENCH / "unit_player.v",
                     BENCH / "unit_bench.cpp")
        os.remove(self.folder / f"{name}.cycles")
        os.mkfifo(self.folder / f"{name}.cycles")
        with subprocess.Popen([GENERATOR, "machine.json", str(FLOAT_OPERANDS), name], cwd=self.folder,
                              stdout=subprocess.PIPE) as generator:
            output = self.execute(self.folder / name / "Vbench", timeout=7200).stdout
            modules = cycles_by_module(generator.communicate()[0])
        os.remove(self.folder / f"{name}.cycles")
        self.assert_right(output, modules, FLOAT_OPERANDS * (len(FLOATS) + 2))
        if "WEIR_FLOAT_OPERANDS" in os.environ:
            print(output.decode().splitlines()[0])
