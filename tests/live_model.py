"""Random graphs with live parameters, and a model of when each of their firings happens.

The model is lazy: a tape computes an item when something asks for it, with the parameters as they are then. After each
call, every filter that the input reaches is made to fire as often as it can.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from random import Random

NAMES = ["a", "b", "c"]
FILTERS = """
float->float filter Gain(float g) { work pop 1 push 1 { push(g * pop()); } }
float->float filter Bend(float g) { work pop 1 push 1 { float x = pop(); push(g * x / (1 + abs(x))); } }
float->float filter Fir(int n, int step, float g) {
    float[n] h;
    init { for (int i = 0; i < n; i++) h[i] += cos(i * g) / n; }
    work pop step peek n push 1 {
        float sum = 0;
        for (int i = 0; i < n; i++) sum += h[n - 1 - i] * peek(i);
        push(sum);
        for (int i = 0; i < step; i++) pop();
    }
}
float->float filter Shift(int n, float g) {
    float[n] h, past;
    init { for (int i = 0; i < n; i++) h[i] = cos(i * g) / n; }
    work pop 1 push 1 {
        for (int i = n - 1; i > 0; i--) past[i] = past[i - 1];
        past[0] = pop();
        float sum = 0;
        for (int i = 0; i < n; i++) sum += h[i] * past[i];
        push(sum);
    }
}
float->float filter Sum(int n) {
    work pop n push 1 { float sum = 0; for (int i = 0; i < n; i++) sum += pop(); push(sum / 2); }
}
float->float filter Repeat(int n, float g) {
    work pop 1 push n { float x = pop(); for (int i = 0; i < n; i++) push(x + i * g); }
}
float->float filter Delay(int n) {
    prework push n { for (int i = 0; i < n; i++) push(0); }
    work pop 1 push 1 { push(pop()); }
}
float->float filter Ring(float g) {
    float s, t;
    work pop 1 push 1 { float x = pop(), y = x / 2 + s; s = t + g * y; t = x / 4 - y / 2; push(y); }
}
float->float filter Peak(float g) {
    float top = 0.5;
    work pop 1 push 1 { top = max(top * g, abs(pop())); push(top); }
}
float->float filter Saw(float g) {
    int step = (int)(256 * g), phase;
    work pop 1 push 1 { phase -= step; push(pop() * (phase & 63) / 64); }
}
float->float feedbackloop Echo(int n, float g) {
    join roundrobin;
    body float->float filter { work pop 2 push 1 { push(pop() + g / 2 * pop()); } };
    loop Identity<float>;
    split duplicate;
    for (int i = 0; i < n; i++) enqueue(0);
}
void->float filter Source(int n, float g) {
    work push n { for (int i = 0; i < n; i++) push(g * ((iter() + i) % 5)); }
}
"""

Fire = Callable[[list[float], list[float]], list[float]]  # from a window and the state, to what is pushed


class Tape:
    """`count` says how many items it could hold by now, and `extend` computes some more of them."""

    def __init__(self, count: Callable[[], float], extend: Callable[[int], list[float]]) -> None:
        self.count, self.extend = count, extend
        self.items: list[float] = []

    def take(self, first: int, end: int) -> list[float]:
        while len(self.items) < end:
            self.items += self.extend(len(self.items))
        return self.items[first:end]


class Model:
    def __init__(self, part: "Part", values: dict[str, float]) -> None:
        self.values = dict(values)
        self.filters: list[Tape] = []
        self.input: Tape = Tape(lambda: len(self.input.items), lambda at: [])
        self.output = part.connect(self, self.input)
        self.given = 0

    def generate(self, count: int) -> list[float]:
        self.given += count
        return self.output.take(self.given - count, self.given)

    def process(self, items: list[float]) -> list[float]:
        self.input.items += items
        for tape in self.filters:
            if tape.count() < math.inf:
                tape.take(0, int(tape.count()))
        return self.generate(int(self.output.count()) - self.given)


@dataclass
class Part:
    text: str
    gain: Fraction  # items out for an item in
    connect: Callable[[Model, Tape], Tape]


def leaf(text: str, pop: int, peek: int, push: int, fire: Callable[[Model], Fire], first: int = 0) -> Part:
    """It pushes `first` zeros before it starts."""
    def connect(model: Model, source: Tape) -> Tape:
        state: list[float] = []

        def count() -> float:
            items = source.count() if pop else math.inf
            return items if items == math.inf else first + max((items - peek) // pop + 1, 0) * push

        def extend(at: int) -> list[float]:
            start = (at - first) // push * pop
            return [0.0] * first if at < first else fire(model)(source.take(start, start + peek), state)

        model.filters.append(Tape(count, extend))
        return model.filters[-1]
    return Part(f"add {text};", Fraction(push, max(pop, 1)), connect)


def pipeline(parts: list[Part]) -> Part:
    def connect(model: Model, tape: Tape) -> Tape:
        for part in parts:
            tape = part.connect(model, tape)
        return tape
    gain = Fraction(math.prod(part.gain for part in parts))
    return Part(f"add pipeline {{ {' '.join(part.text for part in parts)} }};", gain, connect)


def dealt(source: Tape, weights: list[int], branch: int) -> Tape:
    total, before, own = sum(weights), sum(weights[:branch]), weights[branch]

    def count() -> float:
        items = source.count()
        return items if items == math.inf else items // total * own + min(max(items % total - before, 0), own)

    def extend(at: int) -> list[float]:
        place = at // own * total + before + at % own
        return source.take(place, place + 1)
    return Tape(count, extend)


def joined(branches: list[Tape], weights: list[int]) -> Tape:
    order = [(branch, k) for branch, weight in enumerate(weights) for k in range(weight)]

    def count() -> float:
        counts = [(tape.count(), weight, sum(weights[:i])) for i, (tape, weight) in enumerate(zip(branches, weights))]
        return min((items // weight * len(order) + before + items % weight
                    for items, weight, before in counts if items < math.inf), default=math.inf)

    def extend(at: int) -> list[float]:
        branch, k = order[at % len(order)]
        place = at // len(order) * weights[branch] + k
        return branches[branch].take(place, place + 1)
    return Tape(count, extend)


def splitjoin(parts: list[Part], split: list[int] | None) -> Part:
    """It duplicates if `split` is None. A weight of 0 is for a source."""
    shares = [part.gain * max(split[i] if split else 1, 1) for i, part in enumerate(parts)]
    scale = math.lcm(*(share.denominator for share in shares))
    join = [int(share * scale) for share in shares]

    def connect(model: Model, source: Tape) -> Tape:
        return joined([part.connect(model, dealt(source, split, i) if split else source)
                       for i, part in enumerate(parts)], join)
    splitter = f"roundrobin({str(split)[1:-1]})" if split else "duplicate"
    gain = sum(shares, Fraction(0)) / (sum(split or []) or 1)
    return Part(f"add splitjoin {{ split {splitter}; {' '.join(part.text for part in parts)} "
                f"join roundrobin({str(join)[1:-1]}); }};", gain, connect)


def ring(g: float) -> Fire:
    def fire(window: list[float], state: list[float]) -> list[float]:
        s, t = state or [0, 0]
        y = window[0] / 2 + s
        state[:] = [t + g * y, window[0] / 4 - y / 2]
        return [y]
    return fire


def peak(g: float) -> Fire:
    def fire(window: list[float], state: list[float]) -> list[float]:
        state[:] = [max((state or [0.5])[0] * g, abs(window[0]))]
        return list(state)
    return fire


def saw(g: float) -> Fire:
    def fire(window: list[float], state: list[float]) -> list[float]:
        state[:] = [(sum(state) - int(256 * g)) % 64]
        return [window[0] * state[0] / 64]
    return fire


def echo(n: int, g: float) -> Fire:
    def fire(window: list[float], state: list[float]) -> list[float]:
        state.append(window[0] + (g / 2 * state[-n] if len(state) >= n else 0))
        return state[-1:]
    return fire


def counting(n: int, g: float) -> Fire:
    def fire(window: list[float], state: list[float]) -> list[float]:
        state.append(0)
        return [g * ((len(state) - 1 + i) % 5) for i in range(n)]
    return fire


def shift(n: int, g: float) -> Fire:
    def fire(window: list[float], state: list[float]) -> list[float]:
        state[:] = (window + state)[:n]
        return [sum(math.cos(i * g) / n * x for i, x in enumerate(state))]
    return fire


def delay(n: int) -> Part:
    return leaf(f"Delay({n})", 1, 1, 1, lambda model: lambda window, state: window, first=n)


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)

    def number(self) -> tuple[str, Callable[[Model], float]]:
        """As text, and as it is at a given moment."""
        name, other = self.random.sample(NAMES, 2)
        kind = self.random.randrange(5)
        if kind < 2:
            return "0.75", lambda model: 0.75
        if kind == 2:
            return f"{name} * {other}", lambda model: model.values[name] * model.values[other]
        return name, lambda model: model.values[name]

    def fir(self, n: int, step: int) -> Part:
        text, g = self.number()
        return leaf(f"Fir({n}, {step}, {text})", step, n, 1, lambda model: lambda window, state: [
            sum(math.cos((n - 1 - i) * g(model)) / n * x for i, x in enumerate(window))])

    def shift(self, n: int) -> Part:
        text, g = self.number()
        return leaf(f"Shift({n}, {text})", 1, 1, 1, lambda model: shift(n, g(model)))

    def gain(self) -> Part:
        text, g = self.number()
        return leaf(f"Gain({text})", 1, 1, 1, lambda model: lambda window, state: [g(model) * window[0]])

    def ring(self) -> Part:
        text, g = self.number()
        return leaf(f"Ring({text})", 1, 1, 1, lambda model: ring(g(model)))

    def sum(self, n: int) -> Part:
        return leaf(f"Sum({n})", n, n, 1, lambda model: lambda window, state: [sum(window) / 2])

    def source(self) -> Part:
        (text, g), n = self.number(), self.random.choice([1, 1, 2, 5])
        part = leaf(f"Source({n}, {text})", 0, 0, n, lambda model: counting(n, g(model)))
        return Part(part.text, Fraction(1), part.connect)

    def sources(self) -> Part:
        parts = self.random.choice([[self.source()], [self.source()] * 8, [self.source(), self.source()]])
        if len(parts) == 1:
            return parts[0]
        part = splitjoin(parts, [0] * len(parts))
        return Part(part.text, Fraction(1), part.connect)

    def filter(self) -> Part:
        (text, g), n, choice = self.number(), self.random.choice([2, 3]), self.random.choice
        long = choice([1, 3, 40])
        return choice([
            self.gain(), self.gain(), self.ring(), self.sum(n), self.fir(choice([3, 20, 33]), choice([1, 1, 2, 3])),
            leaf(f"Bend({text})", 1, 1, 1, lambda model: lambda x, state: [g(model) * x[0] / (1 + abs(x[0]))]),
            leaf(f"Repeat({n}, {text})", 1, 1, n,
                 lambda model: lambda x, state: [x[0] + i * g(model) for i in range(n)]),
            delay(long), self.shift(choice([3, 20])),
            leaf(f"Peak({text})", 1, 1, 1, lambda model: peak(g(model))),
            leaf(f"Saw({text})", 1, 1, 1, lambda model: saw(g(model))),
            leaf(f"Echo({long}, {text})", 1, 1, 1, lambda model: echo(long, g(model)))])

    def band(self, n: int, silent_start: bool) -> Part:
        """Most wait for the same item of input."""
        n += self.random.random() < 0.15
        forms: list[list[Part]] = [[self.fir(n, 1)]]
        if silent_start:
            forms = [[self.shift(n)], [delay(n - 1), *forms[0]], [delay(2)], []]
        return pipeline([*self.random.choice(forms), self.gain()])

    def bank(self) -> Part:
        count, n, silent_start = self.random.choice([2, 3]), self.random.choice([4, 24]), self.random.random() < 0.6
        return pipeline([splitjoin([self.band(n, silent_start) for _ in range(count)], None), self.sum(count)])

    def part(self, depth: int) -> Part:
        kind = self.random.randrange(9) if depth else 0
        if kind < 3:
            return self.filter()
        if kind == 3:
            return self.bank()
        if kind == 4:
            return pipeline([self.random.choice([self.ring, self.ring, self.gain])() for _ in range(3)])
        if kind == 5:
            parts, weights = [self.filter(), pipeline([self.sources(), self.filter()])], [1, 0]
            step = self.random.choice([1, -1])
            return splitjoin(parts[::step], weights[::step])
        if kind == 6:
            parts = [self.filter()] * self.random.choice([2, 8])
            return splitjoin(parts, self.random.choice([None, [1] * len(parts)]))
        parts = [pipeline([self.part(depth - 1) for _ in range(self.random.randint(1, 2))]) for _ in range(2)]
        return splitjoin(parts, self.random.choice([None, [1, 1], [2, 1]]))

    def program(self, generates: bool) -> tuple[str, Part]:
        """Its rates are kept modest, since the model is slow."""
        while True:
            parts = [self.sources()] * generates + [self.part(2) for _ in range(self.random.randint(2, 4))]
            gains = [pipeline(parts[:end + 1]).gain for end in range(len(parts))]
            if all(gain < 20 and gain.denominator < 40 for gain in gains):
                break
        whole, names = pipeline(parts), ", ".join(f"live float {name}" for name in NAMES)
        return f"{FILTERS}{'void' if generates else 'float'}->float pipeline Top({names}) {{ {whole.text} }}\n", whole
