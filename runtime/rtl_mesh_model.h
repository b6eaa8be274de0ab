/* rtl_mesh_model.h: how weir drives a mesh that Verilator has compiled. rtl/weir_mesh_model.cpp is the other side. */
#ifndef WEIR_RTL_MESH_MODEL_H
#define WEIR_RTL_MESH_MODEL_H

#include <stdbool.h>
#include <stdint.h>

enum { WEIR_MESH_STREAMS = 64 };

/* A bit and a word for each stream. */
typedef struct {
    uint64_t valid, ready;
    uint32_t data[WEIR_MESH_STREAMS];
} weir_mesh_streams;

/* The ports of its top module. */
typedef struct {
    bool reset, ticking, load_write;
    uint8_t load_tile, load_target;
    uint32_t load_address, load_data;
    uint64_t runs;
    weir_mesh_streams in, out, receive, send;
} weir_mesh_pins;

typedef struct {
    void *(*create)(void);
    void (*destroy)(void *instance);
    /* Gives one clock with the inputs among `pins`, and sets the outputs, which all come from registers. */
    void (*clock)(void *instance, weir_mesh_pins *pins);
} weir_mesh_model;

#endif
