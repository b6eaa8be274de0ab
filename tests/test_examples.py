"""The programs in examples/ against NumPy, SciPy and libgsm, on synthetic signals and on real recordings."""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
from scipy import signal
from scipy.io import wavfile

from support import ROOT, WEIR, WeirTest

FOLDER = ROOT / "examples"
sys.path.append(str(FOLDER))
import references  # noqa: E402

RECORDINGS = Path("/usr/share/sounds/alsa")
LEAST_SNR_DB = 90

# Input items. No count is a whole number of blocks, so the end of the input matters.
USUAL_COUNT = 20_011
COUNTS = {"fm_radio": 120_011, "fm_modulator": 2003, "radar": 60_011, "phy_3gpp": 2 * 246 + 100, "scanner": 40_011}


def snr_db(got, wanted):
    return 20 * np.log10(np.linalg.norm(wanted) / max(np.linalg.norm(got - wanted), 1e-300))


def read_wav(path):
    """The sample rate, and the samples from -1 to 1."""
    with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):  # of chunks that it skips
        rate, samples = wavfile.read(path)
    return rate, samples / 32768 if samples.dtype == np.int16 else samples.astype(float)


def to_cu8(capture):
    return np.rint(capture.view(float) * 127.5 + 127.5).clip(0, 255).astype(np.uint8).tobytes()


def from_cu8(data):
    return (np.frombuffer(data, np.uint8) / 127.5 - 1).view(complex)


class ExampleTest(WeirTest):
    def run_example(self, name, *options, **more):
        return self.weir("run", FOLDER / f"{name}.str", *options, **more).stdout

    def assert_matches(self, got, wanted):
        self.assertEqual(len(got), len(wanted))
        self.assertTrue(wanted.any())
        if got.dtype == np.int32:
            np.testing.assert_array_equal(got, wanted)
        else:
            self.assertGreaterEqual(snr_db(got, wanted), LEAST_SNR_DB)


class ReferenceTest(ExampleTest):
    def test_every_example_has_a_reference(self):
        self.assertEqual({path.stem for path in FOLDER.glob("*.str")}, {*references.EXAMPLES, "melody"})

    def test_examples_match_their_references(self):
        for name, example in references.EXAMPLES.items():
            items = example.make_input(COUNTS.get(name, USUAL_COUNT))
            wanted = example.reference(items)
            for level in ["-O0", "-O2"]:
                with self.subTest(name, level=level):
                    output = self.run_example(name, level, stdin=items.tobytes())
                    self.assert_matches(np.frombuffer(output, example.output_dtype), wanted)

    def test_the_melody_matches_its_reference(self):
        count = 200_003  # into the repeat
        for level in ["-O0", "-O2"]:
            with self.subTest(level):
                output = self.run_example("melody", level, "-n", count)
                self.assert_matches(np.frombuffer(output, np.float32), references.melody(count))


class RealInputTest(ExampleTest):
    def assert_wav(self, name, wanted):
        rate, samples = read_wav(self.folder / name)
        self.assertEqual(rate, references.AUDIO_RATE)
        self.assert_matches(samples, wanted)

    def test_an_fm_capture_through_a_pipe(self):
        capture = to_cu8(references.fm_capture(600_011))
        output = self.run_example("fm_radio", "--in-format", "cu8", stdin=capture)
        self.assert_matches(np.frombuffer(output, np.float32), references.fm_radio(from_cu8(capture)))

    def test_a_broadcast_recording_comes_back_as_a_wav_file(self):
        _, speech = read_wav(RECORDINGS / "Front_Center.wav")
        capture = to_cu8(0.9 * references.fm_modulator(speech[:24_000]))
        self.run_example("fm_radio", "--in-format", "cu8", "--rate", "2.4M", "-o", "heard.wav", stdin=capture)
        self.assert_wav("heard.wav", references.fm_radio(from_cu8(capture)))

    def test_recordings(self):
        for name, recording in {"fir": "Front_Left", "filter_bank": "Noise", "vocoder": "Rear_Right"}.items():
            with self.subTest(name):
                path = RECORDINGS / f"{recording}.wav"
                self.run_example(name, "-i", path, "-o", f"{name}.wav")
                self.assert_wav(f"{name}.wav", references.EXAMPLES[name].reference(read_wav(path)[1]))


class DemoTest(ExampleTest):
    def test_the_receiver_hears_the_tune(self):
        said = self.execute(FOLDER / "demo", WEIR, "made here").stdout.decode()
        made = self.folder / "made here"
        capture = from_cu8((made / "capture.cu8").read_bytes())
        self.assertRegex(said, rf"for {len(capture)} samples: [\d.]+ M samples/s, [\d.]+ times real time")

        rate, heard = read_wav(made / "radio.wav")
        self.assertEqual(rate, references.AUDIO_RATE)
        self.assertEqual(json.loads((made / "stats.json").read_text())["outputs"], len(heard))
        self.assert_matches(heard, references.fm_radio(capture))

        # The equaliser colours the sound a little, and the filters' start-up shifts it.
        _, tune = read_wav(made / "melody.wav")
        likeness = signal.correlate(tune, heard).max() / (np.linalg.norm(tune) * np.linalg.norm(heard))
        self.assertGreater(likeness, 0.98)

    def test_usage(self):
        self.assertIn(b"Usage:", self.execute(FOLDER / "demo", status=2).stderr)
