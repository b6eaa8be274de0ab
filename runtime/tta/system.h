/* system.h: what the runtime asks of the compiler and of the host. */
#ifndef WEIR_TTA_SYSTEM_H
#define WEIR_TTA_SYSTEM_H

#include "host_calls.h"

#include <stddef.h>

/* Whether the machine has an operation. The compiler makes each a constant. */
#ifndef WEIR_FACT
#define WEIR_FACT const int
#endif
extern WEIR_FACT __weir_has_stdout, __weir_has_mul, __weir_has_mulhiu, __weir_has_shl, __weir_has_shru;

void __weir_host_call(void *block);
void weir_op_stdout(unsigned byte);

static inline int32_t host_call(uint32_t number, uintptr_t first, uintptr_t second, uintptr_t third) {
    HostCall call;
    call.number = number;
    call.arguments[0] = first;
    call.arguments[1] = second;
    call.arguments[2] = third;
    __weir_host_call(&call);
    return call.result;
}

static inline int32_t host_write(int file, const char *bytes, size_t size) {
    if (file != 1 || !__weir_has_stdout)
        return host_call(HOST_WRITE, file, (uintptr_t)bytes, size);
    for (const char *end = bytes + size; bytes != end; bytes++)
        weir_op_stdout((unsigned char)*bytes);
    return (int32_t)size;
}

#endif
