"""Filters of the kinds that people write, with random sizes and coefficients: each as StreamIt and as Python."""

import cmath
import math
import textwrap
from collections.abc import Callable
from fractions import Fraction
from random import Random
from string import Template
from typing import Any

import numpy as np

from .graph import Filter, Phase, State, Stream, Work
from .items import COMPLEX, FLOAT, INT, Item, Kind, literal, shorten, wrap

Recipe = Callable[[Random, Kind], Stream]


def build(name: str, kind: Kind, work: Work, text: str, pop: int = 1, push: int = 1, **values: Any) -> Filter:
    """`text` may use $T for the item type, $pop, $push, $peek, $rates for all three, and any of the `values`."""
    peek = values.get("peek", pop)
    rates = f"pop {pop}{f' peek {peek}' if peek > pop else ''} push {push}"
    values |= {"T": kind.name, "pop": pop, "push": push, "peek": peek, "rates": rates}
    text = Template(textwrap.dedent(text).strip()).substitute({key: literal(value) for key, value in values.items()})
    return Filter(name, kind, kind, Fraction(push, pop), text, Phase(pop, peek, work))


def rotated(values: list[Item], k: int) -> list[Item]:
    return values[k % len(values):] + values[:k % len(values)]


def dot(a: list[Item], b: list[Item]) -> Item:
    return sum(x * y for x, y in zip(a, b))


# ---- Stateless ----

def scale(kind: Kind, gain: Item) -> Filter:
    return build("Scale", kind, lambda x, s: [gain * x[0]], "work $rates { push($gain * pop()); }", gain=gain)


def affine(rng: Random, kind: Kind) -> Filter:
    gains, (offset,) = kind.values(rng, 3), kind.values(rng, 1)
    return build("Affine", kind, lambda x, s: [gains[s.k % 3] * x[0] + offset], """
        $T[3] gains = $gains;
        work $rates { push(gains[k % 3] * pop() + $offset); }
        """, gains=gains, offset=offset)


def fir(rng: Random, kind: Kind) -> Filter:
    taps, pop = rng.choice([2, 3, 4, 5, 8, 15, 16, 17, 33, 64, 100]), rng.choice([1, 1, 1, 1, 2, 3, 4])
    h = kind.weights(rng, taps)
    return build("Fir", kind, lambda x, s: [dot(rotated(h, s.k), x)], """
        $C[$taps] h;
        init {
            $C[$taps] base = $h;
            for (int i = 0; i < $taps; i++)
                h[i] = base[(i + k) % $taps];
        }
        work $rates {
            $T sum = 0;
            for (int i = 0; i < $taps; i++)
                sum += h[i] * peek(i);
            push(sum);
            for (int i = 0; i < $pop; i++)
                pop();
        }
        """, pop, peek=max(taps, pop), taps=taps, h=h, C=type(h[0]).__name__)


def matrix(rng: Random, kind: Kind) -> Filter:
    pop = rng.choice([2, 3, 4, 8])
    peek, push = pop + rng.choice([0, 0, 1, 5]), rng.choice([pop, pop, 1, 2, 3])
    rows = [kind.weights(rng, peek) for _ in range(push)]
    return build("Matrix", kind, lambda x, s: [dot(row, x) for row in rotated(rows, s.k)], """
        $T[$push][$peek] m = $rows;
        work $rates {
            for (int row = 0; row < $push; row++) {
                $T sum = 0;
                for (int column = 0; column < $peek; column++)
                    sum += m[(row + k) % $push][column] * peek(column);
                push(sum);
            }
            for (int i = 0; i < $pop; i++)
                pop();
        }
        """, pop, push, peek=peek, rows=rows)


def butterfly(rng: Random, kind: Kind) -> Filter:
    half, (a, b) = rng.choice([1, 2, 4, 8]), kind.weights(rng, 2)

    def work(x: list[Item], s: State) -> list[Item]:
        return [a * x[i] + sign * b * x[half + i] for sign in (1, -1) for i in range(half)]

    return build("Butterfly", kind, work, """
        void wing(int sign) peek $pop push $half {
            for (int i = 0; i < $half; i++)
                push($a * peek(i) + sign * $b * peek($half + i));
        }
        $T take() pop 1 { return pop(); }
        work $rates {
            wing(1);
            wing(-1);
            for (int i = 0; i < $pop; i++)
                take();
        }
        """, 2 * half, 2 * half, half=half, a=a, b=b)


