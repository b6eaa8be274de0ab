// Clocks the bench of function units under Verilator.
#include "Vbench.h"

int main() {
    Vbench bench;
    while (!Verilated::gotFinish()) {
        bench.clk = !bench.clk;
        bench.eval();
    }
}
