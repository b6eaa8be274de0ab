"""From a seed to a program that is linear, or has linear regions, with an input and its reference output."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from random import Random

import numpy as np

from . import filters, linear_filters
from .compose import Composer, Program, count_filters, is_tame
from .graph import Pipeline, SplitJoin, Stream
from .items import COMPLEX, FLOAT, Array, Kind
from .linear_filters import BACKS, STYLES, BlockFilter

SHORT_TAPS = [1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 33, 64, 65, 100]
LONG_TAPS = [128, 255, 257, 500, 1000, 1024, 1025, 2047, 3000, 4097]
INPUT_ITEMS = 16_000
FEWEST_OUTPUTS = 1000
MOST_FILTERS = 20
MOST_TAPS = 10_000

SMALL: list[filters.Recipe] = [
    filters.affine, filters.matrix, filters.butterfly, filters.permute, filters.upsample, filters.upsample,
    filters.downsample, filters.downsample, filters.delay, filters.delay, filters.header, filters.accumulate,
    filters.biquad, filters.echo, filters.modulate, linear_filters.state_space]
NON_LINEAR: list[filters.Recipe] = [linear_filters.soft_clip, linear_filters.rare_clip]


def count_taps(stream: Stream) -> int:
    return stream.taps if isinstance(stream, BlockFilter) else sum(map(count_taps, stream.children))


class LinearComposer(Composer):
    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        self.dynamic = self.failure_wanted = False
        self.non_linear_share = rng.choice([0, 0, 0.2])

    def filter(self, kind: Kind) -> Stream:
        if self.rng.random() < self.non_linear_share:
            return self.rng.choice(NON_LINEAR)(self.rng, kind)
        draw = self.rng.random()
        if draw < 0.3:
            return self.fir(kind, self.rng.choice(SHORT_TAPS), result=self.rng.choice(["sum"] * 4 + ["sum + 0.125"]))
        if draw < 0.5:
            return self.iir(kind)
        return self.rng.choice(SMALL + [linear_filters.conjugate] * (kind is COMPLEX))(self.rng, kind)

    def fir(self, kind: Kind, taps: int, style: str = "", result: str = "sum") -> Stream:
        style = style or self.rng.choice(["Peeking", *STYLES])
        return linear_filters.fir(self.rng, kind, taps, style, self.loops_entered > 0, result)

    def iir(self, kind: Kind) -> Stream:
        return linear_filters.iir(self.rng, kind, self.loops_entered > 0)

    def long_fir(self, kind: Kind, style: str = "") -> Stream:
        return self.fir(kind, self.rng.choice(LONG_TAPS), style)

    def any_fir(self, kind: Kind, result: str = "sum") -> Stream:
        return self.fir(kind, self.rng.choice(SHORT_TAPS[5:] + LONG_TAPS[:5]), result=result)

    def cascade(self, kind: Kind) -> Stream:
        sections = [self.iir(kind) for _ in range(self.rng.randint(2, 5))]
        return Pipeline(*sections, *[filters.downsample(self.rng, kind)] * self.rng.randint(0, 1))

    def resampler(self, kind: Kind) -> Stream:
        middle = self.any_fir(kind) if self.rng.random() < 0.75 else self.iir(kind)
        return Pipeline(filters.upsample(self.rng, kind), middle, filters.downsample(self.rng, kind))

    def bank(self, kind: Kind) -> Stream:
        """Branches that are added up again."""
        makers: list[Callable[[Kind], Stream]] = [self.any_fir, self.iir, self.filter]
        branches = [self.rng.choice(makers)(kind) for _ in range(self.rng.randint(2, 5))]
        branches = [self.with_ratio(branch, Fraction(1)) for branch in branches]
        fork = SplitJoin(branches, None, [1] * len(branches), Fraction(len(branches)))
        return Pipeline(fork, linear_filters.mix(self.rng, kind, len(branches)))

    def two_regions(self, kind: Kind) -> Stream:
        return Pipeline(self.any_fir(kind), self.rng.choice(NON_LINEAR)(self.rng, kind), self.any_fir(kind))

    def themes(self) -> list[Callable[[Kind], Stream]]:
        """Seeds take them in turn. Their number is odd, so each meets both types."""
        return [lambda kind: self.long_fir(kind, "Peeking"), self.cascade, lambda kind: self.feedback_loop(kind, 1),
                lambda kind: self.long_fir(kind, "Shifting"), self.resampler, self.bank,
                lambda kind: self.long_fir(kind, "Circular"), lambda kind: self.unlike_branches(kind, 1),
                lambda kind: self.any_fir(kind, self.rng.choice(list(BACKS)[2:])),
                lambda kind: self.like_branches(kind, 1), self.two_regions]

    def around_theme(self, seed: int, kind: Kind) -> Pipeline:
        stages = [self.stream(kind, self.rng.choice([0, 0, 1, 2])) for _ in range(self.rng.randint(0, 3))]
        themes = self.themes()
        stages.insert(self.rng.randint(0, len(stages)), themes[seed % len(themes)](kind))
        if kind is COMPLEX and self.rng.random() < 0.2:
            stages += [filters.convert(COMPLEX, FLOAT), self.filter(FLOAT)]
        return Pipeline(*stages)


@dataclass(frozen=True)
class Sample:
    program: Program
    items: Array
    reference: Array  # in double precision


def generate(seed: int) -> Sample:
    rng, kind = Random(seed), COMPLEX if seed % 2 else FLOAT
    items = kind.signal(rng, INPUT_ITEMS)
    while True:
        top = LinearComposer(rng).around_theme(seed, kind)
        if count_filters(top) <= MOST_FILTERS and count_taps(top) <= MOST_TAPS and is_tame(top.ratio):
            assert top.output
            program = Program(seed, top, kind, top.output)
            reference = np.array(program.model(items)[0])
            if len(reference) >= FEWEST_OUTPUTS and reference[len(reference) // 2:].std() > 1e-3:
                return Sample(program, items, reference)
