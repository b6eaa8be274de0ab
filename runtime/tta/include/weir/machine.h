/* <weir/machine.h>: the operations of the machine that a C program is compiled for.
 *
 * A call of an undefined function weir_op_NAME is the operation NAME, be it a base one or one from the machine file.
 * Declare it with an `unsigned` for each input. It returns its output, if it has one:
 *     unsigned weir_op_crc(unsigned sum, unsigned byte);
 * One with several outputs returns a struct of `unsigned`, or takes a pointer for each after its inputs. */
#ifndef WEIR_MACHINE_H
#define WEIR_MACHINE_H

/* Their code counts for the line that calls them. */
#define WEIR_INLINE_CALL static __inline__ __attribute__((__always_inline__, __nodebug__))

unsigned weir_op_receive(void);
void weir_op_send(unsigned word);

/* The stream ports, for which the host stands in if the machine has none. The core waits for a word, or for room. */
WEIR_INLINE_CALL unsigned weir_receive(void) {
    return weir_op_receive();
}

WEIR_INLINE_CALL void weir_send(unsigned word) {
    weir_op_send(word);
}

WEIR_INLINE_CALL float weir_receive_float(void) {
    unsigned word = weir_op_receive();
    float real;
    __builtin_memcpy(&real, &word, sizeof real);
    return real;
}

WEIR_INLINE_CALL void weir_send_float(float real) {
    unsigned word;
    __builtin_memcpy(&word, &real, sizeof word);
    weir_op_send(word);
}

#endif
