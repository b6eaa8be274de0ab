"""Filters whose work is random code, to reach shapes that nobody would think to write."""

import cmath
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from .filters import build
from .graph import Filter, State, braces
from .items import COMPLEX, EDGE_INTS, FLOAT, INT, Item, Kind, divide, literal, wrap

PRIMES = [2, 3, 5, 7, 11, 13, 17, 19]
PRELUDE = f"""static {{
    int[8] primes = {literal(PRIMES)};
}}

helper Util {{
    int mix(int a, int b) {{
        if (a < b)
            return a * 31 + b;
        return a ^ (b >> 1);
    }}

    float clip(float x, float limit) {{
        return x > limit ? limit : (x < -limit ? -limit : x);
    }}
}}"""

# The variables of a firing by name, with "in" and "out" for its tapes.
Scope = dict[str, Any]
Form = tuple[str, Callable[..., Item]]


@dataclass(frozen=True)
class Code:
    """An expression or some statements, and the same in Python."""

    text: str
    run: Callable[[Scope], Item]


def squash(z: complex) -> complex:
    return z / (1 + abs(z))


# Each {n} is an operand. The float and complex forms enlarge no difference.
FORMS: dict[Kind, list[Form]] = {
    INT: [
        ("({0} + {1})", operator.add), ("({0} + {1})", operator.add), ("({0} - {1})", operator.sub),
        ("({0} * {1})", operator.mul), ("({0} ^ {1})", operator.xor), ("({0} & {1})", operator.and_),
        ("({0} | {1})", operator.or_), ("(~{0})", operator.invert), ("(0 - {0})", operator.neg),
        ("({0} << {1})", lambda a, b: a << (b & 31)), ("({0} >> {1})", lambda a, b: a >> (b & 31)),
        ("({0} << 3)", lambda a: a << 3), ("({0} >> 7)", lambda a: a >> 7),
        ("({0} / 8)", lambda a: divide(a, 8)), ("({0} / 7)", lambda a: divide(a, 7)),
        ("({0} % 4)", lambda a: a - 4 * divide(a, 4)), ("({0} % 1000)", lambda a: a - 1000 * divide(a, 1000)),
        ("({0} / ({1} | 1))", lambda a, b: divide(a, b | 1)),
        ("({1} == 0 ? 1 : {0} % {1})", lambda a, b: a - b * divide(a, b) if b else 1),
        ("({0} < {1} ? {2} : {0})", lambda a, b, c: c if a < b else a),
        ("primes[{0} & 7]", lambda a: PRIMES[a & 7]),
        ("Util.mix({0}, {1})", lambda a, b: a * 31 + b if a < b else a ^ b >> 1),
    ],
    FLOAT: [
        ("(0.5 * ({0} + {1}))", lambda a, b: (a + b) / 2), ("(({0} - {1}) / 2)", lambda a, b: (a - b) / 2),
        ("(0.3 * {0} + 0.7 * {1})", lambda a, b: 0.3 * a + 0.7 * b), ("(0.25 - {0})", lambda a: 0.25 - a),
        ("sin({0})", math.sin), ("cos({0})", math.cos), ("atan({0})", math.atan), ("abs({0})", abs),
        ("min({0}, {1})", min), ("max({0}, {1})", max), ("({0} > 0 ? {0} : 0.25 * {0})", lambda a: max(a, a / 4)),
        ("exp(0 - abs({0}))", lambda a: math.exp(-abs(a))), ("log(1 + abs({0}))", lambda a: math.log1p(abs(a))),
        ("sqrt(1 + pow({0}, 2))", lambda a: math.hypot(1, a)),
        ("atan2({0}, 2.5 + cos({1}))", lambda a, b: math.atan2(a, 2.5 + math.cos(b))),
        ("(0.5 * sin({0}) * cos({1}))", lambda a, b: math.sin(a) * math.cos(b) / 2),
        ("Util.clip({0}, 0.5)", lambda a: min(max(a, -0.5), 0.5)),
    ],
    COMPLEX: [
        ("(0.5 * ({0} + {1}))", lambda a, b: (a + b) / 2), ("(({0} - {1}) / 2)", lambda a, b: (a - b) / 2),
        ("({0} * (0.6 + 0.8i))", lambda a: a * (0.6 + 0.8j)), ("({0} / (1 - 0.5i))", lambda a: a / (1 - 0.5j)),
        ("(abs({0}) * 1i)", lambda a: abs(a) * 1j), ("({0} / (1 + abs({0})))", squash),
        ("(0.5 * {0}.real + 0.5i * {1}.imag)", lambda a, b: complex(a.real, b.imag) / 2),
        ("exp(1i * {0}.imag)", lambda a: cmath.exp(1j * a.imag)),
        ("(0.5 * {0} * exp(1i * {1}.real) / (1 + abs({0})))", lambda a, b: squash(a) * cmath.exp(1j * b.real) / 2),
    ],
}
CONDITIONS: list[Form] = [
    ("{0} < {1}", operator.lt), ("{0} >= {1}", operator.ge), ("({0} & 1) == 0", lambda a: a & 1 == 0),
    ("{0} > 0 && {1} % 3 != 0", lambda a, b: a > 0 and b % 3 != 0),
    ("!({0} <= {1}) || ({2} & 3) == 3", lambda a, b, c: a > b or c & 3 == 3),
]


