"""liquid-dsp: the files in native/liquid/. Where it has no such stage, or only a coarse one, the stage is plain C."""

from functools import partial
from typing import Iterator, Sequence

import numpy as np

from case import Case, Contender
from harnessed import Part, assemble
from peers import plain
from stages import Array, Biquads, Discriminator, Downsample, Fft, Fir, FirBank, Oscillator, Stage, Subbands
from toolchain import GCC

COLUMN = "liquid-dsp"
MIN_FFT_TAPS = 16


def part(name: str, shape: dict[str, int], *coefficients: Array | float) -> Part:
    return Part(f"liquid/{name}", shape, coefficients, ["liquid"])


def fft_frames(taps: int, block: int) -> Sequence[int]:
    """Powers of two that hold the taps. One longer than a block would delay the output."""
    return [1 << n for n in range(block.bit_length()) if 1 << n >= taps >= MIN_FFT_TAPS]


def fir_parts(fir: Fir, block: int) -> list[Part]:
    shape = plain.fir_shape(fir)
    match fir:
        case Fir(up=1, down=1, width=1 | 2):
            return [part("fir", shape, fir.taps)] + [part("fft_filter", shape | {"FRAME": frame}, fir.taps)
                                                     for frame in fft_frames(len(fir.taps), block)]
        case Fir(up=1, width=1 | 2):
            return [part("decimate", shape, fir.taps)]
        case Fir(down=1, width=1 | 2):
            return [part("interpolate", shape, fir.up * fir.taps)]
        case Fir(width=1):
            taps = np.pad(fir.up * fir.taps, (0, -len(fir.taps) % (2 * fir.up)))
            return [part("resample", shape | {"TAPS": len(taps)}, taps)]
    return []


def parts(block: int, stage: Stage) -> list[Part]:
    match stage:
        case Fir():
            return fir_parts(stage, block)
        case FirBank():
            return [part("fir_bank", plain.bank_shape(stage.taps), stage.taps, stage.weights)]
        case Subbands():
            return [part("subbands", plain.bank_shape(stage.analysis), stage.analysis, stage.synthesis)]
        case Biquads():
            return [part("biquads", {"SECTIONS": len(stage.sections)}, stage.sections[:, :3], stage.sections[:, 3:])]
        case Discriminator():
            return [part("discriminator", {}, 1 / (2 * np.pi * stage.gain))]
        case Fft():
            return [part("fft", {"FRAME": stage.size})]
        case Downsample() | Oscillator():
            return plain.parts(stage)
    return []


def contenders(case: Case, block: int) -> Iterator[Contender]:
    for contender in assemble(COLUMN, case, block, [GCC], partial(parts, block)):
        contender.starts_from_zeros = True
        yield contender
