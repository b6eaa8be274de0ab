"""Usage: random_machines.py SEED

Prints the description of a random machine that can run C. A seed always gives the same one.

The buses are dealt into clusters, which stand in a ring. Each has a register file that reaches all its buses, and is
fed from the cluster before it, either directly or only through an adder. So there is a path between any two ports,
though it may be a long one. Shortcuts are further buses, which join a few ports at random.
"""

import json
import random
import sys
from typing import Any

Part = dict[str, Any]

MEMORY_BITS = 24
EXTRAS = ["ne", "sxqw", "sxhw", "neg", "abs", "min", "max", "minu", "maxu", "shl1add", "shl2add", "rotl", "rotr"]
SHIFTS = [["shl", "shr", "shru"]] * 5 + [["shr1", "shru1"], ["shru1"], ["shr1"], ["shr"], ["shl", "shru"]]
MULTIPLIES: list[list[str]] = [[], [], ["mul"], ["mul"], ["mul", "mac"], ["mul", "mulhiu"], ["mul", "mulhi", "mulhiu"]]
DIVIDES: list[list[str]] = [[], [], [], [], ["divu"], ["div", "divu"], ["div", "divu", "mod", "modu"]]
FLOATS = ["addf", "subf", "mulf", "divf", "sqrtf", "eqf", "gtf", "gef", "cif", "cifu", "cfi", "cfiu"]
SUB_WORDS = ["ld8", "ldu8", "ld16", "ldu16", "st8", "st16"]
ONE_INPUT = {"sxqw", "sxhw", "neg", "abs", "shr1", "shru1", "sqrtf", "cif", "cifu", "cfi", "cfiu", "stdout", "jump",
             "call", "ld8", "ldu8", "ld16", "ldu16", "ld32"}
NO_OUTPUT = {"st8", "st16", "st32", "stdout", "jump", "call"}


def input_count(operation: str) -> int:
    return 3 if operation == "mac" else 1 if operation in ONE_INPUT else 2