def permute(rng: Random, kind: Kind) -> Filter:
    size = rng.choice([2, 3, 4, 5, 8, 16, 32])
    order = rng.sample(range(size), size)
    return build("Permute", kind, lambda x, s: [x[i] for i in order], """
        int[$pop] order = $order;
        work $rates {
            for (int i = 0; i < $pop; i++)
                push(peek(order[i]));
            for (int i = 0; i < $pop; i++)
                pop();
        }
        """, size, size, order=order)


def reverse(rng: Random, kind: Kind) -> Filter:
    size = rng.choice([2, 3, 4, 7, 16])
    return build("Reverse", kind, lambda x, s: rotated(x, s.k)[::-1], """
        work $rates {
            $T[$pop] held;
            for (int i = 0; i < $pop; i++)
                held[i] = pop();
            for (int i = $pop - 1; i >= 0; i--)
                push(held[(i + k) % $pop]);
        }
        """, size, size)


def upsample(rng: Random, kind: Kind) -> Filter:
    factor, hold = rng.randint(2, 4), rng.random() < 0.4
    return build("Upsample", kind, lambda x, s: x + [x[0] * hold] * (factor - 1), """
        work $rates {
            $T item = pop();
            push(item);
            for (int i = 1; i < $push; i++)
                push($filler);
        }
        """, 1, factor, filler="item" if hold else 0)


def downsample(rng: Random, kind: Kind) -> Filter:
    factor = rng.randint(2, 4)
    return build("Downsample", kind, lambda x, s: [x[s.k % factor]], """
        work $rates {
            for (int i = 0; i < $pop; i++) {
                $T item = pop();
                if (i == k % $pop)
                    push(item);
            }
        }
        """, factor)