def variable(name: str) -> Code:
    return Code(name, lambda scope: scope[name])


def sequence(statements: list[Code]) -> Code:
    return Code("\n".join(code.text for code in statements), lambda scope: [code.run(scope) for code in statements])


class Writer:
    """Writes the code of one filter. Only ints get state, branches and loops, none of which keeps floats close."""

    def __init__(self, rng: Random, kind: Kind, peek: int, stateful: bool) -> None:
        self.rng, self.kind, self.peek, self.stateful = rng, kind, peek, stateful
        self.scalars = ["held"] if stateful else []
        self.arrays = ["near", "kept"] if stateful else ["near"]
        self.counters: list[str] = []

    def leaf(self) -> Code:
        place = self.rng.randrange(self.peek)
        leaves = [Code(f"peek({place})", lambda scope: scope["in"][place])] * 3 + list(map(variable, self.scalars))
        if self.kind is INT:
            value = self.rng.choice([*EDGE_INTS, self.rng.randint(2, 40), self.rng.getrandbits(31)])
            leaves += map(variable, ["k", *self.counters, *["iter()"] * self.stateful])
            leaves.append(Code(literal(value), lambda scope: value))
        return self.rng.choice(leaves)

    def apply(self, form: Form, depth: int) -> Code:
        text, meaning = form
        operands = [self.expression(depth - 1) for n in range(3) if f"{{{n}}}" in text]
        fit = wrap if self.kind is INT else lambda value: value
        return Code(text.format(*[operand.text for operand in operands]),
                    lambda scope: fit(meaning(*[operand.run(scope) for operand in operands])))

    def element(self, depth: int) -> Code:
        index, array = self.expression(depth - 1), self.rng.choice([*self.arrays, "in"])
        if array == "in":
            return Code(f"peek(({index.text} & 255) % {self.peek})",
                        lambda scope: scope["in"][(index.run(scope) & 255) % self.peek])
        return Code(f"{array}[{index.text} & 3]", lambda scope: scope[array][index.run(scope) & 3])

    def expression(self, depth: int) -> Code:
        if depth <= 0 or self.rng.random() < 0.15:
            return self.leaf()
        if self.kind is INT and self.rng.random() < 0.15:
            return self.element(depth)
        return self.apply(self.rng.choice(FORMS[self.kind]), depth)

    def declaration(self, name: str) -> Code:
        value = self.expression(2)
        self.scalars.append(name)
        return Code(f"{self.kind.name} {name} = {value.text};", lambda scope: scope.update({name: value.run(scope)}))

    def assignment(self, depth: int) -> Code:
        name, value, kept = self.rng.choice(self.scalars), self.expression(2), self.rng.randint(0, 1)
        return Code(f"{name} {'+=' if kept else '='} {value.text};",
                    lambda scope: scope.update({name: wrap(kept * scope[name] + value.run(scope))}))

    def store(self, depth: int) -> Code:
        array, index, value = self.rng.choice(self.arrays), self.expression(1), self.expression(2)
        return Code(f"{array}[{index.text} & 3] = {value.text};",
                    lambda scope: operator.setitem(scope[array], index.run(scope) & 3, value.run(scope)))

    def choice(self, yes: Code, no: Code) -> Code:
        condition = self.apply(self.rng.choice(CONDITIONS), 2)
        text = braces(f"if ({condition.text})", [yes.text]) + (braces(" else", [no.text]) if no.text else "")
        return Code(text, lambda scope: (yes if condition.run(scope) else no).run(scope))

    def branch(self, depth: int) -> Code:
        return self.choice(self.block(depth - 1), self.block(depth - 1) if self.rng.random() < 0.5 else sequence([]))

    def loop(self, depth: int) -> Code:
        counter, turns = f"i{depth}", self.rng.randint(1, 5)
        data = Code(str(turns), lambda scope: turns) if self.rng.random() < 0.5 else self.leaf()
        self.counters.append(counter)
        body, leave = self.block(depth - 1), self.rng.choice(["", "", "break", "continue"])
        condition = self.apply(self.rng.choice(CONDITIONS), 1)
        self.counters.pop()

        def run(scope: Scope) -> None:
            scope[counter] = 0
            while scope[counter] < data.run(scope) & 7:
                if not (leave and condition.run(scope)):
                    body.run(scope)
                elif leave == "break":
                    break
                scope[counter] += 1

        lines = [f"if ({condition.text})", f"    {leave};", body.text] if leave else [body.text]
        return Code(braces(f"for (int {counter} = 0; {counter} < ({data.text} & 7); {counter}++)", lines), run)

    def block(self, depth: int) -> Code:
        makers = [self.assignment, self.assignment, self.store] + [self.branch, self.loop] * (depth > 0)
        return sequence([self.rng.choice(makers)(depth) for _ in range(self.rng.randint(1, 3))])

    def push(self) -> Code:
        """Random int expressions are often constant, so an input item is added to them."""
        value, name = self.expression(2), self.rng.choice(self.scalars)
        if self.kind is INT:
            return Code(f"push({value.text} + {name} + peek({self.peek - 1}));",
                        lambda scope: scope["out"].append(value.run(scope) + scope[name] + scope["in"][-1]))
        return Code(f"push({value.text});", lambda scope: scope["out"].append(value.run(scope)))

    def work(self, pushes: int) -> Code:
        statements = [self.declaration("a"), self.declaration("b")]
        if self.kind is INT:
            statements = [Code("int[4] near;", lambda scope: scope.update(near=[0] * 4)), *statements, self.block(2)]
        for _ in range(pushes):
            forked = self.kind is INT and self.rng.random() < 0.3
            statements.append(self.choice(self.push(), self.push()) if forked else self.push())
        return sequence(statements)


def scramble(rng: Random, kind: Kind) -> Filter:
    pop, stateful = rng.choice([1, 1, 1, 2, 3, 4]), kind is INT and rng.random() < 0.4
    peek, push = pop + rng.choice([0, 0, 1, 3]), rng.choice([pop, pop, 1, 2])
    code = Writer(rng, kind, peek, stateful).work(push)

    def work(x: list[Item], s: State) -> list[Item]:
        scope = s.cells.setdefault("scope", {"k": s.k, "held": s.k, "kept": [0] * 4})
        scope.update({"in": x, "out": [], "iter()": s.iter})
        code.run(scope)
        return scope["out"]

    fields = "int held = k;\nint[4] kept;\n" if stateful else ""
    return build("Scramble", kind, work, fields + braces("work $rates", [code.text, *["pop();"] * pop]), pop, push,
                 peek=peek)