class Designer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.buses: list[Part] = []
        self.files: list[Part] = []
        self.units: list[Part] = []
        self.sockets: list[Part] = []
        self.ports: list[Part] = []  # of every file and unit
        count = self.random.choice([1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8, 12])
        self.density = self.random.choice([1.0, 1.0, 0.7, 0.4, 0.15])
        clusters = 1 if self.density == 1 else self.random.randint(1, min(count, 4))
        names = [self.add_bus() for _ in range(count)]
        self.clusters = [names[first::clusters] for first in range(clusters)]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def some(self, things: list[str], probability: float) -> list[str]:
        return [thing for thing in things if self.chance(probability)]

    def add_bus(self) -> str:
        name = f"b{len(self.buses)}"
        bits = self.random.choice([0, 1, 3, 5, 7, 8, 11, 13, 16, 19, 32])
        self.buses.append({"name": name, "immediate_bits": bits, "immediate_signed": self.chance(0.6)})
        return name

    def port(self, cluster: list[str]) -> Part:
        self.ports.append({"buses": self.some(cluster, self.density) or [self.random.choice(cluster)]})
        return self.ports[-1]

    def any_port(self) -> Part:
        return self.port(self.random.choice(self.clusters))

    def covering_ports(self, cluster: list[str], count: int) -> list[Part]:
        ports = [self.port(cluster) for _ in range(count)]
        for bus in cluster:
            if not any(bus in port["buses"] for port in ports):
                self.random.choice(ports)["buses"].append(bus)
        return ports

    def add_general_files(self) -> None:
        homes = self.clusters + self.random.choices(self.clusters, k=self.random.choice([0, 0, 1, 3]))
        for index, cluster in enumerate(homes[:4]):
            self.files.append({
                "name": f"r{index}",
                "registers": self.random.choice([3, 4, 5, 6, 8, 8, 11, 12, 16, 32] + [1, 2] * (index > 0)),
                "reads": self.covering_ports(cluster, self.random.choice([1, 1, 2, 2, 3])),
                "writes": self.covering_ports(cluster, self.random.choice([1, 1, 1, 2])),
            })

    def add_immediates(self) -> None:
        """The first bus gives small constants, and something gives any address."""
        first = self.buses[0]
        first["immediate_bits"] = max(first["immediate_bits"], 2)
        widest = self.random.choice([32, 32, 32, 32, MEMORY_BITS + 3])
        if self.chance(0.25):
            self.random.choice(self.buses)["immediate_bits"] = widest
            return
        names = [bus["name"] for bus in self.buses]
        widths = [widest] + self.random.sample([9, 12, 17, 21], self.random.randint(0, 2))
        templates = [{"name": f"t{bits}", "bits": bits,
                      "buses": self.random.sample(names, min(len(names), self.random.choice([0, 1, 1, 1, 2, 3])))}
                     for bits in widths]
        self.files.append({"name": "long", "kind": "immediate", "registers": self.random.choice([1, 1, 2, 3]),
                           "signed": self.chance(0.5), "reads": [self.any_port()], "templates": templates})

    def add_unit(self, name: str, operations: list[str], latencies: list[int]) -> Part:
        cluster = self.random.choice(self.clusters)
        inputs = [f"in{i + 1}" for i in range(max(map(input_count, operations)))]
        latency, is_uneven, blocks = self.random.choice(latencies), self.chance(0.3), self.chance(0.2)
        entries = []
        for operation in operations:
            own = self.random.choice(latencies) if is_uneven else latency
            entry = {"name": operation, "latency": own, "interval": self.random.randint(1, own) if blocks else 1}
            if self.chance(0.2):
                entry["inputs"] = self.random.sample(inputs[:input_count(operation)], input_count(operation))
            entries.append(entry)
        unit = {"name": name, "operations": entries, "inputs": [self.port(cluster) for _ in inputs],
                "outputs": [] if NO_OUTPUT.issuperset(operations) else [self.port(cluster)]}
        self.units.append(unit)
        return unit

    def join_clusters(self) -> None:
        for index in range(len(self.clusters) if len(self.clusters) > 1 else 0):
            before = self.random.choice(self.clusters[index - 1])
            if self.chance(0.6):
                self.random.choice(self.files[index]["writes"])["buses"].append(before)
                continue
            adder = self.add_unit(f"link{index}", ["add"], [1, 1, 2])
            adder["inputs"][0]["buses"] = [before]
            adder["inputs"][1]["buses"] = [self.buses[0]["name"]]
            adder["outputs"][0]["buses"] = [self.random.choice(self.clusters[index])]

    def add_arithmetic(self) -> None:
        count = self.random.randint(1, 1 + len(self.buses) // 3)
        alus = [self.some(EXTRAS, self.random.choice([0, 0.3, 0.9])) for _ in range(count)]
        for operation in ["add", "sub", "and", "ior", "xor", "eq", "gt", "gtu"] + self.random.choice(SHIFTS):
            sure = self.random.choice(alus)
            for operations in alus:
                if operations is sure or self.chance(0.6):
                    operations.append(operation)
        floats = self.some(FLOATS, self.random.choice([0, 0, 0, 0.5, 1]))
        wanted = [(f"alu{i}", operations, [1, 1, 1, 2, 3]) for i, operations in enumerate(alus)] + [
            ("mul", self.random.choice(MULTIPLIES), [1, 2, 3, 4, 5]),
            ("div", self.random.choice(DIVIDES), [4, 9, 17, 34]),
            ("fpu", floats, [1, 2, 3, 5, 12])]
        for name, operations, latencies in wanted:
            if operations:
                self.add_unit(name, operations, latencies)

    def add_memory_and_output(self) -> None:
        for index in range(self.random.choice([1, 1, 1, 2])):
            sub_words = self.some(SUB_WORDS, self.random.choice([0, 0.5, 1, 1, 1]))
            self.add_unit(f"lsu{index}", ["ld32", "st32"] + sub_words, [1, 2, 2, 3, 4])
        if self.chance(0.7):
            self.add_unit("console", ["stdout"], [1])["inputs"][0]["bits"] = self.random.choice([8, 32])

    def add_control(self) -> None:
        counter = self.any_port()
        self.units.append({"name": "control", "operations": ["jump", "call"], "inputs": [counter]})
        self.files.append({"name": "ra", "kind": "return_address", "reads": [self.any_port()],
                           "writes": [self.any_port()]})
        if self.chance(0.1) and self.files[0]["registers"] > 4:
            flags, count = self.files[0], 2
        else:
            count = self.random.choice([1, 2, 2, 3, 6])
            flags = {"name": "flag", "registers": count, "bits": 1, "reads": [self.any_port()],
                     "writes": [self.any_port()]}
            self.files.append(flags)
        flags["guard_latency"] = self.random.choice([1, 1, 1, 2, 3])
        guards = [f"{sense}{flags['name']}.{i}" for i in range(count) for sense in ("", "!")]
        for bus in self.buses:
            share = 1 if bus["name"] == counter["buses"][0] else self.random.choice([0, 0.5, 1, 1])
            bus["guards"] = self.some(guards, share)

    def add_shortcuts(self) -> None:
        for _ in range(0 if self.density == 1 else self.random.randint(0, 3)):
            bus = self.add_bus()
            for port in self.random.sample(self.ports, self.random.randint(2, 6)):
                port["buses"].append(bus)

    def share_a_socket(self, role: str) -> None:
        units = [unit for unit in self.units if unit.get(role)]
        ports = [self.random.choice(unit[role]) for unit in self.random.sample(units, 2)]
        self.sockets.append({"name": f"shared_{role}", "buses": sorted({*ports[0]["buses"], *ports[1]["buses"]})})
        for port in ports:
            del port["buses"]
            port["socket"] = f"shared_{role}"


def random_machine(seed: int) -> Part:
    """The description, as JSON values."""
    designer = Designer(seed)
    designer.add_general_files()
    designer.add_immediates()
    designer.join_clusters()
    designer.add_arithmetic()
    designer.add_memory_and_output()
    designer.add_control()
    designer.add_shortcuts()
    for role in designer.some(["inputs", "outputs"], 0.15):
        designer.share_a_socket(role)
    return {"version": 1, "name": f"random{seed}", "delay_slots": designer.random.randint(0, 3),
            "buses": designer.buses, "sockets": designer.sockets, "register_files": designer.files,
            "units": designer.units, "memories": [{"name": "data", "bytes": 1 << MEMORY_BITS}]}


def random_machine_text(seed: int) -> str:
    """The description as a file, with a part to a line."""
    def member(key: str, value: Any) -> str:
        if not value or not isinstance(value, list):
            return f'  "{key}": {json.dumps(value)}'
        return f'  "{key}": [\n' + ",\n".join(f"    {json.dumps(part)}" for part in value) + "\n  ]"

    return "{\n" + ",\n".join(member(*item) for item in random_machine(seed).items()) + "\n}\n"


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].isdecimal():
        sys.exit(__doc__)
    sys.stdout.write(random_machine_text(int(sys.argv[1])))
