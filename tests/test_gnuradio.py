"""The modules that `weir build --emit gnuradio` writes, in real flowgraphs."""

import importlib
import itertools
import json
import sys
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np
import pmt
from gnuradio import blocks, gr
from numpy.testing import assert_array_equal

from support import WEIR, WeirTest, execute

# The first is built as a user would build it. Each is a source, and then its options.
PROGRAMS = {
    "mixer": ["""
        float->float filter Mixer(int id, live float gain, live boolean on, live int lambda, live int[2] ratio) {
            int k;
            init { k = ratio[0] / ratio[1]; }
            work pop 1 push 1 { float x = pop(); push(on ? k * gain * x + id + lambda : 0); }
        }""", "--set", "on=true", "--set", "lambda=-2", "--set", "ratio={1, 1}"],
    "ratio": ["""
        int->int filter Ratio {
            work pop 7 peek 9 push 3 {
                for (int i = 0; i < 3; i++) push(peek(4 * i));
                for (int i = 0; i < 7; i++) pop();
            }
        }"""],
    "late": ["""
        complex[3]->complex[3] filter Late {
            prework push 5 { complex[3] zeros; for (int i = 0; i < 5; i++) push(zeros); }
            work pop 1 push 1 { push(pop()); }
        }"""],
    "repeat": ["""
        int->int filter Repeat { work pop 1 push * { int n = pop(); for (int i = 0; i < n; i++) push(n); } }"""],
    "countdown": ["""
        void->int filter Countdown(int from) { work push 1 { push(1000000 / (from - iter())); } }"""],
}
# A size for each call and for the input buffer.
BUFFERS = [(1, 0), (5, 0), (10**8, 0), (10**8, 1 << 24)]


def must(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, f"{result.args} said:\n{(result.stdout + result.stderr).decode()}"


def setUpModule():
    """Headers take most of a binding's long compilation, so the other programs ride along in the first one's."""
    global PREFIX, PACKAGES
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory(prefix="weir-test-")))
    for name, (source, *options) in PROGRAMS.items():
        (folder / f"{name}.str").write_text(source)
        must(WEIR, "build", f"{name}.str", "--emit", "gnuradio", "-o", name, *options, cwd=folder)
    first, *others = PROGRAMS
    module = folder / first
    with open(module / "python/binding.cc", "a") as binding, open(module / "CMakeLists.txt", "a") as cmake:
        for name in others:
            binding.write(f'#include "../../{name}/python/binding.cc"\n')
            cmake.write(f"target_sources(gnuradio-weir_{first} PRIVATE ../{name}/lib/stream.c)\n"
                        f"target_include_directories(weir_{first} PRIVATE ../{name}/include)\n")
    PREFIX, strict = folder / "prefix", "-Wall -Wextra -Werror"
    must("cmake", "-S", first, "-B", "build", "-G", "Ninja", f"-DCMAKE_INSTALL_PREFIX={PREFIX}",
         "-DCMAKE_BUILD_TYPE=None", f"-DCMAKE_C_FLAGS={strict}", f"-DCMAKE_CXX_FLAGS={strict}", cwd=folder)
    must("cmake", "--build", "build", "--target", "install", cwd=folder, timeout=600)
    [extension] = PREFIX.rglob("weir_*.so")
    PACKAGES = extension.parent
    for name in others:
        (PACKAGES / f"weir_{name}.so").symlink_to(extension)
    sys.path.insert(0, str(PACKAGES))


def make(name, *arguments, **keywords):
    return importlib.import_module(f"weir_{name}").block(*arguments, **keywords)


def flow(block, x, tags=(), call_items=10**8, buffer_bytes=0):
    """The outputs, and where the tags on the given inputs came out."""
    kind, width = x.dtype.kind, x[0].size if len(x) else 1
    marks = [gr.python_to_tag({"offset": at, "key": pmt.intern("mark"), "value": pmt.from_long(at), "srcid": pmt.PMT_F})
             for at in tags]
    source = getattr(blocks, f"vector_source_{kind}")(x.ravel().tolist(), False, width, marks)
    sink, graph = getattr(blocks, f"vector_sink_{kind}")(width), gr.top_block()
    block.set_input_buffer(buffer_bytes)
    graph.connect(source, block, sink)
    graph.run(call_items)
    return np.reshape(sink.data(), (-1, *x.shape[1:])), {pmt.to_long(tag.value): tag.offset for tag in sink.tags()}


