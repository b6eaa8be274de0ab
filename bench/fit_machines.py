"""Seeded machines of the kinds that `weir explore` makes: 1 to 8 buses, from fully connected to nearly bare.

Every port shares a bus with a port of the first register file, so each machine can run C.
"""

import random
from typing import Any

Part = dict[str, Any]

ALU_GROUPS = [["and", "ior", "xor"], ["add", "sub"], ["eq", "gt", "gtu"]]
ALU_EXTRAS = [["ne"], ["@rotates"], ["@extensions"], ["@min_max"], ["shl1add", "shl2add"], ["neg", "abs"]]
FLOAT_GROUPS = [["addf", "subf"], ["mulf"], ["@float_tests"], ["@float_conversions"], ["divf"], ["sqrtf"]]
PRODUCTS: list[list[str]] = [[], [], ["mul"], ["mul"], ["mul", "mac"], ["@multiplies"]]
SUB_WORDS = [["ldu8", "st8"], ["ld8"], ["ld16", "st16"], ["ldu16"]]
NO_CACHE: Part = {}
CACHES: list[Part] = [NO_CACHE] * 9 + [{"cache": {"lines": 32, "line_bytes": 16, "miss_cycles": 4}}]
MERGEABLE = {"mul", "lsu", "console", "mined"}

# The steps of a defined operation, and about how many cycles each takes.
STEPS = [("({} + {})", 0.6), ("({} + {})", 0.6), ("({} - {})", 0.6), ("({} ^ {})", 0.15), ("({} & {})", 0.15),
         ("({} | {})", 0.15), ("({} << 2)", 0), ("({} >> 8)", 0), ("shr({}, 15)", 0), ("rotl({}, 5)", 0),
         ("({} & 255)", 0), ("({} + 4)", 0.5), ("({} + 1)", 0.5), ("sxhw({})", 0), ("({} * {})", 1.6),
         ("({} << {})", 0.8), ("(gt({0}, {1}) ? {0} : {1})", 0.8)]
ACCESSES = [("r = ld32(a + b)", 2), ("r = ld32(a + (b << 2))", 2), ("r = ldu8(a + b)", 2), ("st32(a + 4, b)", 1),
            ("r = ld32(a) ^ b", 2), ("r = ld16(a) + b", 3), ("r = ld32(((a >> 6) & 1020) + b)", 2)]


