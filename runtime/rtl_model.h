/* rtl_model.h: how weir drives a processor that Verilator has compiled. rtl/weir_model.cpp is the other side. */
#ifndef WEIR_RTL_MODEL_H
#define WEIR_RTL_MODEL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool reset, console_ready, in_valid, out_ready, host_ready, load_read;
    uint8_t load_write, load_target;
    uint32_t in_data, load_address, load_data;
} weir_model_inputs;

typedef struct {
    bool console_valid, in_ready, out_valid, host_valid, wild_store;
    uint32_t console_data, out_data, host_word, load_result;
} weir_model_outputs;

static inline bool weir_model_asks(const weir_model_outputs *pins) {
    return pins->console_valid || pins->in_ready || pins->out_valid || pins->host_valid || pins->wild_store;
}

typedef struct {
    void *(*create)(void);
    void (*destroy)(void *instance);
    /* Gives one clock with `inputs`, and then more with zeros, up to `clocks` in all or until the processor asks for
     * something. Returns how many of them were cycles of the program. */
    uint64_t (*step)(void *instance, const weir_model_inputs *inputs, uint64_t clocks, weir_model_outputs *outputs);
} weir_model;

#endif
