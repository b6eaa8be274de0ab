"""The programs in workloads/ as cases. The designs take parameters, so that other sizes can be timed too."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal

from case import INPUT_ITEMS, Case
from stages import Array, Biquads, Chain, Discriminator, Downsample, Fir, FirBank, OnePole, alignment, reference

FOLDER = Path(__file__).resolve().with_name("workloads")


def low_pass(taps: int, cutoff: float) -> Array:
    """A Hamming-windowed sinc. The cutoff is a fraction of the sample rate."""
    return signal.firwin(taps, cutoff, fs=1, scale=False)


def butterworth(order: int, cutoff: float) -> Biquads:
    """Every section has a gain of 1 at 0 Hz."""
    sections = signal.butter(order, cutoff, fs=1, output="sos")
    sections[:, :3] *= (sections[:, 3:].sum(axis=1) / sections[:, :3].sum(axis=1))[:, None]
    return Biquads(sections)


def equalizer(gains: list[float], taps: int, low: float, high: float) -> FirBank:
    """Each band is the difference of two low-passes, times its gain."""
    edges = np.geomspace(low, high, len(gains) + 1)
    filters = [low_pass(taps, edge) for pair in zip(edges[1:], edges) for edge in pair]
    return FirBank(np.array(filters), np.kron(gains, [1, -1]))


def resampler(up: int, down: int, taps: int) -> Chain:
    return [Fir(low_pass(taps, 0.45 / max(up, down)), up, down)]


def fm_receiver() -> Chain:
    rate = 240_000
    return [Fir(low_pass(65, 100_000 / (10 * rate)), down=10, width=2), Discriminator(rate / (2 * np.pi * 75_000)),
            OnePole(np.exp(-1 / (rate * 75e-6))), Fir(low_pass(61, 15_000 / rate), down=5)]


def noise(count: int) -> Array:
    return np.random.default_rng(1).uniform(-0.5, 0.5, count).astype(np.float32)


def fm_signal(count: int) -> Array:
    """A tone at full deviation, with noise."""
    phase = 75 * np.sin(2 * np.pi * np.arange(count) / 2400)
    return (0.7 * np.exp(1j * phase) + 0.1 * noise(2 * count).view(np.complex64)).astype(np.complex64)


def chain_case(program: Path, chain: Chain, x: Array | None = None) -> Case:
    """A case with a real output, whose reference is its chain. The default input is noise, longer for long filters."""
    if x is None:
        x = noise(INPUT_ITEMS * (1 + 8 * alignment(chain)[1] // INPUT_ITEMS))
    return Case(program, chain, x, np.float32, partial(reference, chain))


def cases() -> list[Case]:
    gains = [2.0, 1.7, 1.3, 0.9, 0.7, 0.6, 0.8, 1.1, 1.4, 1.6]
    return [
        chain_case(FOLDER / "fir64.str", [Fir(low_pass(64, 0.1))]),
        chain_case(FOLDER / "fir1024.str", [Fir(low_pass(1024, 0.1))]),
        chain_case(FOLDER / "iir8.str", [butterworth(8, 0.025)]),
        chain_case(FOLDER / "iir_decimate.str", [butterworth(8, 0.025), Downsample(16)]),
        chain_case(FOLDER / "wbfm.str", fm_receiver(), fm_signal(INPUT_ITEMS)),
        chain_case(FOLDER / "equalizer.str", [equalizer(gains, 64, 0.01, 0.45)]),
        chain_case(FOLDER / "resample.str", resampler(147, 160, 4704)),
    ]