class Designer:
    def __init__(self, seed: int, fully_connected: bool) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        count = self.pick([2, 2, 3, 3, 4] if fully_connected else [1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 8])
        self.buses = [f"b{i}" for i in range(count)]
        self.extra_buses = count if fully_connected else self.pick([0, 0.3, 0.3, 0.7, 1])  # of the average port
        self.richness = self.pick([0, 0.2, 0.2, 0.5, 0.9])
        self.merging = self.pick([0, 0, 0.4, 0.8])
        self.merged: set[str] = set()
        self.units: list[Part] = []
        self.operations: list[Part] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def some(self, groups: list[list[str]], probability: float) -> list[str]:
        return [name for group in groups if self.chance(probability) for name in group]

    def port(self, *sure: str) -> list[str]:
        sure = sure or (self.pick(self.buses),)
        return [bus for bus in self.buses if bus in sure or self.chance(self.extra_buses / len(self.buses))]

    def ports(self, count: int) -> list[list[str]]:
        return [self.port() for _ in range(count)]

    def covering_ports(self, most: int) -> list[list[str]]:
        count = self.random.randint(1, most)
        return [self.port(*self.buses[first::count]) for first in range(count)]

    def add_unit(self, name: str, operations: list[Any], inputs: int = 2, outputs: int = 1, latency: int = 1) -> None:
        """Or adds the operations to the first unit, which saves sockets."""
        entries = [{"latency": latency} | (use if isinstance(use, dict) else {"name": use}) for use in operations]
        if self.units and name not in self.merged and name in MERGEABLE and self.chance(self.merging):
            self.merged.add(name)
            first = self.units[0]
            first["operations"] += entries
            first["inputs"] += self.ports(inputs - len(first["inputs"]))
            return
        self.units.append({"name": f"{name}{len(self.units)}", "operations": entries, "inputs": self.ports(inputs),
                           "outputs": self.ports(outputs)})

    def define(self, body: str, latency: int, inputs: int = 2) -> Part:
        name = f"mined{len(self.operations)}"
        self.operations.append({"name": name, "inputs": list("abcd"[:inputs]), "body": body,
                                "outputs": ["r"] if body.startswith("r =") else []})
        return {"name": name, "latency": latency}

    def pattern(self, inputs: int) -> Part:
        """A tree over all the inputs."""
        values = [(name, 0.0) for name in "abcd"[:inputs]]
        steps = self.random.randint(2, 4)
        while len(values) > 1 or steps > 0:
            form, cycles = self.pick(STEPS)
            count = 2 if form.count("{") > 1 else 1
            taken = [values.pop(self.random.randrange(len(values))) if values else ("a", 0.0) for _ in range(count)]
            values.append((form.format(*(text for text, _ in taken)), cycles + max(time for _, time in taken)))
            steps -= 1
        return self.define(f"r = {values[0][0]}", 1 + int(values[0][1] + self.pick([0, 0.2, 0.6])), inputs)

    def add_integer_units(self) -> None:
        shifts = self.pick([["@shifts"]] * 4 + [["shr1", "shru1"]])
        apart = shifts == ["@shifts"] and self.chance(0.3)
        self.add_unit("alu", ["@basic", *([] if apart else shifts), *self.some(ALU_EXTRAS, self.richness)],
                      latency=self.pick([1, 1, 1, 1, 2]))
        if apart:
            self.add_unit("shift", shifts, latency=self.pick([1, 2]))
        for _ in range(self.random.randint(0, len(self.buses) // 2)):
            self.add_unit("alu", self.pick(ALU_GROUPS[:2]) + self.some([["@shifts"], *ALU_EXTRAS], self.richness / 2))
        if products := self.pick(PRODUCTS):
            self.add_unit("mul", products, 2 + ("mac" in products), latency=self.pick([2, 3, 3, 3, 4]))
        if self.chance(0.15):
            latency = self.pick([18, 34, 34])
            self.add_unit("div", [{"name": "@divides", "interval": latency - 1}], latency=latency)

    def add_float_unit(self) -> None:
        names = self.pick(FLOAT_GROUPS[:2]) + self.some(FLOAT_GROUPS[2:], 0.4)
        names += ["mulf"] * ("mulf" not in names and self.chance(0.7))
        slow = self.pick([15, 28])
        special: dict[str, Part] = {"@float_tests": {"latency": 1}, "divf": {"latency": slow, "interval": slow - 1},
                                    "sqrtf": {"latency": slow, "interval": slow - 1}}
        self.add_unit("fpu", [{"name": name, **special.get(name, {})} for name in names],
                      latency=self.pick([3, 3, 4, 5, 6]))

    def add_memory_units(self, mined: bool) -> None:
        for _ in range(2 if len(self.buses) > 3 and self.chance(0.3) else 1):
            latency = self.pick([1, 2, 2, 2, 2, 2, 3, 3])
            fused = [self.define(body, max(least, latency))
                     for body, least in self.random.sample(ACCESSES, self.pick([0, 1, 2, 3]) * mined)]
            self.add_unit("lsu", ["ld32", "st32", *self.some(SUB_WORDS, 0.6), *fused], latency=latency)
        if self.chance(0.25):
            self.add_unit("console", ["stdout"], 1, 0)
        if self.chance(0.15):
            self.add_unit("stream", ["receive", "send"], 1, 1)

    def files(self, has_long_immediates: bool) -> list[Part]:
        count = len(self.buses)
        files: list[Part] = [
            {"name": "r", "registers": self.pick([6, 8, 12, 16, 16, 16, 24, 32, 32]),
             "reads": self.covering_ports(min(count, 4)), "writes": self.covering_ports(1 + (count > 2))},
            {"name": "flag", "registers": self.pick([1, 2, 2, 3, 7]), "bits": 1, "reads": self.ports(1),
             "writes": self.ports(1), "guard_latency": self.pick([1, 1, 1, 2])},
            {"name": "ra", "kind": "return_address", "reads": self.ports(1), "writes": self.ports(1)}]
        if has_long_immediates:
            files.append({"name": "long", "kind": "immediate", "registers": self.pick([1, 1, 1, 2]),
                          "reads": self.ports(1), "templates": [{"name": "word", "buses": [self.buses[-1]]}]})
        return files + [{"name": f"s{i}", "registers": self.pick([4, 8, 16, 16]),
                         "reads": self.ports(self.pick([1, 2])), "writes": self.ports(1)}
                        for i in range(self.random.randint(0, min((count + 1) // 2, 3)))]


def seeded_machine(seed: int, fully_connected: bool) -> Part:
    designer = Designer(seed, fully_connected)
    pick, mined = designer.pick, designer.chance(0.45)
    designer.add_integer_units()
    designer.add_memory_units(mined)
    if designer.chance(0.15):
        designer.add_float_unit()
    for _ in range(pick([1, 1, 2]) * mined):
        inputs = pick([2, 3, 3, 4])
        designer.add_unit("mined", [designer.pattern(inputs) for _ in range(pick([1, 2, 3, 6]))], inputs)
    jumps = designer.port()
    designer.units.append({"name": "control", "operations": ["jump", "call"], "inputs": [jumps]})
    buses: list[Part] = [
        {"name": name, "immediate_bits": pick([6, 8, 12, 16, 16, 32] if name == "b0" else [0, 4, 8, 12, 16]),
         **({} if name in jumps or designer.chance(0.6) else {"guards": []})} for name in designer.buses]
    return {"version": 1, "name": f"seed{seed}", "delay_slots": pick([0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3]),
            "instructions": pick([1 << 20] * 3 + [4096, 8192]), "buses": buses,
            "register_files": designer.files(buses[0]["immediate_bits"] < 32),
            "units": designer.units, "operations": designer.operations,
            "memories": [{"name": "data", "bytes": pick([4096, 4096, 8192, 16384, 32768]), **pick(CACHES)}]}
