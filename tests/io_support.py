"""What the tests of input and output share: small programs to pass data through, and ways to watch a live run."""

import os
import select
import struct
import subprocess
import time
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from support import TIMEOUT_SECONDS, WEIR, Result, WeirTest

COPY = "{0}->{0} filter Copy {{ work pop 1 push 1 {{ push(pop()); }} }}"
SHOW = "{0}->void filter Show {{ work pop 1 {{ println(pop()); }} }}"
FILES = 'void->void pipeline Files {{ add FileReader<{0}>("{1}"); add FileWriter<{0}>("{2}"); }}'
PROGRAMS = {
    "copy": COPY.format("float"),
    "copy_double": COPY.format("double"),
    "copy_int": COPY.format("int"),
    "copy_bit": COPY.format("bit"),
    "copy_complex": COPY.format("complex"),
    "copy_pair": COPY.format("float[2]"),
    "show": SHOW.format("float"),
    "show_double": SHOW.format("double"),
    "files": FILES.format("float", "in.bin", "out.bin"),
    "files_bit": FILES.format("bit", "in.bin", "out.bin"),
    "files_audio": FILES.format("float", "in.wav", "out.flac"),
    "delay": "float->float filter Delay { float last; work pop 1 push 1 { push(last); last = pop(); } }",
    "decimate": "float->float filter Decimate { work pop 4 push 1 { push(pop()); pop(); pop(); pop(); } }",
    "positives": "float->float filter Positives { work pop 1 push * { float x = pop(); if (x > 0) push(x); } }",
    "divide": "int->int filter Divide { work pop 1 push 1 { push(100 / pop()); } }",
    "trace": "float->float filter Trace { work pop 1 push 1 { println(peek(0)); push(pop()); } }",
    "ramp": "void->float filter Ramp { int n; work push 1 { push(n / 256.0); n = (n + 1) % 256; } }",
    "difference": """
        float->float filter Gain(float gain) { work pop 1 push 1 { push(gain * pop()); } }
        float->float filter Sum { work pop 2 push 1 { push(pop() + pop()); } }
        float->float pipeline Difference {
            add splitjoin { split roundrobin; add Gain(1); add Gain(-1); join roundrobin; };
            add Sum();
        }""",
    "count": """
        void->int filter Counter { int n; work push 1 { push(n++); } }
        int->void filter Printer { work pop 1 { println(pop()); } }
        void->void pipeline Count { add Counter(); add Printer(); }""",
    "words": """
        void->int filter Counter { int n; work push 1 { push(n++); } }
        int->void filter Printer { work pop 1 { int n = pop(); println("n=" + n + " " + n * 0.5 + " " + (n == 1)); } }
        void->void pipeline Words { add Counter(); add Printer(); }""",
}

PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
UNKNOWN_SIZE = 0xFFFFFFFF


def raw(values: Any, dtype: str = "<f4") -> bytes:
    return np.asarray(values, dtype).tobytes()


def noise(*shape: int) -> Any:
    """Floats that 16-bit samples hold exactly."""
    return (np.random.default_rng(1).integers(-32768, 32768, shape) / 32768).astype("<f4")


def chunk(name: bytes, body: bytes, size: int | None = None) -> bytes:
    return name + struct.pack("<I", len(body) if size is None else size) + body + b"\0" * (len(body) % 2)


def format_chunk(tag: int, channels: int, rate: int, bits: int, extensible: bool = False) -> bytes:
    frame = channels * bits // 8
    body = struct.pack("<HHIIHH", EXTENSIBLE if extensible else tag, channels, rate, rate * frame, frame, bits)
    if extensible:
        body += struct.pack("<HHIH", 22, bits, 0, tag) + bytes.fromhex("000000001000800000aa00389b71")
    return chunk(b"fmt ", body)


def wav(samples: Any, rate: int = 48000, size: int | None = None) -> bytes:
    """A 16-bit WAV file with a column of `samples` in each channel. `size` overrides the length that it states."""
    channels = samples.shape[1] if samples.ndim == 2 else 1
    data = chunk(b"data", raw(samples * 32768, "<i2"), size)
    return chunk(b"RIFF", b"WAVE" + format_chunk(PCM, channels, rate, 16) + data, size)


class IoTest(WeirTest):
    """A `command` is a name in PROGRAMS, and then options."""

    def arguments(self, command: str) -> list[str]:
        name, *options = command.split()
        self.write(f"{name}.str", PROGRAMS[name])
        return [str(WEIR), "run", f"{name}.str", *options]

    def stream(self, command: str, stdin: bytes = b"", **options: Any) -> Result:
        return self.execute(*self.arguments(command), stdin=stdin, **options)

    def start(self, command: str, **options: Any) -> subprocess.Popen[bytes]:
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(self.arguments(command), cwd=self.folder, bufsize=0, **(pipes | options))
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def data_files(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir() if path.suffix != ".str")

    def receive(self, pipe: IO[bytes], size: int) -> bytes:
        received = b""
        while len(received) < size:
            self.assertTrue(select.select([pipe], [], [], TIMEOUT_SECONDS)[0], "no output came")
            piece = os.read(pipe.fileno(), size - len(received))
            self.assertTrue(piece, "the output ended early")
            received += piece
        return received

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline, "the run made no progress")
            time.sleep(0.01)

    def assert_items(self, data: bytes, expected: Any, dtype: str = "<f4") -> None:
        np.testing.assert_array_equal(np.frombuffer(data, dtype), np.asarray(expected, dtype).ravel(), strict=True)

    def assert_fails(self, command: str, text: str, stdin: bytes = b"", status: int = 1, **options: Any) -> Result:
        result = self.stream(command, stdin, status=status, **options)
        self.assertIn(text, result.stderr.decode(errors="replace"))
        return result
