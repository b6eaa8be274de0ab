"""The programs in examples/ as cases. Inputs and references come from there; the chains for the peers are here."""

import sys

import numpy as np
from scipy import linalg

from case import INPUT_ITEMS, ROOT, Case
from stages import (Beams, Chain, Discriminator, Fft, Fir, FirBank, OnePole, Oscillator, Sort, Special, Subbands,
                    Vocoder)

sys.path.append(str(ROOT / "examples"))
import references as ref  # noqa: E402

# Whole frames, so that the input can repeat, and fewer items where each gives many outputs.
ITEMS = {"fm_modulator": 8192, "phy_3gpp": 2 * 246, "gsm_decoder": 240 * ref.GSM_FRAME_BYTES, "radar": 6 * 12_288}

AUDIO_FILTER = ref.low_pass(101, 15_000 / ref.CHANNEL_RATE)
EMPHASIS_POLE = np.exp(-1 / ref.EMPHASIS)


def fm_radio() -> Chain:
    edges = [ref.low_pass(127, hertz / ref.AUDIO_RATE) for hertz in (0, 400, 1000, 2000, 4000, 8000, 16000)]
    return [Fir(ref.low_pass(81, 110_000 / ref.RADIO_RATE), down=10, width=2),
            Discriminator(ref.CHANNEL_RATE / (2 * np.pi * ref.DEVIATION)), OnePole(EMPHASIS_POLE),
            Fir(AUDIO_FILTER, down=5), FirBank(np.diff(edges, axis=0), np.array([1.2, 1.0, 0.9, 1.0, 1.1, 1.2]))]


def fm_modulator() -> Chain:
    return [Fir(AUDIO_FILTER, up=5), Fir(np.array([1, -EMPHASIS_POLE]) / (1 - EMPHASIS_POLE)),
            Fir(ref.low_pass(41, 0.05), up=10), Oscillator(ref.DEVIATION / ref.RADIO_RATE)]


def radar() -> Chain:
    steering = np.column_stack([ref.wavefront(degrees).conj() for degrees in ref.BEAM_DEGREES]) / ref.ANTENNAS
    detector = np.pad([0, 0, 1.0, 0, 0], 8, constant_values=-5 / 16)
    return [Fir(ref.low_pass(16, 0.25), down=2, width=2 * ref.ANTENNAS),
            Fir(ref.low_pass(32, 0.22), down=2, width=2 * ref.ANTENNAS),
            Beams(steering, ref.chirp(1)[::-1].conj() / 32, detector)]


def vocoder() -> Chain:
    centres = 200 * 2 ** (np.arange(16) / 3) / ref.AUDIO_RATE
    return [Vocoder(np.tan(np.pi * centres), q=4, period=400, pole=np.exp(-1 / 240), gain=12)]


def phy_3gpp() -> Chain:
    code = ref.umts_scrambling_code(16 * 5) * np.resize(linalg.hadamard(256)[0b1000_0000], 38_400)
    return [Special("umts_chips", code.view(np.float64)), Fir(ref.root_raised_cosine(49, 4, 0.22) / 4, up=4, width=2)]


def filter_bank() -> Chain:
    band = np.arange(8)[:, None]
    carriers = np.cos(np.pi / 8 * (band + 0.5) * ref.centred(ref.FILTER_BANK_TAPS) + (-1) ** band * np.pi / 4)
    analysis = 2 * ref.root_raised_cosine(ref.FILTER_BANK_TAPS, 16, 1) * carriers
    return [Subbands(analysis, analysis[:, ::-1])]


def chains() -> dict[str, Chain]:
    return {
        "fm_radio": fm_radio(),
        "fm_modulator": fm_modulator(),
        "radar": radar(),
        "vocoder": vocoder(),
        "gsm_decoder": [Special("gsm", np.zeros(0))],
        "phy_3gpp": phy_3gpp(),
        "fir": [Fir(ref.low_pass(255, 3400 / ref.AUDIO_RATE) - ref.low_pass(255, 300 / ref.AUDIO_RATE))],
        "fft": [Fft(64)],
        "bitonic_sort": [Sort(32)],
        "filter_bank": filter_bank(),
        "scanner": [Special("scanner", ref.low_pass(64, 0.05))],
        "run_length": [Special("run_length", np.zeros(0))],
    }


def cases() -> list[Case]:
    """An example without a chain is timed with no peers."""
    known = chains()
    return [Case(example.path, known.get(name, []), example.make_input(ITEMS.get(name, INPUT_ITEMS)),
                 example.output_dtype, example.reference) for name, example in ref.EXAMPLES.items()]
