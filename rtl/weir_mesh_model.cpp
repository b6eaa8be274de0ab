// A Verilated mesh behind the functions of rtl_mesh_model.h.
#include "Vmodel.h"
#include "rtl_mesh_model.h"

#include <cstring>

namespace {

struct Instance {
    VerilatedContext context;
    Vmodel top{&context};
};

// The type of a port follows from its width, and each is whole words, lowest first.
template <typename Port> void drive(Port &port, const uint32_t *words) {
    std::memcpy(&port, words, sizeof port);
}

template <typename Port> void sample(uint32_t *words, const Port &port) {
    std::memcpy(words, &port, sizeof port);
}

void *create() {
    return new Instance;
}

void destroy(void *instance) {
    delete static_cast<Instance *>(instance);
}

void give_clock(void *instance, weir_mesh_pins *pins) {
    Vmodel &top = static_cast<Instance *>(instance)->top;
    top.reset = pins->reset;
    top.runs = pins->runs;
    top.load_write = pins->load_write;
    top.load_tile = pins->load_tile;
    top.load_target = pins->load_target;
    top.load_address = pins->load_address;
    top.load_data = pins->load_data;
    top.in_valid = pins->in.valid;
    top.out_ready = pins->out.ready;
    top.receive_valid = pins->receive.valid;
    top.send_ready = pins->send.ready;
    drive(top.in_data, pins->in.data);
    drive(top.receive_data, pins->receive.data);

    top.clk = 0;
    top.eval();
    top.clk = 1;
    top.eval();

    pins->ticking = top.ticking;
    pins->in.ready = top.in_ready;
    pins->out.valid = top.out_valid;
    pins->receive.ready = top.receive_ready;
    pins->send.valid = top.send_valid;
    sample(pins->out.data, top.out_data);
    sample(pins->send.data, top.send_data);
}

} // namespace

extern "C" __attribute__((visibility("default"))) const weir_mesh_model weir_main_model = {create, destroy, give_clock};