class RateTest(unittest.TestCase):
    def test_any_ratio_loses_no_items_and_moves_tags(self):
        for count, buffers in itertools.product([0, 8, 9, 20_001], BUFFERS):
            with self.subTest(count=count, buffers=buffers):
                tags, block = [0, 1, 2, 700, 19_000] * (count > 9), make("ratio")
                y, places = flow(block, np.arange(count, dtype=np.int32), tags, *buffers)
                assert_array_equal(y, [at + i for at in range(0, count - 8, 7) for i in (0, 4, 8)])
                self.assertEqual(places, {at: round(at * 3 / 7) for at in tags})
                self.assertEqual((block.relative_rate_i(), block.relative_rate_d()), (3, 7))

    def test_tags_stay_with_delayed_vectors(self):
        x = (np.arange(9000) * (1 + 2j)).astype(np.complex64).reshape(-1, 3)
        for buffers in BUFFERS:
            y, places = flow(make("late"), x, [0, 2999], *buffers)
            assert_array_equal(y, np.pad(x, [(5, 0), (0, 0)]))
            self.assertEqual(places, {0: 5, 2999: 3004})

    def test_a_dynamic_rate_is_drained_at_the_end(self):
        x = np.array([3, 0, 0, 2, 500, 1] + [0] * 20_000 + [20_000], np.int32)
        for buffers in BUFFERS:
            y, places = flow(make("repeat"), x, [0, 1, 3, 5, 20_006], *buffers)
            assert_array_equal(y, np.repeat(x, x))
            self.assertEqual(places, {0: 0, 1: 3, 3: 3, 5: 505, 20_006: 506})

    def test_a_source_ends_the_flowgraph_at_its_error(self):
        source = make("countdown", from_=50_000)
        for _ in range(2):
            self.assertEqual(source.error(), "")
            sink, graph = blocks.vector_sink_i(), gr.top_block()
            graph.connect(source, sink)
            graph.run()
            assert_array_equal(sink.data(), 10**6 // np.arange(50_000, 0, -1))
            self.assertRegex(source.error(), r"^countdown\.str:2:\d+: error: .*zero")
            source.reset()


class ParameterTest(WeirTest):
    def test_arguments_presets_and_setters(self):
        block, x = make("mixer", 10, gain=3), np.ones(1, np.float32)
        assert_array_equal(flow(block, x)[0], [11])
        block.set_lambda(7)
        for message, call in [("'gain' must be finite", lambda: block.set_gain(1e39)),
                              ("'lambda' must be a whole number", lambda: block.set_lambda(0.5)),
                              ("'ratio' must be 2 numbers, not 1", lambda: block.set_ratio([1])),
                              ("mixer.str:4:.*zero", lambda: block.set_ratio([1, 0])),
                              ("'id' must be a whole number", lambda: make("mixer", 2**31, 1))]:
            self.assertRaisesRegex(ValueError, message, call)
        assert_array_equal(flow(block, x)[0], [20])
        assert_array_equal(flow(make("mixer", 10, 3, on=False), x)[0], [0])

    def test_changes_while_it_runs(self):
        block, probe, graph = make("mixer", 0, 1, lambda_=0), blocks.probe_signal_f(), gr.top_block()
        graph.connect(blocks.vector_source_f([1] * 1000, True), block, probe)
        graph.start()
        self.addCleanup(graph.wait)
        self.addCleanup(graph.stop)

        def post(*messages):
            for message in messages:
                block.to_basic_block()._post(pmt.intern("set"), message)

        bad = [pmt.to_pmt({"gain": 9, "lambda": 0.5}), pmt.to_pmt({"id": 1}), pmt.from_long(1),
               pmt.to_pmt({"gain": "x"}), pmt.to_pmt({"ratio": [1, 0], "gain": 9}),
               pmt.to_pmt({"gain": 9, "ratio": (1, 0)})]
        for change, level in [(lambda: [block.set_gain(gain) for gain in range(200)], 199),
                              (lambda: post(pmt.cons(pmt.intern("gain"), pmt.from_double(0.5))), 0.5),
                              (lambda: post(*bad, pmt.to_pmt({"lambda": 4})), 4.5),
                              (lambda: post(pmt.to_pmt({"gain": 2, "lambda": 1, "on": True})), 3),
                              (lambda: post(pmt.to_pmt({"ratio": np.array([6, 2], np.float32)})), 7)]:
            change()
            deadline = time.monotonic() + 60
            while probe.level() != level and time.monotonic() < deadline:
                time.sleep(0.001)
            self.assertEqual(probe.level(), level)

    def test_grcc_makes_a_flowgraph_with_callbacks(self):
        def block(name, kind, **parameters):
            return {"name": name, "id": kind, "parameters": parameters, "states": {"state": "enabled"}}

        options = {"id": "top", "generate_options": "no_gui", "run_options": "run", "output_language": "python"}
        self.write("top.grc", json.dumps({
            "options": {"parameters": options, "states": {"state": "enabled"}},
            "blocks": [block("volume", "variable", value="2"),
                       block("source", "blocks_vector_source_x", type="float", vector="[1, 2]", repeat="False"),
                       block("mixer", "weir_mixer", id_="100", gain="volume"),
                       block("sink", "blocks_vector_sink_x", type="float")],
            "connections": [["source", "0", "mixer", "0"], ["mixer", "0", "sink", "0"]],
            "metadata": {"file_format": 1}}, indent=1))
        env = {"GRC_BLOCKS_PATH": str(PREFIX / "share/gnuradio/grc/blocks"), "PYTHONPATH": str(PACKAGES),
               "HOME": str(self.folder)}
        self.execute("grcc", "-o", ".", "top.grc", env=env)
        result = self.execute(sys.executable, "-c", "import top; graph = top.top(); graph.set_volume(5); graph.run();"
                              "print(graph.sink.data())", env=env)
        self.assertEqual(result.stdout, b"[103.0, 108.0]\n")