def resample(rng: Random, kind: Kind, ratio: Fraction) -> Filter:
    push, pop, (a, b) = ratio.numerator, ratio.denominator, kind.weights(rng, 2)
    return build("Resample", kind, lambda x, s: [a * x[i * pop // push] + b * x[~(i % pop)] for i in range(push)], """
        work $rates {
            for (int i = 0; i < $push; i++)
                push($a * peek(i * $pop / $push) + $b * peek($pop - 1 - i % $pop));
            for (int i = 0; i < $pop; i++)
                pop();
        }
        """, pop, push, a=a, b=b)


def sort(rng: Random, kind: Kind) -> Filter:
    size = rng.choice([2, 3, 4, 8])
    return build("Sort", kind, lambda x, s: sorted(x, reverse=s.k % 2 == 1), """
        work $rates {
            $T[$pop] sorted;
            for (int i = 0; i < $pop; i++) {
                $T item = pop();
                int place = i;
                while (place > 0 && sorted[place - 1] > item) {
                    sorted[place] = sorted[place - 1];
                    place--;
                }
                sorted[place] = item;
            }
            for (int i = 0; i < $pop; i++)
                push(sorted[k % 2 == 0 ? i : $pop - 1 - i]);
        }
        """, size, size)


def look_up(rng: Random, kind: Kind) -> Filter:
    size, factor = rng.choice([2, 16, 64, 256]), rng.getrandbits(31) | 1
    return build("LookUp", kind, lambda x, s: [((x[0] & size - 1) + s.k) ** 2 * factor + (x[0] >> 3)], """
        int[$size] table;
        init {
            for (int i = 0; i < $size; i++)
                table[i] = (i + k) * (i + k) * $factor;
        }
        work $rates {
            int item = pop();
            push(table[item & ($size - 1)] + (item >> 3));
        }
        """, size=size, factor=factor)


def curve(rng: Random, kind: Kind) -> Filter:
    knots = [shorten(value / 8) for value in np.cumsum(kind.values(rng, 17)).tolist()]
    return build("Curve", kind, lambda x, s: [float(np.interp(8 * x[0] + 8, range(17), knots))], """
        float[17] knots = $knots;
        work $rates {
            float place = 8 * Util.clip(pop(), 1) + 8;
            int left = (int)min(place, 15);
            push(knots[left] + (place - left) * (knots[left + 1] - knots[left]));
        }
        """, knots=knots)


def common_divisor(rng: Random, kind: Kind) -> Filter:
    mask = rng.choice([15, 255, 65535])
    return build("CommonDivisor", kind, lambda x, s: [math.gcd(x[0] & mask, x[1] & mask) + x[0]], """
        work $rates {
            int a = peek(0) & $mask, b = peek(1) & $mask;
            while (b != 0) {
                int rest = a % b;
                a = b;
                b = rest;
            }
            push(a + pop());
        }
        """, peek=2, mask=mask)


# ---- With prework ----

def delay(rng: Random, kind: Kind) -> Filter:
    length, (item,) = rng.choice([1, 1, 2, 3, 7, 16, 40]), kind.values(rng, 1)
    made = build("Delay", kind, lambda x, s: x, """
        prework push $length {
            for (int i = 0; i < $length; i++)
                push(i % 2 == 0 ? $item : 0);
        }
        work $rates { push(pop()); }
        """, length=length, item=item)
    made.prework = Phase(0, 0, lambda x, s: [0 if i % 2 else item for i in range(length)])
    return made


def header(rng: Random, kind: Kind) -> Filter:
    skip, copies, (a, b) = rng.randint(0, 5), rng.randint(0, 3), kind.weights(rng, 2)
    reach = skip + rng.randint(1, 6)

    def prework(x: list[Item], s: State) -> list[Item]:
        s.cells["kept"] = x[-1]
        return [x[0]] * copies

    made = build("Header", kind, lambda x, s: [a * x[1] + b * s.cells["kept"]], """
        $T kept;
        prework pop $skip peek $reach push $copies {
            kept = peek($reach - 1);
            for (int i = 0; i < $copies; i++)
                push(peek(0));
            for (int i = 0; i < $skip; i++)
                pop();
        }
        work $rates {
            pop();
            push($a * peek(0) + $b * kept);
        }
        """, peek=2, skip=skip, reach=reach, copies=copies, a=a, b=b)
    made.prework = Phase(skip, reach, prework)
    return made


# ---- Stateful ----

def accumulate(rng: Random, kind: Kind) -> Filter:
    pairs = [kind.weights(rng, 2) for _ in range(2)]

    def work(x: list[Item], s: State) -> list[Item]:
        total = dot(pairs[s.k % 2], [x[0], s.cells["total"]])
        s.cells["total"] = wrap(total) if kind is INT else total
        return [total]

    return build("Accumulate", kind, work, """
        $T[2][2] pairs = $pairs;
        $T total;
        work $rates {
            total = pairs[k % 2][0] * pop() + pairs[k % 2][1] * total;
            push(total);
        }
        """, pairs=pairs)


def biquad(rng: Random, kind: Kind) -> Filter:
    radius = rng.uniform(0.2, 0.7)
    a1, a2 = shorten(2 * radius * math.cos(rng.uniform(0.3, 2.8))), shorten(-radius ** 2)
    response = [0.0, 1.0]
    for _ in range(50):
        response.append(a1 * response[-1] + a2 * response[-2])
    b = [shorten(weight / np.abs(response).sum()) for weight in FLOAT.weights(rng, 3)]

    def work(x: list[Item], s: State) -> list[Item]:
        w = [x[0] + a1 * s.cells[1] + a2 * s.cells[2], s.cells[1], s.cells[2]]
        s.cells[1], s.cells[2] = w[:2]
        return [dot(rotated(b, s.k), w)]

    return build("Biquad", kind, work, """
        float[3] b = $b;
        $T w1, w2;
        work $rates {
            $T w = pop() + $a1 * w1 + $a2 * w2;
            push(b[k % 3] * w + b[(k + 1) % 3] * w1 + b[(k + 2) % 3] * w2);
            w2 = w1;
            w1 = w;
        }
        """, a1=a1, a2=a2, b=b)


def shift_register(rng: Random, kind: Kind) -> Filter:
    length = rng.choice([2, 3, 5, 8, 20])
    h = kind.weights(rng, length)

    def work(x: list[Item], s: State) -> list[Item]:
        s.cells["line"] = (x + s.cells.get("line", []))[:length]
        return [dot(rotated(h, s.k), s.cells["line"])]

    return build("ShiftRegister", kind, work, """
        $T[$length] h = $h;
        $T[$length] line;
        work $rates {
            for (int i = $length - 1; i > 0; i--)
                line[i] = line[i - 1];
            line[0] = pop();
            $T sum = 0;
            for (int i = 0; i < $length; i++)
                sum += h[(i + k) % $length] * line[i];
            push(sum);
        }
        """, length=length, h=h)


def echo(rng: Random, kind: Kind) -> Filter:
    length, (a, b), recursive = rng.choice([1, 3, 4, 10, 64]), kind.weights(rng, 2), rng.random() < 0.5

    def work(x: list[Item], s: State) -> list[Item]:
        mixed = a * x[0] + b * s.cells[s.iter % length]
        s.cells[s.iter % length] = x[0] if not recursive else wrap(mixed) if kind is INT else mixed
        return [mixed]

    steps = [f"at = (at + 1) % {length};", f"if (++at == {length}) at = 0;", f"at = at < {length - 1} ? at + 1 : 0;"]
    return build("Echo", kind, work, """
        $T[$length] ring;
        int at = k % $length;
        work $rates {
            $T item = pop();
            $T mixed = $a * item + $b * ring[at];
            ring[at] = $stored;
            $step
            push(mixed);
        }
        """, length=length, a=a, b=b, stored="mixed" if recursive else "item", step=rng.choice(steps))


def modulate(rng: Random, kind: Kind) -> Filter:
    period, counted = rng.choice([2, 3, 4, 7, 16]), rng.random() < 0.5
    wave = kind.values(rng, period)
    return build("Modulate", kind, lambda x, s: [wave[(s.iter + s.k) % period] * x[0]], """
        $T[$period] wave = $wave;
        int count;
        work $rates { push(wave[($count + k) % $period] * pop()); }
        """, period=period, wave=wave, count="count++" if counted else "iter()")


def histogram(rng: Random, kind: Kind) -> Filter:
    bins = rng.choice([2, 8, 32])

    def work(x: list[Item], s: State) -> list[Item]:
        s.cells[x[0] % bins] += 1
        return [s.cells[(x[0] >> 2) % bins] - x[0]]

    return build("Histogram", kind, work, """
        int[$bins] counts;
        work $rates {
            counts[peek(0) & ($bins - 1)]++;
            push(counts[(peek(0) >> 2) & ($bins - 1)] - pop());
        }
        """, bins=bins)


def envelope(rng: Random, kind: Kind) -> Filter:
    def work(x: list[Item], s: State) -> list[Item]:
        s.cells["level"] = max(abs(x[0]), s.cells["level"] * (0.5 + 0.1 * (s.k % 4)))
        return [s.cells["level"]]

    return build("Envelope", kind, work, """
        float level;
        work $rates {
            float size = abs(pop());
            level *= 0.5 + 0.1 * (k % 4);
            if (size > level)
                level = size;
            push(level);
        }
        """)


# ---- The ends of branches with a weight of zero ----

def source(rng: Random, kind: Kind) -> Filter:
    push, wave = rng.randint(1, 3), kind.values(rng, 5)
    made = build("Source", kind, lambda x, s: [wave[(s.iter + i) % 5] for i in range(push)], """
        $T[5] wave = $wave;
        work push $push {
            for (int i = 0; i < $push; i++)
                push(wave[(iter() + i) % 5]);
        }
        """, 1, push, wave=wave)
    made.input = None
    return made


def sink(rng: Random, kind: Kind) -> Filter:
    made = build("Sink", kind, lambda x, s: [], "work pop 1 { pop(); }", 1, 0)
    made.output = None
    return made


# ---- From one type to another ----

def convert(start: Kind, end: Kind) -> Filter:
    forms: dict[tuple[Kind, Kind], tuple[int, int, str, Work]] = {
        (INT, FLOAT): (1, 1, "push((pop() % 1024) / 1024.0);", lambda x, s: [math.fmod(x[0], 1024) / 1024]),
        (FLOAT, COMPLEX): (1, 1, "push(exp(1i * pop()));", lambda x, s: [cmath.exp(1j * x[0])]),
        (COMPLEX, FLOAT): (1, 2, "push(peek(0).real); push(pop().imag);", lambda x, s: [x[0].real, x[0].imag]),
    }
    pop, push, code, work = forms[start, end]
    made = build("Convert", start, work, "work $rates { $code }", pop, push, code=code)
    made.output = end
    return made


ON_ANY: list[Recipe] = [affine, fir, fir, fir, matrix, butterfly, permute, reverse, upsample, downsample, delay, header,
                        accumulate, shift_register, echo, modulate]
FIXED: dict[Kind, list[Recipe]] = {
    INT: ON_ANY + [sort, look_up, common_divisor, histogram],
    FLOAT: ON_ANY + [sort, curve, biquad, biquad, envelope],
    COMPLEX: ON_ANY + [biquad],
}
