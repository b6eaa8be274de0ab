"""SciPy and NumPy in single precision, called on the same blocks as the others, with state carried between calls."""

import time
from itertools import cycle, islice
from typing import Callable, Iterator, Sequence

import numpy as np
from scipy import fft, signal

from case import Case, Contender
from stages import (Array, Beams, Biquads, Chain, Discriminator, Downsample, Fft, Fir, FirBank, OnePole, Oscillator,
                    Parallel, Sort, Special, Stage, Vocoder)

COLUMN = "SciPy"
BLOCKS_A_READING = 8

Step = Callable[[Array], Array]
Convolve = Callable[..., Array]

CONVOLUTIONS: dict[str, Convolve] = {"convolve": np.convolve, "fftconvolve": signal.fftconvolve,
                                     "oaconvolve": signal.oaconvolve}


def windowed(peek: int, pop: int, work: Callable[[Array, int], Array]) -> Step:
    """Calls `work` with the items of as many firings as the input so far allows, and that number."""
    kept: Array | None = None

    def step(x: Array) -> Array:
        nonlocal kept
        x = x if kept is None else np.concatenate([kept, x])
        firings = max(0, (len(x) - max(peek, pop)) // pop + 1)
        kept = x[firings * pop:]
        return work(x[:(firings - 1) * pop + peek], firings) if firings else x[:0]

    return step


def single(values: Array) -> Array:
    return values.astype(np.complex64 if values.dtype.kind == "c" else np.float32)


def fir(stage: Fir, convolve: Convolve) -> Step:
    if stage.up == stage.down == 1:
        h = single(stage.taps)
        return windowed(len(h), 1, lambda x, _: convolve(x, h, "valid"))
    taps, first = stage.aligned_taps()
    taps, channels = single(taps), max(1, stage.width // 2)

    def work(x: Array, firings: int) -> Array:
        y = signal.upfirdn(taps, x.reshape(-1, channels), stage.up, stage.down, axis=0)
        return y[first:first + firings * stage.up].ravel()

    peek = ((stage.up - 1) * stage.down + len(stage.taps) - 1) // stage.up + 1
    return windowed(peek * channels, stage.down * channels, work)


def biquads(sections: Array) -> Step:
    sections, state = single(sections), np.zeros((len(sections), 2), np.float32)

    def step(x: Array) -> Array:
        nonlocal state
        y, state = signal.sosfilt(sections, x, zi=state)
        return y

    return step


def oscillator(turns: float) -> Step:
    """The phase is in double precision, or it would drift."""
    phase = 0.0

    def step(x: Array) -> Array:
        nonlocal phase
        phases = phase + turns * np.cumsum(x, dtype=np.float64)
        phase = phases[-1] % 1
        angles = single(2 * np.pi * (phases - np.rint(phases)))
        return np.column_stack([np.cos(angles), np.sin(angles)]).view(np.complex64).ravel()

    return step


def vocoder(stage: Vocoder) -> Step:
    sawtooth = np.linspace(-1, 1, stage.period, endpoint=False, dtype=np.float32)
    channels = [(biquads(band), biquads(OnePole(stage.pole).sections), biquads(band)) for band in stage.bands()]

    def step(x: Array) -> Array:
        nonlocal sawtooth
        buzz, sawtooth = np.resize(sawtooth, len(x)), np.roll(sawtooth, -len(x))
        return stage.gain * np.sum([smooth(np.abs(speech(x))) * tone(buzz) for speech, smooth, tone in channels], 0)

    return step


def beams(stage: Beams, convolve: Convolve) -> Step:
    steering = single(stage.steering)
    paths = [series([fir(Fir(stage.pulse), convolve), np.abs, fir(Fir(stage.detector), convolve)]) for _ in steering.T]

    def step(x: Array) -> Array:
        steered = np.einsum("ta,ab->bt", x.reshape(-1, len(steering)), steering)
        return np.maximum(0, np.column_stack([path(beam).real for path, beam in zip(paths, steered)])).ravel()

    return step


def framewise(size: int, function: Step) -> Step:
    return windowed(size, size, lambda x, _: function(x.reshape(-1, size)).ravel())


def make_step(convolve: Convolve, stage: Stage) -> Step:
    match stage:
        case Fir():
            return fir(stage, convolve)
        case Parallel():
            branches = [make_chain(branch, convolve) for branch in stage.branches()]
            return lambda x: np.sum([branch(x) for branch in branches], axis=0)
        case Biquads():
            return biquads(stage.sections)
        case Downsample(down=down):
            return windowed(1, down, lambda x, _: x[::down].copy())
        case Discriminator(gain=gain):
            return windowed(2, 1, lambda x, _: gain * np.angle(x[1:] * x[:-1].conj()))
        case Oscillator():
            return oscillator(stage.turns)
        case Fft():
            return framewise(stage.size, fft.fft)
        case Sort():
            return framewise(stage.size, np.sort)
        case Vocoder():
            return vocoder(stage)
        case Beams():
            return beams(stage, convolve)
    raise NotImplementedError(stage)


def series(steps: Sequence[Step]) -> Step:
    def run(x: Array) -> Array:
        for step in steps:
            x = step(x) if len(x) else x
        return x

    return run


def make_chain(chain: Chain, convolve: Convolve) -> Step:
    return series([make_step(convolve, stage) for stage in chain])


class Scientific(Contender):
    """The variant names the convolution, if the chain has any."""

    def fresh(self) -> Step:
        return make_chain(self.case.chain, CONVOLUTIONS.get(self.variant, np.convolve))

    def blocks(self, x: Array) -> list[Array]:
        return [x[at:at + self.block] for at in range(0, len(x), self.block)]

    def output(self, x: Array) -> Array:
        return np.concatenate([y for y in map(self.fresh(), self.blocks(x)) if len(y)])

    def speed(self, seconds: float) -> float:
        """The clock starts with the first output, and is read every few blocks."""
        step, blocks = self.fresh(), cycle(self.blocks(self.case.input))
        while not len(step(next(blocks))):
            pass
        items, start = 0, time.thread_time()
        while (elapsed := time.thread_time() - start) < seconds:
            for x in islice(blocks, BLOCKS_A_READING):
                step(x)
                items += len(x)
        return items / elapsed


def contenders(case: Case, block: int) -> Iterator[Contender]:
    if not any(isinstance(stage, Special) for stage in case.chain):
        convolves = any(isinstance(stage, FirBank | Beams) or isinstance(stage, Fir) and stage.up == stage.down == 1
                        for stage in case.chain)
        for name in CONVOLUTIONS if convolves else ["default"]:
            yield Scientific(COLUMN, name, case, block)
