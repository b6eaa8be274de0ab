"""Builds contenders, checks each against the reference, and times those that pass in interleaved rounds."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Iterator, Sequence

import numpy as np

from case import Case, Contender, Failure
from stages import Array, alignment

ROUNDS = 10
ROUND_SECONDS = 0.015
MAX_SNR_DB = 200


@dataclass
class Result:
    contender: Contender
    speed: float = 0  # input items a CPU-second
    snr_db: float | None = None
    error: str | None = None

    @contextmanager
    def trying(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self.speed, self.error = 0, str(failure)


def snr_db(got: Array, want: Array) -> float:
    error = np.sum(np.abs(got - want) ** 2) / np.sum(np.abs(want) ** 2)
    return float(-10 * np.log10(np.maximum(error, 10 ** (-MAX_SNR_DB / 10))))


def aligned_output(contender: Contender) -> Array:
    x = contender.case.input
    lead, lag = alignment(contender.case.chain) if contender.starts_from_zeros else (0, 0)
    return contender.output(np.pad(x, (lead, 0)))[lag:]


def verify(contender: Contender, want: Array) -> float:
    """Returns the signal-to-error ratio. A peer may hold back the end of its output, in a frame of its own."""
    got = aligned_output(contender)
    if len(got) != len(want) and (contender.complete or len(got) < 0.5 * len(want)):
        raise Failure(f"{len(got)} outputs where the reference has {len(want)}")
    end = min(len(got), len(want))
    got, want = got[:end], want[:end]
    if want.dtype.kind == "i":
        if not np.array_equal(got, want):
            raise Failure("the integers differ from the reference")
        return MAX_SNR_DB
    if contender.starts_from_zeros:
        # The extra outputs at its start leave a transient in a later recursive filter, and a phase in an oscillator.
        got, want = got[end // 8:], want[end // 8:]
        if want.dtype.kind == "c":
            got = got * np.exp(1j * np.angle(np.vdot(got, want)))
    snr = snr_db(got, want)
    if not snr >= contender.min_snr_db:
        raise Failure(f"the output is within only {snr:.0f} dB of the reference")
    return snr


def build(contender: Contender) -> Result:
    result = Result(contender)
    with result.trying():
        contender.build()
    return result


@contextmanager
def one_core() -> Iterator[None]:
    """Threads and processes started meanwhile are held to it too."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def in_the_race(results: Sequence[Result]) -> list[Result]:
    """Those that work, less any at under half the speed of another in its column."""
    return [result for result in results if not result.error and all(
        2 * result.speed >= other.speed for other in results if other.contender.column == result.contender.column)]


def measure(case: Case, contenders: Sequence[Contender], rounds: int = ROUNDS) -> list[Result]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(build, contenders))
    want = case.reference(case.input.astype(np.promote_types(case.input.dtype, np.int64)))
    with one_core():
        for result in in_the_race(results):
            with result.trying():
                result.snr_db = verify(result.contender, want)
        for _ in range(rounds):
            for result in in_the_race(results):
                with result.trying():
                    result.speed = max(result.speed, result.contender.speed(ROUND_SECONDS))
    return results
