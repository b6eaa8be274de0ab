"""From a seed to a whole program whose rates are consistent and whose loops are live."""

import math
from dataclasses import dataclass
from fractions import Fraction
from random import Random

from . import filters, irregular
from .bodies import PRELUDE, scramble
from .graph import FeedbackLoop, Identity, Pipeline, SplitJoin, Stream, braces
from .items import COMPLEX, FLOAT, INT, Array, Item, Kind

# The types along the top-level pipeline. Seeds take them in turn, so that any range has them all.
ROUTES = [[INT], [FLOAT], [INT], [COMPLEX], [FLOAT], [INT], [FLOAT], [COMPLEX, FLOAT], [INT], [FLOAT], [INT, FLOAT],
          [COMPLEX], [FLOAT, COMPLEX]]
MOST_WEIGHT = 24
MOST_FILTERS = 80


def is_tame(ratio: Fraction) -> bool:
    """Whether a change of rate leaves steady states small and outputs plentiful."""
    return Fraction(1, 6) <= ratio <= 4 and max(ratio.numerator, ratio.denominator) <= 12


def whole_numbers(shares: list[Fraction]) -> list[int]:
    """The smallest in the same proportions."""
    scaled = [int(share * math.lcm(*[other.denominator for other in shares])) for share in shares]
    return [number // math.gcd(*scaled) for number in scaled]


def count_filters(stream: Stream) -> int:
    return sum(map(count_filters, stream.children)) or 1


class Composer:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.dynamic = rng.random() < 0.25
        # Two failing filters would race to report first, so there is at most one.
        self.failure_wanted = rng.random() < 0.25
        self.loops_entered = 0

    def filter(self, kind: Kind) -> Stream:
        draw = self.rng.random()
        if self.failure_wanted and draw < 0.25 and not self.loops_entered:
            self.failure_wanted = False
            return self.rng.choice(irregular.FAILING[kind])(self.rng, kind)
        if self.dynamic and draw > 0.9 and not self.loops_entered:
            return irregular.stuffing(self.rng, kind)
        return self.rng.choice(filters.FIXED[kind] + [scramble] * (8 if kind is INT else 4))(self.rng, kind)

    def stream(self, kind: Kind, depth: int) -> Stream:
        makers = [self.pipeline, self.like_branches, self.like_branches, self.unlike_branches, self.unlike_branches,
                  self.feedback_loop]
        made = self.rng.choice(makers)(kind, depth - 1) if depth and self.rng.random() < 0.55 else self.filter(kind)
        made.anonymous = self.rng.random() < 0.25
        return made if is_tame(made.ratio) else self.with_ratio(made, Fraction(1))

    def with_ratio(self, stream: Stream, ratio: Fraction) -> Stream:
        assert stream.output
        if stream.ratio == ratio:
            return stream
        return Pipeline(stream, filters.resample(self.rng, stream.output, ratio / stream.ratio))

    def pipeline(self, kind: Kind, depth: int) -> Stream:
        return Pipeline(*[self.stream(kind, depth) for _ in range(self.rng.randint(2, 3))])

    def like_branches(self, kind: Kind, depth: int) -> Stream:
        count = self.rng.choice([1, 2, 2, 3, 4, 4, 5, 8, 8, 12, 16, 17])
        branch = Identity(kind) if self.rng.random() < 0.12 else self.stream(kind, depth if count <= 8 else 0)
        split = None if self.rng.random() < 0.4 else [self.rng.choice([1, 1, 1, 2, 3, 4, 8])] * count
        join = [self.rng.choice([1, 1, 1, 2, 3, 4, branch.ratio.numerator])] * count
        return SplitJoin([branch] * count, split, join, branch.ratio * (1 if split else count), alike=True)

    def unlike_branches(self, kind: Kind, depth: int) -> Stream:
        count, duplicate = self.rng.randint(2, 4), self.rng.random() < 0.4
        branches = [Identity(kind) if self.rng.random() < 0.2 else self.stream(kind, depth) for _ in range(count)]
        taken = [1 if duplicate else self.rng.choice([1, 1, 2, 3, 4]) for _ in branches]
        if max(whole_numbers([branch.ratio * share for branch, share in zip(branches, taken)])) > MOST_WEIGHT:
            branches = [self.with_ratio(branch, Fraction(1)) for branch in branches]
        given = [branch.ratio * share for branch, share in zip(branches, taken)]
        factor = self.rng.choice([1, 1, 1, 2, 3])
        join = [factor * weight for weight in whole_numbers(given)]
        yield_of_weight = given[0] / join[0]
        if self.rng.random() < 0.35:
            place = self.rng.randint(0, count)
            branch, share, weight = self.idle_branch(kind, duplicate)
            branches.insert(place, branch)
            taken.insert(place, share)
            join.insert(place, weight)
        ratio = yield_of_weight * sum(join) / (1 if duplicate else sum(taken))
        return SplitJoin(branches, None if duplicate else taken, join, ratio)

    def idle_branch(self, kind: Kind, duplicate: bool) -> tuple[Stream, int, int]:
        """A branch with a weight of zero at one end or both, and its two weights."""
        draw, weight = self.rng.random(), self.rng.randint(1, 3)
        if duplicate or draw < 0.4:
            return filters.sink(self.rng, kind), weight, 0
        return (filters.source(self.rng, kind), 0, weight) if draw < 0.85 else (Identity(kind), 0, 0)

    def feedback_loop(self, kind: Kind, depth: int) -> Stream:
        self.loops_entered += 1
        body = self.stream(kind, min(depth, 1))
        loop = Identity(kind) if self.rng.random() < 0.5 else self.stream(kind, 0)
        self.loops_entered -= 1
        if kind is not INT:
            loop = Pipeline(loop, filters.scale(kind, 0.5))
        join = [self.rng.choice([1, 1, 1, 2, 3]) for _ in range(2)]
        split = None if self.rng.random() < 0.5 else [self.rng.choice([1, 1, 2, 3]) for _ in range(2)]
        leaving, returning = [Fraction(weight, sum(split)) for weight in split] if split else [Fraction(1)] * 2
        body = self.with_ratio(body, join[1] / (sum(join) * returning * loop.ratio))
        ratio = sum(join) * body.ratio * leaving / join[0]
        made = FeedbackLoop(join, body, loop, split, ratio, kind.values(self.rng, 3))
        made.delay = made.least_delay() + self.rng.choice([0, 0, 1, 2, 5, 33, 100])
        return made

    def top(self, route: list[Kind]) -> Pipeline:
        stages: list[Stream] = []
        for place, kind in enumerate(route):
            stages += [filters.convert(route[place - 1], kind)] if place else []
            for _ in range(self.rng.randint(1, 5 - len(route))):
                stages.append(self.stream(kind, self.rng.choice([1, 2, 2, 3])))
                if not is_tame(Pipeline(*stages).ratio):
                    stages = [self.with_ratio(Pipeline(*stages), Fraction(1))]
                if self.dynamic and self.rng.random() < 0.5:
                    stages.append(self.rng.choice(irregular.DYNAMIC)(self.rng, kind))
        return Pipeline(*stages)


@dataclass(frozen=True)
class Program:
    seed: int
    top: Pipeline
    input: Kind
    output: Kind

    @property
    def text(self) -> str:
        declarations: list[str] = []
        top = braces(f"{self.top.head()} Top", ["int k = 0;", *self.top.statements(declarations)])
        text = "\n\n".join([*declarations, top])
        prelude = [PRELUDE] if "Util." in text or "primes" in text else []
        return "\n\n".join([f"// Seed {self.seed}.", *prelude, text]) + "\n"

    def inputs(self) -> list[Array]:
        """Of ragged lengths, the longest last."""
        rng = Random(self.seed)
        lengths = [0, 1, rng.randint(2, 20), rng.randint(21, 400), rng.randint(2000, 6000)]
        return [self.input.signal(rng, length) for length in lengths]

    def model(self, items: Array) -> tuple[list[Item], bool]:
        """Every output that the program as written gives for these items, and whether it then fails."""
        failures: list[str] = []
        return self.top.start(0, failures)(items.tolist()), bool(failures)


def generate(seed: int) -> Program:
    rng, route = Random(seed), ROUTES[seed % len(ROUTES)]
    while count_filters(top := Composer(rng).top(route)) > MOST_FILTERS:
        pass
    return Program(seed, top, route[0], route[-1])
