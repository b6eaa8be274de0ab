"""Times the FM receiver in a GNU Radio flowgraph, as one block from weir and as a chain of stock blocks."""

import importlib
import subprocess
import sys
import tempfile
import time
from typing import Callable

import numpy as np
from gnuradio import blocks, gr

import workloads
from case import BUILD, ROOT
from measure import snr_db
from peers.gnu_radio import Block, connect
from stages import Array, alignment, reference

MODULE = BUILD / "gr-wbfm"
ITEMS = 48_000_000
ROUNDS = 5
LARGE_BUFFER_ITEMS = 1 << 17
CHAIN = workloads.fm_receiver()
SIGNAL = workloads.fm_signal(48_000)

# Adds the receiver after a block of a graph, and returns its last block.
Receiver = Callable[[Block, Block], Block]


def build_module() -> None:
    for command in [
        [ROOT / "build" / "weir", "build", workloads.FOLDER / "wbfm.str", "--emit", "gnuradio", "-o", MODULE],
        ["cmake", "-S", MODULE, "-B", MODULE / "build", "-G", "Ninja"],
        ["cmake", "--build", MODULE / "build"],
    ]:
        subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    sys.path.insert(0, str(MODULE / "build"))


def weir_receiver(graph: Block, last: Block) -> Block:
    block = importlib.import_module("weir_wbfm").block()
    graph.connect(last, block)
    return block


RECEIVERS: dict[str, Receiver] = {
    "weir": weir_receiver,
    "stock, fir_filter": lambda graph, last: connect(graph, last, CHAIN, by_fft=False),
    "stock, fft_filter": lambda graph, last: connect(graph, last, CHAIN, by_fft=True),
}


def run(receiver: Receiver, feed: list[Block], sink: Block) -> tuple[float, float]:
    """Elapsed seconds, and CPU seconds of all the threads."""
    graph = gr.top_block()
    if len(feed) > 1:
        graph.connect(*feed)
    graph.connect(receiver(graph, feed[-1]), sink)
    wall, cpu = time.perf_counter(), time.process_time()
    graph.run()
    return time.perf_counter() - wall, time.process_time() - cpu


def check(name: str) -> None:
    """The stock filters start from zeros, so their first outputs are extra, and leave a transient."""
    lead, lag = (0, 0) if name == "weir" else alignment(CHAIN)
    sink = blocks.vector_sink_f()
    run(RECEIVERS[name], [blocks.vector_source_c(np.pad(SIGNAL, (lead, 0)))], sink)
    got: Array = np.array(sink.data())[lag:]
    want = reference(CHAIN, SIGNAL.astype(np.complex128))
    part = slice(len(want) // 8, min(len(got), len(want)))
    if not snr_db(got[part], want[part]) > 50:
        sys.exit(f"{name} does not give the reference's output")


def large(block: Block) -> Block:
    block.set_min_output_buffer(0, LARGE_BUFFER_ITEMS)
    return block


def time_feed(name: str, feed: Callable[[], list[Block]]) -> None:
    def one_round() -> list[tuple[float, float]]:
        alone = run(lambda _, last: last, feed(), blocks.null_sink(gr.sizeof_gr_complex))
        return [alone] + [run(receiver, feed(), blocks.null_sink(gr.sizeof_float)) for receiver in RECEIVERS.values()]

    seconds = np.min([one_round() for _ in range(ROUNDS)], axis=0)
    cells = [f"{wall:,.0f} / {cpu:,.0f}" for wall, cpu in ITEMS / 1e6 / seconds]
    wall, cpu = seconds[2:].min(axis=0) / seconds[1]
    print(f"| {name} | {' | '.join(cells)} | {wall:.1f}x / {cpu:.1f}x |", flush=True)


def main() -> None:
    build_module()
    for name in RECEIVERS:
        check(name)
    print("Millions of input items a second: elapsed / CPU. The ratio is to the faster stock chain.\n")
    print(f"| source | no receiver | {' | '.join(RECEIVERS)} | ratio |\n{'| --- ' * (len(RECEIVERS) + 3)}|")
    size = gr.sizeof_gr_complex
    with tempfile.NamedTemporaryFile(dir=BUILD) as file:
        np.resize(SIGNAL, ITEMS).tofile(file.name)
        time_feed("file_source", lambda: [blocks.file_source(size, file.name)])
        time_feed("file_source, 1 MB buffer", lambda: [large(blocks.file_source(size, file.name))])
    time_feed("null_source, head", lambda: [blocks.null_source(size), blocks.head(size, ITEMS)])
    time_feed("null_source, head, 1 MB buffers",
              lambda: [large(blocks.null_source(size)), large(blocks.head(size, ITEMS))])


if __name__ == "__main__":
    main()
