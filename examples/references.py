"""What each example should compute, from NumPy, SciPy and libgsm in double precision, and input to try it on.

`EXAMPLES[name].reference(x)` gives every output that `name.str` can produce from the input `x`, and no more.
Where a library knows another route to the result, the reference takes it, so that the two do not share mistakes.
"""

import binascii
import ctypes
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray
from scipy import integrate, linalg, signal

Array = NDArray[Any]

RADIO_RATE = 2_400_000
CHANNEL_RATE = 240_000
AUDIO_RATE = 48_000
DEVIATION = 75_000
EMPHASIS = 75e-6 * CHANNEL_RATE

ANTENNAS = 12
BEAM_DEGREES = (-15, -5, 5, 15)

GSM_FRAME_BYTES = 33
GSM_FRAME_SAMPLES = 160

FILTER_BANK_TAPS = 89


def generator() -> np.random.Generator:
    return np.random.default_rng(1)


def noise(count: int) -> Array:
    return generator().uniform(-0.5, 0.5, count)


def complex_noise(count: int) -> Array:
    return noise(2 * count).view(np.complex128)


def blocks(x: Array, size: int) -> Array:
    """The whole blocks of x, one a row."""
    return x[:len(x) // size * size].reshape(-1, size)


def centred(taps: int) -> Array:
    return np.arange(taps) - (taps - 1) / 2


def low_pass(taps: int, cutoff: float) -> Array:
    return signal.firwin(taps, cutoff, fs=1, scale=False) if cutoff else np.zeros(taps)


def root_raised_cosine(taps: int, period: int, roll_off: float) -> Array:
    """The pulse as the inverse Fourier transform of its spectrum."""
    flat = (1 - roll_off) / 2

    def spectrum(frequency: float) -> float:
        return float(np.cos(np.pi / (2 * roll_off) * max(frequency - flat, 0)))

    def tap(t: float) -> float:
        area, _ = integrate.quad(lambda f: spectrum(f) * np.cos(2 * np.pi * f * t), 0, flat + roll_off, points=[flat])
        return float(2 * area / period)

    return np.array([tap(t) for t in centred(taps) / period])


def convolve(x: Array, h: Array, decimation: int = 1) -> Array:
    """The outputs that lie wholly within x, as a peeking filter gives them."""
    return signal.convolve(x, h, "valid")[::decimation] if len(x) >= len(h) else x[:0]


def stuff_zeros(x: Array, factor: int) -> Array:
    return np.kron(x, np.eye(factor)[0])


def smooth(x: Array, time_constant: float) -> Array:
    pole = np.exp(-1 / time_constant)
    return signal.lfilter([1 - pole], [1, -pole], x)


def sound(count: int, rate: int = AUDIO_RATE) -> Array:
    """Three tones that swell and fade."""
    t = np.arange(count) / rate
    tones = sum(level * np.sin(2 * np.pi * hertz * t) for hertz, level in ((440, 0.3), (1870, 0.15), (6100, 0.05)))
    return tones * (0.6 + 0.4 * np.cos(2 * np.pi * 7 * t))


def fir(x: Array) -> Array:
    return convolve(x, signal.firwin(255, [300, 3400], fs=AUDIO_RATE, pass_zero=False, scale=False))


def fm_carrier(message: Array) -> Array:
    return np.exp(2j * np.pi * DEVIATION / RADIO_RATE * np.cumsum(message))


def fm_capture(count: int) -> Array:
    """A station, a neighbour 400 kHz away, and noise."""
    neighbour = np.exp(2j * np.pi * 400_000 / RADIO_RATE * np.arange(count))
    return 0.6 * fm_carrier(sound(count, RADIO_RATE)) + 0.2 * neighbour + 0.1 * complex_noise(count)


def fm_modulator(x: Array) -> Array:
    x = convolve(5 * stuff_zeros(x, 5), low_pass(101, 15_000 / CHANNEL_RATE))
    zero = np.exp(-1 / EMPHASIS)
    x = convolve(x, np.array([1, -zero]) / (1 - zero))
    return fm_carrier(convolve(10 * stuff_zeros(x, 10), low_pass(41, 0.05)))


def fm_equaliser(x: Array) -> Array:
    edges = [low_pass(127, hertz / AUDIO_RATE) for hertz in (0, 400, 1000, 2000, 4000, 8000, 16000)]
    return convolve(x, np.array([1.2, 1.0, 0.9, 1.0, 1.1, 1.2]) @ np.diff(edges, axis=0))


def fm_radio(x: Array) -> Array:
    x = convolve(x, low_pass(81, 110_000 / RADIO_RATE), 10)
    x = np.angle(x[1:] * x[:-1].conj()) * CHANNEL_RATE / (2 * np.pi * DEVIATION)
    return fm_equaliser(convolve(smooth(x, EMPHASIS), low_pass(101, 15_000 / CHANNEL_RATE), 5))


def melody(count: int) -> Array:
    """The first outputs of melody.str, which takes no input."""
    def voice(notes: list[int], length: int) -> Array:
        hertz = np.round(440 * 2 ** ((np.array(notes) - 69) / 12), 1)
        t = np.arange(length) / AUDIO_RATE
        angle = 2 * np.pi * np.outer(hertz, t)
        left = np.linspace(1, 0, length, endpoint=False)
        tone = sum(level * left ** (n + 1) * np.sin(n * angle) for n, level in ((1, 1), (2, 0.4), (3, 0.2)))
        return np.resize(np.minimum(1, t / 0.005) * tone, count)

    tune = voice([72, 76, 79, 76, 69, 72, 76, 81, 77, 81, 79, 77, 74, 71, 72, 72], 12_000)
    return 0.25 * (tune + voice([48, 55, 57, 52, 53, 57, 55, 48], 24_000))


def wavefront(degrees: float) -> Array:
    return np.exp(1j * np.pi * np.arange(ANTENNAS) * np.sin(np.radians(degrees)))


def chirp(oversampling: int) -> Array:
    return np.exp(1j * np.pi * 0.75 / 32 * (centred(32 * oversampling) / oversampling) ** 2)


def radar_echoes(count: int) -> Array:
    """Noise, and every 500 samples an echo from the next beam's direction."""
    scene = np.zeros((len(BEAM_DEGREES), 500, ANTENNAS), complex)
    for beam, degrees in enumerate(BEAM_DEGREES):
        scene[beam, 201:329] = 0.3 * np.outer(chirp(4), wavefront(degrees))
    return np.resize(scene, count) + complex_noise(count)


def radar(x: Array) -> Array:
    channels = np.array([convolve(convolve(c, low_pass(16, 0.25), 2), low_pass(32, 0.22), 2)
                         for c in blocks(x, ANTENNAS).T])
    excess = np.concatenate([np.full(8, -5 / 16), [0, 0, 1, 0, 0], np.full(8, -5 / 16)])

    def beam(degrees: float) -> Array:
        steered = wavefront(degrees).conj() @ channels / ANTENNAS
        return np.maximum(0, convolve(np.abs(convolve(steered, chirp(1)[::-1].conj() / 32)), excess))

    return np.column_stack([beam(degrees) for degrees in BEAM_DEGREES]).ravel()


def vocoder(x: Array) -> Array:
    buzz = np.resize(np.linspace(-1, 1, 400, endpoint=False), len(x))
    out = np.zeros(len(x))
    for hertz in 200 * 2 ** (np.arange(16) / 3):
        omega = 2 * np.tan(np.pi * hertz / AUDIO_RATE)
        section = np.concatenate(signal.bilinear([omega / 4, 0], [1, omega / 4, omega ** 2]))
        speech_band, buzz_band = signal.sosfilt([section, section], [x, buzz])
        out += smooth(np.abs(speech_band), 240) * buzz_band
    return 12 * out


def fft(x: Array) -> Array:
    return np.fft.fft(blocks(x, 64)).ravel()


def integers(count: int) -> Array:
    return generator().integers(-2 ** 31, 2 ** 31, count)


def bitonic_sort(x: Array) -> Array:
    return np.sort(blocks(x, 32)).ravel()


def filter_bank(x: Array) -> Array:
    prototype = 2 * root_raised_cosine(FILTER_BANK_TAPS, 16, 1)

    def band(k: int) -> Array:
        h = prototype * np.cos(np.pi / 8 * (k + 0.5) * centred(FILTER_BANK_TAPS) + (-1) ** k * np.pi / 4)
        return convolve(8 * stuff_zeros(convolve(x, h, 8), 8), h[::-1])

    return np.sum([band(k) for k in range(8)], axis=0)


def call_libgsm(function: str, source: Array, target: Array) -> Array:
    """Runs gsm_encode or gsm_decode from each row of `source` to the same row of `target`."""
    library = ctypes.CDLL("libgsm.so.1")
    library.gsm_create.restype = ctypes.c_void_p
    state = ctypes.c_void_p(library.gsm_create())
    for source_row, target_row in zip(source, target):
        library[function](state, ctypes.c_void_p(source_row.ctypes.data), ctypes.c_void_p(target_row.ctypes.data))
    library.gsm_destroy(state)
    return target.ravel()


def gsm_frames(count: int) -> Array:
    """Encoded sound. The last 10 frames of each 40 are random, to reach bad lags and saturation."""
    total = count // GSM_FRAME_BYTES + 1
    length = total * GSM_FRAME_SAMPLES
    samples = (30_000 * sound(length, 8000) + 1000 * noise(length)).astype(np.int16)
    frames = np.zeros((total, GSM_FRAME_BYTES), np.uint8)
    call_libgsm("gsm_encode", blocks(samples, GSM_FRAME_SAMPLES), frames)
    damaged = np.arange(total) % 40 >= 30
    frames[damaged] = generator().integers(0, 256, frames[damaged].shape)
    frames[:, 0] = 0xD0 | frames[:, 0] & 0x0F  # libgsm refuses a frame without this mark
    return frames.ravel()[:count]


def gsm_decoder(x: Array) -> Array:
    frames = blocks(x.astype(np.uint8), GSM_FRAME_BYTES)
    return call_libgsm("gsm_decode", frames, np.zeros((len(frames), GSM_FRAME_SAMPLES), np.int16))


def bits(count: int) -> Array:
    return generator().integers(0, 2, count)


def umts_frames(block: Array) -> Array:
    """TS 25.212: a transport block of 246 bits to two radio frames of 270."""
    crc = binascii.crc_hqx(np.packbits(np.concatenate([[0, 0], block])).tobytes(), 0)
    block = np.concatenate([block, crc >> np.arange(16) & 1])
    coded = np.column_stack([np.convolve(block, [int(b) for b in f"{g:b}"]) % 2 for g in (0o561, 0o753)])
    order = [0, 20, 10, 5, 15, 25, 3, 13, 23, 8, 18, 28, 1, 11, 21,
             6, 16, 26, 4, 14, 24, 19, 9, 29, 12, 2, 7, 22, 27, 17]
    return np.array([frame.reshape(9, 30)[:, order].T.ravel() for frame in coded.T])


def umts_scrambling_code(number: int) -> Array:
    """TS 25.213: one frame of a downlink scrambling code."""
    x, _ = signal.max_len_seq(18, state=np.eye(18)[0], taps=[7])
    y, _ = signal.max_len_seq(18, state=np.ones(18), taps=[10, 7, 5])
    gold = 1 - 2 * (np.roll(x, -number) ^ y)
    return gold[:38_400] + 1j * gold[131_072:][:38_400]


def phy_3gpp(x: Array) -> Array:
    levels = 1.0 - 2 * np.array([umts_frames(block) for block in blocks(x, 246)]).ravel()
    slots = np.pad(blocks(levels.view(np.complex128), 9), ((0, 0), (1, 0)))
    # Spreading code k is the row of a Hadamard matrix whose number is k with its bits reversed.
    frames = blocks(np.outer(slots, linalg.hadamard(256)[0b1000_0000]).ravel(), 38_400)
    chips = (frames * umts_scrambling_code(16 * 5)).ravel()
    return convolve(stuff_zeros(chips, 4), root_raised_cosine(49, 4, 0.22))


def hopping_transmitter(count: int) -> Array:
    """A tone that moves to another of 8 channels every 5000 samples."""
    n = np.arange(count)
    channel = generator().integers(0, 8, count // 5000 + 1)[n // 5000]
    return 0.5 * np.exp(2j * np.pi * (channel / 8 + 0.01) * n) + 0.05 * complex_noise(count)


def scanner(x: Array) -> Array:
    h = low_pass(64, 0.05)
    span = 31 * 8 + len(h)
    tuned = np.zeros_like(x)
    out = [x[:0]]
    channel = phase = done = 0
    for end in range(span, len(x) + 1, 32 * 8):
        tuned[done:end] = x[done:end] * np.exp(-2j * np.pi / 8 * (phase + channel * np.arange(end - done)))
        phase = (phase + channel * (end - done)) % 8
        done = end
        out.append(convolve(tuned[end - span:end], h, 8))
        channel = (channel + int(np.mean(np.abs(out[-1]) ** 2) < 0.01)) % 8
    return np.concatenate(out)


def runs(count: int) -> Array:
    return generator().integers([0, -100], [20, 101], (count // 2 + 1, 2)).ravel()[:count]


def run_length(x: Array) -> Array:
    counts, slopes = blocks(x, 2).T
    return np.cumsum(np.repeat(slopes, counts), dtype=np.int32)


@dataclass(frozen=True)
class Example:
    """A program with its input and its reference, which has the program's name."""

    model: Callable[[Array], Array]
    source: Callable[[int], Array]
    input_dtype: type[np.generic]
    output_dtype: type[np.generic]

    @property
    def name(self) -> str:
        return self.model.__name__

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.str")

    def make_input(self, count: int) -> Array:
        """Exactly `count` items, the same on every call."""
        return self.source(count).astype(self.input_dtype)

    def reference(self, x: Array) -> Array:
        return self.model(x.astype(np.promote_types(x.dtype, np.int64)))


EXAMPLES = {example.name: example for example in (
    Example(fm_radio, fm_capture, np.complex64, np.float32),
    Example(fm_modulator, sound, np.float32, np.complex64),
    Example(radar, radar_echoes, np.complex64, np.float32),
    Example(vocoder, sound, np.float32, np.float32),
    Example(gsm_decoder, gsm_frames, np.int32, np.int32),
    Example(phy_3gpp, bits, np.int32, np.complex64),
    Example(fir, noise, np.float32, np.float32),
    Example(fft, complex_noise, np.complex64, np.complex64),
    Example(bitonic_sort, integers, np.int32, np.int32),
    Example(filter_bank, noise, np.float32, np.float32),
    Example(scanner, hopping_transmitter, np.complex64, np.complex64),
    Example(run_length, runs, np.int32, np.int32),
)}
