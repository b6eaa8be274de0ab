"""VOLK: the files in native/volk/. It has no recursive filters, so a chain's one-pole filter is plain C."""

from dataclasses import replace
from typing import Iterator

from case import Case, Contender
from harnessed import Part, assemble
from peers import plain
from stages import Discriminator, Fir, FirBank, OnePole, Stage
from toolchain import GCC

COLUMN = "VOLK"


def parts(stage: Stage) -> list[Part]:
    """Most take the same shape and coefficients as their plain counterparts."""
    match stage:
        case Fir(up=1, width=1 | 2):
            source = "fir"
        case Fir(width=1):
            source = "resample"
        case FirBank():
            return [Part("volk/fir_bank", plain.bank_shape(stage.taps), [stage.taps[:, ::-1], stage.weights], ["volk"])]
        case Discriminator():
            source = "discriminator"
        case OnePole():
            return plain.parts(stage)
        case _:
            return []
    return [replace(plain.parts(stage)[0], source=f"volk/{source}", libraries=["volk"])]


def contenders(case: Case, block: int) -> Iterator[Contender]:
    return assemble(COLUMN, case, block, [GCC], parts)
