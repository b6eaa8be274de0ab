"""Filters that a static schedule cannot take for granted: those with dynamic rates, and those that fail."""

from collections.abc import Callable
from random import Random

from .filters import Recipe, build
from .graph import Filter, Pipeline, State, Stream
from .items import COMPLEX, FLOAT, INT, Item, Kind, divide

FAILURE_MARK = "// may fail"


# ---- Dynamic rates. Rounding must not change a count, so only ints decide by their data ----

def chance(kind: Kind, item: str, count: str) -> tuple[str, Callable[[Item, int], int]]:
    """A number from 0 to 3."""
    if kind is INT:
        return f"(({item} ^ ({item} >> 5)) & 3)", lambda x, n: (x ^ x >> 5) & 3
    return f"((({count} * {count} * 40503) >> 9) & 3)", lambda x, n: n * n * 40503 >> 9 & 3


def keep_some(rng: Random, kind: Kind) -> Filter:
    text, draw = chance(kind, "item", "iter()")
    return build("KeepSome", kind, lambda x, s: x if draw(x[0], s.iter) != 1 else [], """
        work pop 1 push $rate {
            $T item = pop();
            if ($draw != 1)
                push(item);
        }
        """, draw=text, rate=rng.choice(["*", "[0,1]"]))


def repeat_some(rng: Random, kind: Kind) -> Filter:
    text, draw = chance(kind, "item", "iter()")
    return build("RepeatSome", kind, lambda x, s: x * draw(x[0], s.iter), """
        work pop 1 push $rate {
            $T item = pop();
            for (int left = $draw; left > 0; left--)
                push(item);
        }
        """, draw=text, rate=rng.choice(["*", "[0,3]", "[0,2,*]"]))


def packets(rng: Random, kind: Kind) -> Filter:
    """Passes the first item of a packet on at once, and then waits for the rest."""
    text, draw = chance(kind, "item", "iter()")

    def work(x: list[Item], s: State) -> list[Item]:
        if s.cells["left"]:
            s.cells["left"] -= 1
            return [] if s.cells["left"] else [-x[0]]
        s.cells["left"] = draw(x[0], s.cells["packets"]) + 1
        s.cells["packets"] += 1
        return x

    return build("Packets", kind, work, """
        work pop $rate push 2 {
            $T item = pop();
            push(item);
            int length = $draw;
            push(-peek(length));
            for (int i = 0; i <= length; i++)
                pop();
        }
        """, draw=text, rate=rng.choice(["* peek *", "[2,5] peek [2,5]"]))


def stuffing(rng: Random, kind: Kind) -> Stream:
    """Two dynamic rates that cancel, so that the pair can stand in a split-join."""
    text, draw = chance(kind, "item", "iter()")

    def unstuff(x: list[Item], s: State) -> list[Item]:
        if s.cells.pop("stuffed", False):
            return [-x[0]]
        s.cells["stuffed"] = draw(x[0], s.cells["items"]) == 0
        s.cells["items"] += 1
        return [] if s.cells["stuffed"] else x

    return Pipeline(build("Stuff", kind, lambda x, s: x if draw(x[0], s.iter) else x + x, """
        work pop 1 push [1,2] {
            $T item = pop();
            push(item);
            if ($draw == 0)
                push(item);
        }
        """, draw=text), build("Unstuff", kind, unstuff, """
        work pop [1,2] push 1 {
            $T item = pop();
            if ($draw == 0)
                item = -pop();
            push(item);
        }
        """, draw=text))


# ---- Failing now and then. Each fails before it pushes, and with one message however many instances there are ----

def bad_index(rng: Random, kind: Kind) -> Filter:
    table = kind.values(rng, 7)
    return build("BadIndex", kind, lambda x, s: [table[(x[0] + s.iter & 511) // 73] + x[0]], """
        int[7] table = $table;
        work $rates {
            int item = pop();
            push(table[((item + iter()) & 511) / 73] + item); // may fail
        }
        """, table=table)


def bad_divisor(rng: Random, kind: Kind) -> Filter:
    pole = rng.randint(10, 1000)
    return build("BadDivisor", kind, lambda x, s: [divide(x[0], (x[1] & 1023) - pole)], """
        work $rates {
            push(pop() / ((peek(0) & 1023) - $pole)); // may fail
        }
        """, peek=2, pole=pole)


def bad_peek(rng: Random, kind: Kind) -> Filter:
    shift = rng.randint(0, 4)
    return build("BadPeek", kind, lambda x, s: [x[((x[0] >> shift) + 100 & 511) // 73]], """
        work $rates {
            push(peek((((peek(0) >> $shift) + 100) & 511) / 73)); // may fail
            pop();
        }
        """, peek=7, shift=shift)


def worn_out(rng: Random, kind: Kind) -> Filter:
    life, gains = rng.randint(5, 300), kind.values(rng, 3)
    return build("WornOut", kind, lambda x, s: [gains[s.iter // life] * x[0]], """
        $T[3] gains = $gains;
        work $rates {
            push(gains[iter() / $life] * pop()); // may fail
        }
        """, life=life, gains=gains)


DYNAMIC: list[Recipe] = [keep_some, repeat_some, packets]
FAILING: dict[Kind, list[Recipe]] = {INT: [bad_index, bad_divisor, bad_peek, worn_out], FLOAT: [worn_out],
                                     COMPLEX: [worn_out]}
