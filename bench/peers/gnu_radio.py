"""GNU Radio: a flow graph of its own blocks, from a file to a null sink, under its own scheduler."""

import tempfile
import time
from typing import Any, Iterator

import numpy as np
from gnuradio import analog, blocks, fft, filter as filters, gr

from case import BUILD, Case, Contender
from stages import Array, Biquads, Chain, Discriminator, Downsample, Fft, Fir, OnePole, Oscillator, Parallel, Stage

COLUMN = "GNU Radio"
SUPPORTED = Parallel, Biquads, Downsample, Discriminator, Oscillator, Fft
MAX_ITEMS = 1 << 22

Block = Any


def fir_block(fir: Fir, by_fft: bool) -> Block:
    taps, types = (fir.up * fir.taps).tolist(), "fff" if fir.width == 1 else "ccf"
    if fir.up == 1:
        return getattr(filters, f"{'fft' if by_fft else 'fir'}_filter_{types}")(fir.down, taps)
    if fir.down == 1:
        return getattr(filters, f"interp_fir_filter_{types}")(fir.up, taps)
    return getattr(filters, f"rational_resampler_{types}")(fir.up, fir.down, taps)


def stage_blocks(stage: Stage, by_fft: bool) -> list[Block]:
    match stage:
        case Fir():
            return [fir_block(stage, by_fft)]
        case OnePole():
            return [filters.single_pole_iir_filter_ff(1 - stage.pole)]
        case Biquads():
            return [filters.iir_filter_ffd(row[:3], row[3:], False) for row in stage.sections.tolist()]
        case Downsample():
            return [filters.fir_filter_fff(stage.down, [1])]  # keep_one_in_n would keep the last
        case Discriminator():
            return [analog.quadrature_demod_cf(stage.gain)]
        case Oscillator():
            return [analog.frequency_modulator_fc(2 * np.pi * stage.turns)]
        case Fft():
            shape = gr.sizeof_gr_complex, stage.size
            return [blocks.stream_to_vector(*shape), fft.fft_vcc(stage.size, True, []), blocks.vector_to_stream(*shape)]
    raise NotImplementedError(stage)


def connect(graph: Block, last: Block, chain: Chain, by_fft: bool) -> Block:
    """Adds the chain after `last`, and returns its final block."""
    for stage in chain:
        if isinstance(stage, Parallel):
            adder = blocks.add_ff()
            for port, branch in enumerate(stage.branches()):
                graph.connect(connect(graph, last, branch, by_fft), (adder, port))
            last = adder
        else:
            added = stage_blocks(stage, by_fft)
            graph.connect(last, *added)
            last = added[-1]
    return last


class GnuRadio(Contender):
    starts_from_zeros = True
    last_speed = 0.0

    def run(self, x: Array, sink: Block) -> float:
        """CPU seconds of all the graph's threads, without the time to build it."""
        with tempfile.NamedTemporaryFile(dir=BUILD) as file:
            x.tofile(file.name)
            graph = gr.top_block()
            source = blocks.file_source(x.itemsize, file.name)
            graph.connect(connect(graph, source, self.case.chain, self.variant == "fft_filter"), sink)
            start = time.process_time()
            graph.run(self.block)
            return time.process_time() - start

    def output(self, x: Array) -> Array:
        sink = blocks.vector_sink_c() if self.case.output_dtype == np.complex64 else blocks.vector_sink_f()
        match self.case.chain[0]:
            case Fir(taps, up, down) if up > 1 and down > 1:  # the one block whose history does not start as zeros
                x = np.pad(x, ((len(taps) - 1) // up, 0))
        self.run(x, sink)
        return np.array(sink.data(), self.case.output_dtype)

    def speed(self, seconds: float) -> float:
        """A graph runs to the end of its input, so the last speed decides how much to give it."""
        x = self.case.input
        x = np.resize(x, int(np.clip(2 * seconds * self.last_speed, len(x), MAX_ITEMS)))
        self.last_speed = len(x) / self.run(x, blocks.null_sink(np.dtype(self.case.output_dtype).itemsize))
        return self.last_speed


def contenders(case: Case, block: int) -> Iterator[Contender]:
    if all(isinstance(stage, SUPPORTED) or isinstance(stage, Fir) and stage.width <= 2 for stage in case.chain):
        yield GnuRadio(COLUMN, "default", case, block)
        if any(isinstance(stage, Parallel) or isinstance(stage, Fir) and stage.up == 1 for stage in case.chain):
            yield GnuRadio(COLUMN, "fft_filter", case, block)
