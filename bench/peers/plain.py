"""Plain C: the files in native/plain/, under gcc and clang."""

from typing import Iterator

import numpy as np

from case import Case, Contender
from harnessed import Part, assemble
from stages import (Beams, Biquads, Discriminator, Downsample, Fft, Fir, FirBank, OnePole, Oscillator, Sort, Special,
                    Stage, Subbands, Vocoder)
from toolchain import CLANG, GCC

COLUMN = "plain C"


def fir_shape(fir: Fir) -> dict[str, int]:
    return {"TAPS": len(fir.taps), "UP": fir.up, "DOWN": fir.down, "WIDTH": fir.width}


def bank_shape(taps: np.ndarray) -> dict[str, int]:
    return {"BRANCHES": taps.shape[0], "TAPS": taps.shape[1]}


def fir_sources(fir: Fir) -> list[str]:
    if fir.up == fir.down == 1:
        return ["fir", "fir_wide"]
    if fir.up == 1:
        return {1: ["decimate"], 2: ["decimate", "decimate_batched"]}.get(fir.width, ["decimate_channels"])
    if fir.down == 1:
        return ["interpolate", "interpolate_wide"] if fir.width == 1 else ["interpolate"]
    return ["resample", "resample_by_phase"] if fir.width == 1 else []


def beams_part(beams: Beams) -> Part:
    weights, pulse = beams.steering, beams.pulse[::-1]
    steering = np.hstack([weights.real, weights.imag, -weights.imag, weights.real])
    return Part("plain/beams", {}, [steering, pulse.real, pulse.imag, beams.detector[::-1]])


def parts(stage: Stage) -> list[Part]:
    """The filters correlate, so they get their taps reversed."""
    match stage:
        case Fir():
            return [Part(f"plain/{name}", fir_shape(stage), [stage.taps[::-1]]) for name in fir_sources(stage)]
        case FirBank():
            return parts(Fir(stage.weights @ stage.taps))  # whoever writes the loop can add the taps up first
        case Subbands():
            taps = [stage.analysis[:, ::-1], stage.synthesis[:, ::-1]]
            return [Part("plain/subbands", bank_shape(stage.analysis), taps)]
        case OnePole():
            return [Part("plain/one_pole", {}, [stage.pole])]
        case Biquads():
            return [Part("plain/biquads", {"SECTIONS": len(stage.sections)}, [stage.sections])]
        case Downsample():
            return [Part("plain/downsample", {"DOWN": stage.down})]
        case Discriminator():
            return [Part("plain/discriminator", {}, [stage.gain])]
        case Oscillator():
            return [Part("plain/oscillator", {}, [stage.turns])]
        case Fft():
            return [Part("plain/fft", {"FRAME": stage.size})]
        case Sort():
            return [Part("plain/sort", {"FRAME": stage.size})]
        case Vocoder():
            coefficients = [stage.period, stage.q, stage.pole, stage.gain, *stage.g]
            return [Part("plain/vocoder", {"BRANCHES": len(stage.g)}, coefficients)]
        case Beams():
            return [beams_part(stage)]
        case Special():
            return [Part(f"plain/{stage.name}", {}, [stage.coefficients], ["gsm"] if stage.name == "gsm" else [])]
    return []


def contenders(case: Case, block: int) -> Iterator[Contender]:
    return assemble(COLUMN, case, block, [GCC, CLANG], parts)
