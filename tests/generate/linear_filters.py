"""Linear filters of any length, in each of the ways that people write them. Their models work a block at a time.

Coefficients are exact in single precision, so a model is the reference of docs/commands.md. A `bounded` filter enlarges
no input, which keeps a loop around it stable. Any other keeps the level of noise, so that no fault hides in a faint
output.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from scipy import signal

from .filters import build
from .graph import Feed, Filter
from .items import COMPLEX, FLOAT, Array, Item, Kind, wrap

Step = Callable[[Array], Array]


@dataclass
class BlockFilter(Filter):
    """`begin` takes k, and gives the model of a new instance."""

    begin: Callable[[int], Step] | None = None
    taps: int = 1

    def start(self, k: int, failures: list[str]) -> Feed:
        assert self.begin
        step = self.begin(k)
        return lambda items: step(np.array(items)).tolist() if items else []


def block_filter(name: str, kind: Kind, begin: Callable[[int], Step], text: str, **values: Any) -> BlockFilter:
    made = build(name, kind, lambda x, s: [], text, **values)
    return BlockFilter(name, kind, kind, made.ratio, made.text, made.work, begin=begin, taps=values.get("taps", 1))


def single(values: Any) -> Array:
    """Rounded to single precision, and held in double."""
    array = np.asarray(values)
    return array.astype(np.complex64).astype(complex) if array.dtype.kind == "c" else np.float32(array).astype(float)


def exact_literal(value: Any) -> str:
    """Reads back as `single(value)`."""
    if np.ndim(value):
        return "{" + ", ".join(map(exact_literal, value)) + "}"
    if np.iscomplexobj(value):
        return f"({exact_literal(value.real)} {'-' if value.imag < 0 else '+'} {exact_literal(abs(value.imag))}i)"
    return np.format_float_positional(np.float32(value), trim="0")


# ---- FIRs ----

# What each shape does to random taps, in StreamIt and in NumPy. An optimiser has a short cut for all but the first.
SHAPES: dict[str, tuple[str, Callable[[Array, Array], Array]]] = {
    "Dense": ("drawn[i]", lambda h, i: h),
    "Symmetric": ("(drawn[i] + drawn[$taps - 1 - i]) / 2", lambda h, i: (h + h[::-1]) / 2),
    "Antisymmetric": ("(drawn[i] - drawn[$taps - 1 - i]) / 2", lambda h, i: (h - h[::-1]) / 2),
    "NearlySymmetric": ("(drawn[i] + drawn[i == 0 ? 0 : $taps - 1 - i]) / 2",
                        lambda h, i: (h + h[np.where(i == 0, 0, i[::-1])]) / 2),
    "HalfBand": ("drawn[i] * (i % 2)", lambda h, i: h * (i % 2)),
    "Padded": ("drawn[i] * (i >= $taps / 4 && i <= $taps / 2 ? 1 : 0)",
               lambda h, i: h * ((i >= len(i) // 4) & (i <= len(i) // 2))),
    "Boxcar": ("drawn[0]", lambda h, i: np.full_like(h, h[0])),
}
TAPS = """
$C[$taps] h;
init {
    $C[$taps] drawn;
    int state = $seed + k;
    for (int i = 0; i < $taps; i++) {
        state = state * 1664525 + 1013904223;
        drawn[i] = $drawn / $divisor;
    }
    for (int i = 0; i < $taps; i++)
        h[i] = SHAPE;
}
"""
PEEKING = """work $rates {
    $T sum = 0;
    for (int i = 0; i < $taps; i++)
        sum += h[$taps - 1 - i] * peek(i);
    push($result);
    for (int i = 0; i < $pop; i++)
        pop();
}"""
SHIFTING = """$T[$taps] line = $line;
work $rates {
    for (int n = 0; n < $pop; n++) {
        for (int i = $taps - 1; i > 0; i--)
            line[i] = line[i - 1];
        line[0] = pop();
    }
    $T sum = 0;
    for (int i = 0; i < $taps; i++)
        sum += h[i] * line[i];
    push($result);
}"""
CIRCULAR = """$T[$taps] ring;
int at = k % $taps;
work $rates {
    for (int n = 0; n < $pop; n++) {
        $advance
        ring[at] = pop();
    }
    $T sum = 0;
    for (int i = 0; i < $taps; i++)
        sum += h[i] * ring[(at + $taps - i) % $taps];
    push($result);
}"""
STYLES = {"Peeking": PEEKING, "Shifting": SHIFTING, "Circular": CIRCULAR}
# What may follow the sum. Each is continuous, and enlarges no difference.
BACKS: dict[str, Step] = {
    "sum": lambda y: y,
    "sum + 0.125": lambda y: y + 0.125,
    "abs(sum)": np.abs,
    "sum / (1 + abs(sum))": lambda y: y / (1 + np.abs(y)),
}


def drawn_taps(seed: int, taps: int, kind: Kind) -> Array:
    """What TAPS draws, before it divides."""
    states = [seed]
    for _ in range(taps):
        states.append(wrap(states[-1] * 1664525 + 1013904223))
    drawn = np.array(states[1:])
    return (drawn >> 20) + 1j * ((drawn >> 8) % 4096 - 2048) if kind is COMPLEX else (drawn >> 20).astype(float)


def convolver(h: Array, history: Array, pop: int, skip: int, back: Step) -> Step:
    """Each firing filters the window that starts `skip` items into the tape, which starts as `history`."""
    tape = history

    def step(items: Array) -> Array:
        nonlocal tape
        tape = np.concatenate([tape, items])
        firings = (len(tape) - max(skip + len(h), pop)) // pop + 1
        if firings <= 0:
            return tape[:0]
        sums = np.convolve(tape[skip:], h, "valid")[::pop][:firings]
        tape = tape[firings * pop:]
        return back(sums)

    return step


def fir(rng: Random, kind: Kind, taps: int, style: str, bounded: bool, result: str = "sum") -> BlockFilter:
    shape = rng.choice(["Dense", "Dense", "Symmetric", *SHAPES]) if taps > 1 else "Dense"
    seed, pop, taps_kind = rng.getrandbits(30), rng.choice([1, 1, 1, 1, 1, 2, 3, 5]), rng.choice([FLOAT, kind])
    divisor = 4096 * 2.0 ** math.ceil(math.log2(taps)) if bounded else 1024 * 2.0 ** round(math.log2(taps) / 2)
    line = single(kind.values(rng, taps)) if style == "Shifting" and taps <= 17 else np.zeros(taps)

    def begin(k: int) -> Step:
        h = SHAPES[shape][1](drawn_taps(seed + k, taps, taps_kind) / divisor, np.arange(taps))
        if style == "Peeking":
            return convolver(h, line[:0], pop, 0, BACKS[result])
        return convolver(h, line[:-1][::-1], pop, pop - 1, BACKS[result])

    text = TAPS.replace("SHAPE", SHAPES[shape][0]) + STYLES[style].replace(" = $line", " = $line" * bool(line.any()))
    drawn = "((state >> 20) + 1i * (((state >> 8) & 4095) - 2048))" if taps_kind is COMPLEX else "(state >> 20)"
    advances = [f"at = (at + 1) % {taps};", f"if (++at == {taps}) at = 0;", f"at = at < {taps - 1} ? at + 1 : 0;"]
    return block_filter(shape + style, kind, begin, text, pop=pop, peek=max(taps, pop) if style == "Peeking" else pop,
                        taps=taps, C=taps_kind.name, seed=seed, drawn=drawn, divisor=divisor, result=result,
                        line=exact_literal(line), advance=rng.choice(advances))


# ---- Recursive filters, which start from a state that is not zero ----

DIRECT = """
$C[$order + 1] b = $b;
$C[$order + 1] a = $a;
$T[$order] x;
$T[$order] y = $state;
work $rates {
    $T sum = b[0] * peek(0);
    for (int i = $order - 1; i >= 0; i--)
        sum += b[i + 1] * x[i] - a[i + 1] * y[i];
    for (int i = $order - 1; i > 0; i--) {
        x[i] = x[i - 1];
        y[i] = y[i - 1];
    }
    x[0] = pop();
    y[0] = sum;
    push(sum);
}
"""
TRANSPOSED = """
$C[$order + 1] b = $b;
$C[$order + 1] a = $a;
$T[$order] s = $state;
work $rates {
    $T x = pop();
    $T y = b[0] * x + s[0];
    for (int i = 1; i < $order; i++)
        s[i - 1] = s[i] + b[i] * x - a[i] * y;
    s[$order - 1] = b[$order] * x - a[$order] * y;
    push(y);
}
"""
STATE_SPACE = """
float[$order + $push][$order + $pop + 1] m = $m;
$T[$order] state = $state;
$T row(int r) {
    $T sum = m[r][$order + $pop];
    for (int i = 0; i < $order; i++)
        sum += m[r][i] * state[i];
    for (int i = 0; i < $pop; i++)
        sum += m[r][$order + i] * peek(i);
    return sum;
}
work $rates {
    $T[$order] next;
    for (int r = 0; r < $order; r++)
        next[r] = row(r);
    for (int r = 0; r < $push; r++)
        push(row($order + r));
    state = next;
    for (int i = 0; i < $pop; i++)
        pop();
}
"""


def denominator(rng: Random, kind: Kind, order: int) -> Array:
    """Its poles lie well enough inside the circle to stay there when it is rounded."""
    radii = [0.3, 0.6, 0.8, 0.9] + [0.97, 0.995] * (order <= 2)
    poles = [rng.choice(radii) * np.exp(1j * rng.uniform(0.05, 3.1)) for _ in range(order)]
    if kind is COMPLEX:
        return single(np.poly(poles).astype(complex))
    pairs, alone = poles[:order // 2], [rng.choice([1, 1, -1]) * abs(poles[-1])] * (order % 2)
    return single(np.poly([*pairs, *np.conj(pairs), *alone]).real)


def iir(rng: Random, kind: Kind, bounded: bool) -> BlockFilter:
    order, a_kind, transposed = rng.choice([1, 1, 2, 2, 2, 3, 4, 6]), rng.choice([FLOAT, kind]), rng.random() < 0.5
    a, b = denominator(rng, a_kind, order), np.array(FLOAT.values(rng, order + 1))
    response = signal.lfilter(b, a, signal.unit_impulse(5000))
    b = single(b / np.linalg.norm(response, 1 if bounded else 2))

    def as_transposed(cells: Array) -> Array:
        return cells if transposed else np.array([-a[i + 1:] @ cells[:order - i] for i in range(order)])

    # A transient that towered over the signal would leave the error to the luck of a few roundings.
    first = np.array(kind.values(rng, order))
    first = single(first / np.abs(signal.lfilter(b, a, np.zeros(1000), zi=as_transposed(first))[0]).max())

    def begin(k: int) -> Step:
        state = as_transposed(first)

        def step(items: Array) -> Array:
            nonlocal state
            outputs, state = signal.lfilter(b, a, items, zi=state)
            return outputs

        return step

    name, text = ("Transposed", TRANSPOSED) if transposed else ("Direct", DIRECT)
    return block_filter(name, kind, begin, text, order=order, C=a_kind.name, a=exact_literal(a), b=exact_literal(b),
                        state=exact_literal(first))


def state_space(rng: Random, kind: Kind) -> Filter:
    """The matrix has rows of states and outputs, and columns of states, inputs and offsets."""
    order, pop, push = rng.randint(2, 5), rng.randint(1, 3), rng.randint(1, 3)
    m = single([FLOAT.weights(rng, order + pop + 1) for _ in range(order + push)])
    if rng.random() < 0.5:
        m[0, 1:] = 0  # no input reaches the first state
    if rng.random() < 0.5:
        m[np.arange(len(m)) != order - 1, order - 1] = 0  # the last state reaches no output
    first = single(kind.values(rng, order))

    def work(x: list[Item], s: Any) -> list[Item]:
        rows = (m @ [*s.cells.get("state", first), *x, 1]).tolist()
        s.cells["state"] = rows[:order]
        return rows[order:]

    return build("StateSpace", kind, work, STATE_SPACE, pop, push, order=order, m=exact_literal(m),
                 state=exact_literal(first))


# ---- Between regions and after branches ----

def mix(rng: Random, kind: Kind, count: int) -> Filter:
    weights = single(kind.weights(rng, count))
    return block_filter("Mix", kind, lambda k: convolver(weights[::-1], weights[:0], count, 0, BACKS["sum"]), """
        $T[$pop] weights = $weights;
        work $rates {
            $T sum = 0;
            for (int i = 0; i < $pop; i++)
                sum += weights[i] * pop();
            push(sum);
        }
        """, pop=count, weights=exact_literal(weights))


def soft_clip(rng: Random, kind: Kind) -> Filter:
    result = "sum / (1 + abs(sum))"
    return block_filter("SoftClip", kind, lambda k: BACKS[result], "work $rates { $T sum = pop(); push($result); }",
                        result=result)


def rare_clip(rng: Random, kind: Kind) -> Filter:
    """It looks like the identity to an analysis that tries small inputs, or follows one side of a branch."""
    return block_filter("RareClip", kind, lambda k: lambda x: x * 0.75 / np.maximum(np.abs(x), 0.75), """
        work $rates {
            $T item = pop();
            if (abs(item) > 0.75)
                item = item * 0.75 / abs(item);
            push(item);
        }
        """)


def conjugate(rng: Random, kind: Kind) -> Filter:
    """Linear in an item's two parts, though not in the item."""
    return block_filter("Conjugate", kind, lambda k: np.conj, "work $rates { push(conj(pop())); }")
