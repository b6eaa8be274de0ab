/* hosted.h: what a program needs only when it runs under a host. */
#ifndef WEIR_HOSTED_H
#define WEIR_HOSTED_H

#include "scheduler.h"

/* Something that was printed while the graph was built. */
typedef struct {
    const weir_part *parts;
    int count;
    bool newline;
} weir_remark;

WEIR_HELPER void weir_print_remarks(weir_instance *self, const weir_io *io, const weir_remark *remarks, int count) {
    self->io = io;
    for (int i = 0; i < count && !self->halted; i++)
        self->halted = !io->print(io->context, remarks[i].parts, remarks[i].count, remarks[i].newline);
}

WEIR_HELPER bool weir_play(void *instance, int first, int last) {
    return weir_play_nodes(instance, first, last).anywhere;
}

/* The instruction sets that this file is being compiled for. */
static const char weir_cpu_features[] = ""
#ifdef __SSE3__
                                        "pni "
#endif
#ifdef __SSSE3__
                                        "ssse3 "
#endif
#ifdef __SSE4_1__
                                        "sse4_1 "
#endif
#ifdef __SSE4_2__
                                        "sse4_2 "
#endif
#ifdef __SSE4A__
                                        "sse4a "
#endif
#ifdef __POPCNT__
                                        "popcnt "
#endif
#ifdef __LZCNT__
                                        "abm "
#endif
#ifdef __MOVBE__
                                        "movbe "
#endif
#ifdef __BMI__
                                        "bmi1 "
#endif
#ifdef __BMI2__
                                        "bmi2 "
#endif
#ifdef __FMA__
                                        "fma "
#endif
#ifdef __FMA4__
                                        "fma4 "
#endif
#ifdef __XOP__
                                        "xop "
#endif
#ifdef __GFNI__
                                        "gfni "
#endif
#ifdef __AVX__
                                        "avx "
#endif
#ifdef __AVX2__
                                        "avx2 "
#endif
#ifdef __AVXVNNI__
                                        "avx_vnni "
#endif
#ifdef __AVX512F__
                                        "avx512f "
#endif
#ifdef __AVX512BW__
                                        "avx512bw "
#endif
#ifdef __AVX512CD__
                                        "avx512cd "
#endif
#ifdef __AVX512DQ__
                                        "avx512dq "
#endif
#ifdef __AVX512VL__
                                        "avx512vl "
#endif
#ifdef __AVX512IFMA__
                                        "avx512ifma "
#endif
#ifdef __AVX512VBMI__
                                        "avx512vbmi "
#endif
#ifdef __AVX512VBMI2__
                                        "avx512_vbmi2 "
#endif
#ifdef __AVX512VNNI__
                                        "avx512_vnni "
#endif
#ifdef __AVX512BITALG__
                                        "avx512_bitalg "
#endif
#ifdef __AVX512VPOPCNTDQ__
                                        "avx512_vpopcntdq "
#endif
    ;

#endif
