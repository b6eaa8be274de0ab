/* host_receive.c: the input stream of a machine that has no port for it. */
#include "system.h"

__attribute__((always_inline)) unsigned weir_op_receive(void) {
    return host_call(HOST_RECEIVE, 0, 0, 0);
}
