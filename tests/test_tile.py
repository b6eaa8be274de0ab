"""The core of a mesh's tile, by itself: its network operations in C, in schedules and in Verilog."""

import re

from tta_support import MachineTest

RELAY = """\
unsigned weir_op_get0(void), weir_op_get1(void), weir_op_receive(void);
void weir_op_put0(unsigned), weir_op_put1(unsigned), weir_op_send(unsigned);
int main(void) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
        unsigned first = weir_op_get1(), second = weir_op_get0();
        weir_op_put1(second);
        weir_op_send(first);
        weir_op_put0(first);
    }
    return 0;
}
"""


class TileTest(MachineTest):
    def setUp(self):
        super().setUp()
        self.write("relay.c", RELAY)

    def test_operations_keep_their_order_and_start_one_a_cycle(self):
        self.weir("build", "relay.c", "--target", "tile", "--emit", "asm", "-o", "relay.asm")
        main = (self.folder / "relay.asm").read_text().partition("\nmain:")[2]
        found = re.findall(r"^ +(\d+) .*\.in1\.(get\d|put\d|send)", main, re.M)
        wanted = enumerate(4 * ["get1", "get0", "put1", "send", "put0"], int(found[0][0]))
        self.assertEqual([(int(address), name) for address, name in found], list(wanted))

    def test_a_lone_core_has_no_network(self):
        for simulator in ("", " --sequential"):
            self.assert_fails("run relay.c --target tile" + simulator, "relay.c:6:", "is not a tile of a mesh")
        self.assert_fails("run relay.c --target tta", "has no operation 'get1', which only the tiles of a mesh have")

    def test_the_processor_has_a_stream_for_each_operation(self):
        self.weir("build", "relay.c", "--target", "tile", "--emit", "verilog", "-o", "core")
        text = (self.folder / "core" / "tile_processor.v").read_text()
        ports = re.findall(r"(input|output) +wire +\[31:0\] +((?:get|put)\d)_data", text)
        self.assertEqual(ports, [("input", "get0"), ("output", "put0"), ("input", "get1"), ("output", "put1")])
