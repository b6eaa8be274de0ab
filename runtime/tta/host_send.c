/* host_send.c: the output stream of a machine that has no port for it. */
#include "system.h"

__attribute__((always_inline)) void weir_op_send(unsigned word) {
    host_call(HOST_SEND, 0, word, 0);
}
