// A Verilated processor behind the functions of rtl_model.h.
#include "Vmodel.h"
#include "rtl_model.h"

namespace {

struct Instance {
    VerilatedContext context;
    Vmodel pins{&context};
};

void drive(Vmodel &pins, const weir_model_inputs &inputs) {
    pins.clk = 0;
    pins.reset = inputs.reset;
    pins.console_ready = inputs.console_ready;
    pins.in_valid = inputs.in_valid;
    pins.in_data = inputs.in_data;
    pins.out_ready = inputs.out_ready;
    pins.host_ready = inputs.host_ready;
    pins.load_read = inputs.load_read;
    pins.load_write = inputs.load_write;
    pins.load_target = inputs.load_target;
    pins.load_address = inputs.load_address;
    pins.load_data = inputs.load_data;
    pins.eval();
}

weir_model_outputs sample(const Vmodel &pins) {
    return {pins.console_valid != 0, pins.in_ready != 0, pins.out_valid != 0, pins.host_valid != 0,
            pins.wild_store != 0,    pins.console_data,  pins.out_data,       pins.host_word,
            pins.load_result};
}

void *create() {
    return new Instance;
}

void destroy(void *instance) {
    delete static_cast<Instance *>(instance);
}

uint64_t step(void *instance, const weir_model_inputs *inputs, uint64_t clocks, weir_model_outputs *outputs) {
    Vmodel &pins = static_cast<Instance *>(instance)->pins;
    uint64_t cycles = 0;
    drive(pins, *inputs);
    do {
        cycles += pins.ticking && !pins.reset;
        pins.clk = 1;
        pins.eval();
        drive(pins, weir_model_inputs{});
        *outputs = sample(pins);
    } while (--clocks > 0 && !weir_model_asks(outputs));
    return cycles;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const weir_model weir_main_model = {create, destroy, step};
