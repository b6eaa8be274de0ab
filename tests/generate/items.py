"""The types that travel on a generated program's tapes: their arithmetic, literals, coefficients and test signals."""

from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

Item = Any  # an int, a float or a complex
Array = NDArray[Any]

EDGE_INTS = [0, 1, -1, 2 ** 31 - 1, -2 ** 31]


def wrap(value: int) -> int:
    return (value + 2 ** 31) % 2 ** 32 - 2 ** 31


def divide(a: int, b: int) -> int:
    """Towards zero."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def literal(value: Any) -> str:
    if isinstance(value, list):
        return "{" + ", ".join(map(literal, value)) + "}"
    if isinstance(value, complex):
        return f"({value.real:.4f} {'-' if value.imag < 0 else '+'} {abs(value.imag):.4f}i)"
    if isinstance(value, float):
        return f"{value:.4f}"
    return "0x80000000" if value == -2 ** 31 else str(value)


def shorten(value: Item) -> Item:
    """The number that `literal` writes for it."""
    return complex(round(value.real, 4), round(value.imag, 4)) if isinstance(value, complex) else round(value, 4)


@dataclass(frozen=True)
class Kind:
    name: str
    dtype: type[np.generic]
    extension: str

    def values(self, rng: Random, count: int) -> list[Item]:
        """Small ints, or numbers no larger than 1."""
        if self is INT:
            return [rng.choice([-1, 1]) * rng.randint(1, 9) for _ in range(count)]
        if self is COMPLEX and rng.random() < 0.5:
            return [shorten(complex(rng.uniform(-0.7, 0.7), rng.uniform(-0.7, 0.7))) for _ in range(count)]
        return [shorten(rng.choice([-1, 1, 1]) * rng.uniform(0.2, 1)) for _ in range(count)]

    def weights(self, rng: Random, count: int) -> list[Item]:
        """Coefficients of a sum. Unless they are ints, their sizes add up to 1."""
        values = self.values(rng, count)
        total = sum(map(abs, values))
        return values if self is INT else [shorten(value / total) for value in values]

    def signal(self, rng: Random, count: int) -> Array:
        """Ints of every size, or noise on a slow wave that survives long filters."""
        if self is INT:
            bits = rng.choices([0, 3, 8, 16, 32], [1, 4, 4, 4, 8], k=count)
            return np.array([rng.getrandbits(n) - 2 ** (n - 1) if n else rng.choice(EDGE_INTS) for n in bits], np.int32)
        noise = np.array([complex(rng.uniform(-0.6, 0.6), rng.uniform(-0.6, 0.6)) for _ in range(count)], complex)
        wave = noise + 0.4 * np.exp(0.02j * np.arange(count))
        return (wave if self is COMPLEX else wave.real).astype(self.dtype)


INT = Kind("int", np.int32, "s32")
FLOAT = Kind("float", np.float32, "f32")
COMPLEX = Kind("complex", np.complex64, "cf32")
