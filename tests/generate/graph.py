"""Streams that can write themselves as StreamIt, and run themselves as the program as written would.

Every stream has one parameter, `k`, which changes its coefficients and never its rates. Like branches differ in it.

The model is as eager as the language allows. A filter fires once it has all that it may peek at, splitters and joiners
move one item at a time, and a filter that fails stops while the rest of the graph goes on.
"""

import bisect
import itertools
import textwrap
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from .items import INT, Item, Kind, literal, wrap

# A running stream. It takes more input, and gives all the outputs that this allows.
Feed = Callable[[list[Item]], list[Item]]


@dataclass
class State:
    """What one running filter keeps from firing to firing."""

    k: int
    iter: int = 0
    cells: defaultdict[object, Item] = field(default_factory=lambda: defaultdict(int))


# One firing: from the items that it may peek at, to those that it pushes. It fails as Python does.
Work = Callable[[list[Item], State], list[Item]]


@dataclass(frozen=True)
class Phase:
    pop: int
    peek: int
    work: Work


def braces(head: str, lines: list[str]) -> str:
    return f"{head} {{\n" + textwrap.indent("\n".join(lines), "    ") + "\n}"


class Stream(ABC):
    name: str
    input: Kind | None
    output: Kind | None
    ratio: Fraction  # outputs for each input; for a dynamic rate, a guess
    keyword: str
    children: Sequence["Stream"] = ()
    anonymous = False

    @abstractmethod
    def statements(self, declarations: list[str]) -> list[str]:
        """Its body. What that needs to have declared is added to `declarations`."""

    @abstractmethod
    def start(self, k: int, failures: list[str]) -> Feed:
        """A new instance. The name of each filter that fails is added to `failures`."""

    def head(self) -> str:
        ends = [kind.name if kind else "void" for kind in (self.input, self.output)]
        return f"{'->'.join(ends)} {self.keyword}"

    def mention(self, declarations: list[str], argument: str = "k") -> str:
        """What follows `add`."""
        statements = self.statements(declarations)
        if self.anonymous and argument == "k":
            return braces(self.head(), statements)
        name = f"{self.name}{len(declarations)}"
        declarations.append(braces(f"{self.head()} {name}(int k)", statements))
        return f"{name}({argument})"


@dataclass
class Filter(Stream):
    """A source is modelled as popping ticks, and a dynamic pop rate as a state machine that pops one item."""

    name: str
    input: Kind | None
    output: Kind | None
    ratio: Fraction
    text: str
    work: Phase
    prework: Phase | None = None
    keyword = "filter"

    def statements(self, declarations: list[str]) -> list[str]:
        return [self.text]

    def start(self, k: int, failures: list[str]) -> Feed:
        state, tape = State(k), []
        phase: Phase | None = self.prework or self.work

        def feed(items: list[Item]) -> list[Item]:
            nonlocal phase
            tape.extend(items)
            pushed, popped = [], 0
            try:
                while phase and popped + phase.peek <= len(tape):
                    pushed += phase.work(tape[popped:popped + phase.peek], state)
                    popped += phase.pop
                    state.iter += phase is self.work
                    phase = self.work
            except (IndexError, ZeroDivisionError):
                failures.append(self.name)
                phase = None
            del tape[:popped]
            return [wrap(item) for item in pushed] if self.output is INT else pushed

        return feed


class Identity(Stream):
    def __init__(self, kind: Kind) -> None:
        self.name, self.input, self.output, self.ratio = f"Identity<{kind.name}>", kind, kind, Fraction(1)

    def statements(self, declarations: list[str]) -> list[str]:
        return []

    def mention(self, declarations: list[str], argument: str = "k") -> str:
        return f"{self.name}()"

    def start(self, k: int, failures: list[str]) -> Feed:
        return list


class Pipeline(Stream):
    name, keyword = "Chain", "pipeline"

    def __init__(self, *children: Stream) -> None:
        self.children = children
        self.input, self.output = children[0].input, children[-1].output
        self.ratio = Fraction(1)
        for child in children:
            self.ratio *= child.ratio

    def statements(self, declarations: list[str]) -> list[str]:
        return [f"add {child.mention(declarations)};" for child in self.children]

    def start(self, k: int, failures: list[str]) -> Feed:
        stages = [child.start(k, failures) for child in self.children]

        def feed(items: list[Item]) -> list[Item]:
            for stage in stages:
                items = stage(items)
            return items

        return feed


def turns(weights: list[int]) -> Iterator[int]:
    return itertools.cycle([branch for branch, weight in enumerate(weights) for _ in range(weight)])


