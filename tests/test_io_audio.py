"""Audio files: their headers, their channels and their sample rates."""

import io
import struct
import unittest
import wave

import numpy as np
from scipy.io import wavfile

from io_support import FLOAT, PCM, UNKNOWN_SIZE, IoTest, chunk, format_chunk, noise, raw, wav

RECORDING = "/usr/share/sounds/alsa/Front_Center.wav"
STEREO = noise(20_000, 2)


class AudioTest(IoTest):
    def assert_wav(self, name, rate, samples):
        found_rate, found = wavfile.read(self.folder / name)
        self.assertEqual(found_rate, rate)
        np.testing.assert_array_equal(found, samples, strict=True)

    def assert_reads(self, data, samples):
        """From a file and from a pipe alike."""
        self.write("sound", data)
        self.assert_items(self.stream("copy -i sound").stdout, samples)
        self.assert_items(self.stream("copy", data).stdout, samples)


class InputTest(AudioTest):
    def test_a_real_recording(self):
        rate, samples = wavfile.read(RECORDING)
        self.stream(f"copy -i {RECORDING} -o out.wav")
        self.assert_wav("out.wav", rate, (samples / 32768).astype("f4"))

    def test_types_of_sample_under_both_headers(self):
        samples = np.floor(STEREO * 128) / 128
        wide = (samples * 2**31).astype("<i4")
        for tag, bits, data in [
            (PCM, 8, raw(samples * 128 + 128, "u1")),
            (PCM, 16, raw(samples * 32768, "<i2")),
            (PCM, 24, wide.view("u1").reshape(-1, 4)[:, 1:].tobytes()),
            (PCM, 32, wide.tobytes()),
            (FLOAT, 32, raw(samples)),
            (FLOAT, 64, raw(samples, "<f8")),
        ]:
            for extensible in [False, True]:
                with self.subTest(tag=tag, bits=bits, extensible=extensible):
                    header = format_chunk(tag, 2, 44100, bits, extensible)
                    self.assert_reads(chunk(b"RIFF", b"WAVE" + header + chunk(b"data", data)), samples)

    def test_rf64(self):
        body = format_chunk(FLOAT, 2, 48000, 32) + chunk(b"data", raw(STEREO), UNKNOWN_SIZE)
        sizes = chunk(b"ds64", struct.pack("<QQQI", len(body) + 40, STEREO.nbytes, len(STEREO), 0))
        self.assert_reads(chunk(b"RF64", b"WAVE" + sizes + body, UNKNOWN_SIZE), STEREO)

    def test_other_chunks_are_not_samples(self):
        before, after = chunk(b"note", b"odd"), chunk(b"LIST", b"INFO" + chunk(b"INAM", b"a title\0"))
        body = format_chunk(FLOAT, 2, 48000, 32) + before + chunk(b"data", raw(STEREO)) + after
        self.assert_reads(chunk(b"RIFF", b"WAVE" + body), STEREO)

    def test_a_header_written_before_the_length_was_known(self):
        for size in [0, 0x7FFFF000, UNKNOWN_SIZE]:
            with self.subTest(size):
                self.assert_reads(wav(STEREO, size=size), STEREO)

    def test_a_truncated_file_gives_what_it_has_and_fails(self):
        data = wav(STEREO)[:-400]
        self.write("cut.wav", data)
        for command in ["copy", "copy -i cut.wav"]:
            result = self.assert_fails(command, "promises 20000 frames, but it holds 19900", data)
            self.assert_items(result.stdout, STEREO[:-100])

    def test_truncated_compressed_files(self):
        for extension in ["flac", "ogg"]:
            with self.subTest(extension):
                self.stream(f"copy -o whole.{extension}", wav(noise(100_000, 2) / 2))
                data = self.read(f"whole.{extension}")
                self.write(f"cut.{extension}", data[:len(data) * 2 // 3])
                self.stream(f"copy -i whole.{extension}")
                self.assert_fails(f"copy -i cut.{extension}", "is truncated")

    def test_adpcm_that_a_pipe_cuts_short_is_not_made_up(self):
        block, frames, blocks = 256, 505, 8
        header = chunk(b"fmt ", struct.pack("<HHIIHHHH", 0x11, 1, 8000, 4055, block, 4, 2, frames))
        data = chunk(b"RIFF", b"WAVE" + header + chunk(b"data", bytes(block * blocks)))
        self.assert_items(self.stream("copy", data).stdout, np.zeros(frames * blocks))
        self.assert_fails("copy", "is truncated", data[:-3 * block])

    def test_not_audio(self):
        for data in [b"", b"RIFF\0\0", b"these are words\n" * 10]:
            self.write("in.wav", data)
            self.assert_fails("copy -i in.wav -o out.wav", "in.wav cannot be read as audio")
            self.assertEqual(self.data_files(), ["in.wav"])


class OutputTest(AudioTest):
    def test_lossless_formats_keep_samples_channels_and_rate(self):
        for extension, signature in [("wav", b"RIFF"), ("rf64", b"RF64"), ("flac", b"fLaC"), ("aiff", b"FORM")]:
            with self.subTest(extension):
                self.stream(f"copy -o middle.{extension}", wav(STEREO, 22050))
                self.assertEqual(self.read(f"middle.{extension}")[:4], signature)
                self.stream(f"copy -i middle.{extension} -o out.wav")
                self.assert_wav("out.wav", 22050, STEREO)

    def test_through_a_pipe(self):
        for name in ["wav", "wav:s16", "flac"]:
            with self.subTest(name):
                self.stream("copy -o out.wav", self.stream(f"copy --out-format {name}", wav(STEREO)).stdout)
                self.assert_wav("out.wav", 48000, STEREO)
        self.assert_fails("copy --out-format aiff", "cannot seek", wav(STEREO), status=2)

    def test_a_simple_reader_takes_16_bit_output(self):
        self.stream("copy --rate 8k -o out.wav --out-format s16", raw(STEREO))
        with wave.open(io.BytesIO(self.read("out.wav"))) as sound:
            self.assertEqual(sound.getparams()[:4], (1, 2, 8000, STEREO.size))
            self.assert_items(sound.readframes(STEREO.size), STEREO * 32768, "<i2")

    def test_ints_keep_their_values(self):
        self.stream("copy_int -o out.wav", wav(STEREO))
        self.assert_wav("out.wav", 48000, (STEREO * 32768).astype("i2"))

    def test_no_samples_make_a_valid_file(self):
        for name in ["out.wav", "out.flac"]:
            self.stream(f"copy --rate 8000 -o {name}")
            self.assertEqual(self.stream(f"copy -i {name}").stdout, b"")

    def test_file_readers_and_writers_know_audio_by_its_extension(self):
        self.write("in.wav", wav(STEREO[:, 0], 16000))
        self.stream("files_audio")
        self.stream("copy -i out.flac -o out.wav")
        self.assert_wav("out.wav", 16000, STEREO[:, 0])


class RateTest(AudioTest):
    def test_the_rate_follows_the_program(self):
        self.stream("decimate -o out.wav", wav(STEREO[:, 0]))
        self.assert_wav("out.wav", 12000, STEREO[::4, 0])
        self.stream("decimate --rate 2.4M -o out.wav", raw(STEREO[:, 0]))
        self.assert_wav("out.wav", 600_000, STEREO[::4, 0])

    def test_a_rounded_rate_is_reported(self):
        self.assertIn(b"2756.250 Hz is stored as 2756", self.stream("decimate --rate 11025 -o out.wav").stderr)

    def test_an_unknown_rate_is_asked_for(self):
        self.assert_fails("copy -o out.wav", "--rate HZ", raw([1]), status=2)
        self.assert_fails("ramp -n 1 -o out.wav", "--rate HZ", status=2)
        mono = STEREO[:, 0]
        self.assert_fails("positives -o out.wav", "--out-rate HZ", wav(mono), status=2)
        self.assertEqual(self.data_files(), [])
        self.stream("positives -o out.wav --out-rate 100", wav(mono))
        self.assert_wav("out.wav", 100, mono[mono > 0])


class ChannelTest(AudioTest):
    def test_each_channel_has_its_own_state(self):
        for channels in [2, 6]:
            samples = noise(10_000, channels)
            self.stream("delay -o out.wav", wav(samples))
            self.assert_wav("out.wav", 48000, np.vstack([np.zeros_like(samples[:1]), samples[:-1]]))

    def test_a_splitter_takes_the_channels(self):
        self.stream("difference -o out.wav", wav(STEREO))
        self.assert_wav("out.wav", 48000, STEREO[:, 0] - STEREO[:, 1])

    def test_an_item_may_be_a_frame(self):
        for program in ["copy_pair", "copy_complex"]:
            self.stream(f"{program} -o out.wav", wav(STEREO))
            self.assert_wav("out.wav", 48000, STEREO)
        self.assert_fails("copy_pair", "has 1 channel, but a float[2] item needs 2", wav(STEREO[:, 0]), status=2)

    def test_an_ambiguous_program_needs_the_option(self):
        self.assert_fails("decimate", "--channels each|interleaved|mix", wav(STEREO), status=2)
        for mode, rate, samples in [
            ("each", 12000, STEREO[::4]),
            ("interleaved", 24000, STEREO[::2, 0]),
            ("mix", 12000, STEREO[::4].mean(axis=1)),
        ]:
            with self.subTest(mode):
                self.stream(f"decimate --channels {mode} -o out.wav", wav(STEREO))
                self.assert_wav("out.wav", rate, samples)

    def test_items_may_straddle_frames(self):
        samples = noise(10_000, 3)
        self.assert_items(self.stream("copy_pair --channels interleaved", wav(samples)).stdout, samples)
        self.assert_fails("copy_pair --channels interleaved", "last item has 1 of 2", wav(samples[1:]))

    def test_raw_channels(self):
        self.stream("copy --in-channels 2 --rate 8000 -o out.wav", raw(STEREO))
        self.assert_wav("out.wav", 8000, STEREO)

    def test_a_limit_inside_a_frame(self):
        self.assertIn(b"filled with zeros", self.stream("copy -n 3 -o out.wav", wav(STEREO)).stderr)
        self.assert_wav("out.wav", 48000, STEREO[:2] * np.array([[1, 1], [1, 0]], "f4"))


if __name__ == "__main__":
    unittest.main()
