"""What a program computes, as a chain of stages with their parameters. Each peer builds itself from such a chain.

Taps are impulse responses. As in StreamIt, a filter gives its first output once it has seen all of its taps.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import signal

Array = NDArray[Any]


class Stage:
    def reference(self, x: Array) -> Array:
        """The output in double precision. Stages that only the examples use have none."""
        raise NotImplementedError


Chain = Sequence[Stage]


@dataclass
class Fir(Stage):
    """Inserts zeros and scales by `up`, filters, and keeps one in `down`. An item is `width` floats; 2 is complex."""

    taps: Array
    up: int = 1
    down: int = 1
    width: int = 1

    def aligned_taps(self) -> tuple[Array, int]:
        """Taps with which `upfirdn` keeps the right phase, and the index of its first whole output."""
        taps = np.pad(self.up * self.taps, ((1 - len(self.taps)) % self.down, 0))
        return taps, (len(taps) - 1) // self.down

    def reference(self, x: Array) -> Array:
        if self.up == 1:
            return signal.convolve(x, self.taps, "valid")[:(len(x) - max(len(self.taps), self.down)) + 1:self.down]
        taps, first = self.aligned_taps()
        outputs = (len(x) * self.up - len(self.taps) + 1) // self.down
        return signal.upfirdn(taps, x, self.up, self.down)[first:first + outputs]


class Parallel(Stage):
    """The sum of several chains on one input."""

    def branches(self) -> list[Chain]:
        raise NotImplementedError

    def reference(self, x: Array) -> Array:
        return np.sum([reference(branch, x) for branch in self.branches()], axis=0)


@dataclass
class FirBank(Parallel):
    """A weighted sum of FIRs, one a row."""

    taps: Array
    weights: Array

    def branches(self) -> list[Chain]:
        return [[Fir(weight * taps)] for weight, taps in zip(self.weights, self.taps)]


@dataclass
class Subbands(Parallel):
    """A critically sampled filter bank, with a band in each row."""

    analysis: Array
    synthesis: Array

    def branches(self) -> list[Chain]:
        bands = len(self.analysis)
        return [[Fir(a, down=bands), Fir(s, up=bands)] for a, s in zip(self.analysis, self.synthesis)]


@dataclass
class Biquads(Stage):
    """A cascade with a row of b0, b1, b2, 1, a1, a2 for each section."""

    sections: Array

    def reference(self, x: Array) -> Array:
        return signal.sosfilt(self.sections, x)


class OnePole(Biquads):
    def __init__(self, pole: float):
        super().__init__(np.array([[1 - pole, 0, 0, 1, -pole, 0]]))
        self.pole = pole


@dataclass
class Downsample(Stage):
    down: int

    def reference(self, x: Array) -> Array:
        return x[:len(x) - self.down + 1:self.down]


@dataclass
class Discriminator(Stage):
    gain: float

    def reference(self, x: Array) -> Array:
        return self.gain * np.angle(x[1:] * x[:-1].conj())


@dataclass
class Oscillator(Stage):
    """A carrier that an input of 1 advances by `turns` of a circle."""

    turns: float


@dataclass
class Fft(Stage):
    size: int


@dataclass
class Sort(Stage):
    size: int


@dataclass
class Vocoder(Stage):
    """`g` is tan(pi centre) for each band, `period` the buzz's, and `pole` the envelope follower's."""

    g: Array
    q: float
    period: int
    pole: float
    gain: float

    def bands(self) -> list[Array]:
        """Each band's two resonators as biquads."""
        sections = [np.concatenate(signal.bilinear([g / self.q, 0], [1, g / self.q, g * g], 0.5)) for g in self.g]
        return [np.array([section, section]) for section in sections]


@dataclass
class Beams(Stage):
    """Steers antennas (rows) to beams (columns), matches a pulse, and keeps what of its magnitude passes a detector."""

    steering: Array
    pulse: Array
    detector: Array


@dataclass
class Special(Stage):
    """A stage that exists only in plain C, in the file of this name."""

    name: str
    coefficients: Array


def reference(chain: Chain, x: Array) -> Array:
    for stage in chain:
        x = stage.reference(x)
    return x


def timings(chain: Chain) -> Iterator[tuple[Fraction, Fraction]]:
    """For each stage that looks ahead or changes the rate: how far it looks, and the inputs for each output."""
    for stage in chain:
        match stage:
            case Fir():
                yield Fraction(len(stage.taps) - 1, stage.up), Fraction(stage.down, stage.up)
            case Discriminator():
                yield Fraction(1), Fraction(1)
            case Downsample():
                yield Fraction(0), Fraction(stage.down)
            case Parallel():
                yield from timings(stage.branches()[0])


def alignment(chain: Chain) -> tuple[int, int]:
    """For filters that start from a history of zeros: how many zeros before the input make every stage keep the same
    phase as the program, and how many outputs then come before the program's first."""
    ahead, step = Fraction(0), Fraction(1)
    points = [(ahead, step)]
    for look, ratio in timings(chain):
        ahead, step = ahead + look * step, step * ratio
        points.append((ahead, step))
    lead = next(n for n in count() if all((ahead + n) % step == 0 for ahead, step in points))
    return lead, (ahead + lead) // step