def round_robin(weights: list[int] | None) -> str:
    """None stands for `duplicate`."""
    if weights is None:
        return "duplicate"
    if len(set(weights)) > 1:
        return f"roundrobin({', '.join(map(str, weights))})"
    return "roundrobin" if weights[0] == 1 else f"roundrobin({weights[0]})"


class Splitter:
    def __init__(self, weights: list[int] | None, branches: int) -> None:
        self.turns = turns(weights) if weights else None
        self.branches = branches

    def deal(self, items: list[Item]) -> list[list[Item]]:
        if not self.turns:
            return [items] * self.branches
        shares: list[list[Item]] = [[] for _ in range(self.branches)]
        for item in items:
            shares[next(self.turns)].append(item)
        return shares


class Joiner:
    def __init__(self, weights: list[int]) -> None:
        self.tapes: list[deque[Item]] = [deque() for _ in weights]
        self.turns = turns(weights)
        self.turn = next(self.turns)

    def gather(self, shares: list[list[Item]]) -> list[Item]:
        for tape, share in zip(self.tapes, shares):
            tape.extend(share)
        items = []
        while self.tapes[self.turn]:
            items.append(self.tapes[self.turn].popleft())
            self.turn = next(self.turns)
        return items


@dataclass
class SplitJoin(Stream):
    """If `alike`, the branches are one stream that a loop adds with k, k + 1 and so on."""

    branches: list[Stream]
    split: list[int] | None
    join: list[int]
    ratio: Fraction
    alike: bool = False
    name, keyword = "Fork", "splitjoin"

    def __post_init__(self) -> None:
        self.input = self.output = self.branches[0].input or self.branches[0].output
        self.children = self.branches

    def statements(self, declarations: list[str]) -> list[str]:
        if self.alike:
            adds = [f"for (int branch = 0; branch < {len(self.branches)}; branch++)",
                    f"    add {self.branches[0].mention(declarations, 'k + branch')};"]
        else:
            adds = [f"add {branch.mention(declarations)};" for branch in self.branches]
        return [f"split {round_robin(self.split)};", *adds, f"join {round_robin(self.join)};"]

    def start(self, k: int, failures: list[str]) -> Feed:
        branches = [branch.start(k + i * self.alike, failures) for i, branch in enumerate(self.branches)]
        splitter, joiner = Splitter(self.split, len(branches)), Joiner(self.join)

        def feed(items: list[Item]) -> list[Item]:
            joined = joiner.gather([branch(share) for branch, share in zip(branches, splitter.deal(items))])
            while not self.branches[joiner.turn].input:
                joiner.tapes[joiner.turn].extend(branches[joiner.turn]([None]))
                joined += joiner.gather([])
            return joined

        return feed


@dataclass
class FeedbackLoop(Stream):
    """The enqueued items are `first`, repeated to a length of `delay`."""

    join: list[int]
    body: Stream
    loop: Stream
    split: list[int] | None
    ratio: Fraction
    first: list[Item]
    delay: int = 0
    name, keyword = "Ring", "feedbackloop"

    def __post_init__(self) -> None:
        self.input = self.output = self.body.input
        self.children = [self.body, self.loop]

    def statements(self, declarations: list[str]) -> list[str]:
        assert self.input
        return [f"{self.input.name}[{len(self.first)}] first = {literal(self.first)};",
                f"join {round_robin(self.join)};",
                f"body {self.body.mention(declarations)};",
                f"loop {self.loop.mention(declarations)};",
                f"split {round_robin(self.split)};",
                f"for (int n = 0; n < {self.delay}; n++)",
                f"    enqueue first[n % {len(self.first)}];"]

    def start(self, k: int, failures: list[str]) -> Feed:
        return self.start_on(Joiner(self.join), k, failures)

    def start_on(self, joiner: Joiner, k: int, failures: list[str]) -> Feed:
        body, loop, splitter = self.body.start(k, failures), self.loop.start(k, failures), Splitter(self.split, 2)
        joiner.tapes[1].extend(itertools.islice(itertools.cycle(self.first), self.delay))

        def feed(items: list[Item]) -> list[Item]:
            outputs, joined = [], joiner.gather([items])
            while True:
                leaving, returning = splitter.deal(body(joined))
                outputs += leaving
                joined = joiner.gather([[], loop(returning)])
                if not joined:
                    return outputs

        return feed

    def is_live(self) -> bool:
        """A live loop takes in all that it is offered, and this is enough to get past every start-up."""
        joiner = Joiner(self.join)
        self.start_on(joiner, 0, [])([0] * (self.join[0] * (400 + self.delay)))
        return not joiner.tapes[0]

    def least_delay(self) -> int:
        def suffices(delay: int) -> bool:
            return replace(self, delay=delay).is_live()

        enough = next(2 ** power for power in itertools.count() if suffices(2 ** power))
        return bisect.bisect_left(range(enough), True, key=suffices)
