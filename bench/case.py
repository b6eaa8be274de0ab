"""A case is one row of the table; a contender is one way to compute it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import numpy as np

from stages import Array, Chain

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "bench"

# Enough for many blocks, and little enough to stay in a level-2 cache.
INPUT_ITEMS = 1 << 16


@dataclass
class Case:
    program: Path
    chain: Chain
    input: Array
    output_dtype: type[np.generic]
    reference: Callable[[Array], Array]

    @property
    def name(self) -> str:
        return self.program.stem


class Failure(Exception):
    """A contender did not build, did not run, or gave a wrong output."""


class Contender(ABC):
    """`column` is the tool, and `variant` tells its several tries apart."""

    starts_from_zeros = False  # its filters give outputs before they have seen all their taps
    complete = False  # it promises every output that the input allows
    min_snr_db = 50  # enough to tell a right program from a wrong one

    def __init__(self, column: str, variant: str, case: Case, block: int):
        self.column = column
        self.variant = variant
        self.case = case
        self.block = block

    def build(self) -> None:
        """Does the slow preparation. Several contenders may do so at once."""

    @abstractmethod
    def output(self, x: Array) -> Array:
        """The output for `x`, from a fresh state."""

    @abstractmethod
    def speed(self, seconds: float) -> float:
        """Input items a CPU-second, over a run of about this long."""
