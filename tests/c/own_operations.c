/* Operations of the machine file, with state and with several outputs. */
// targets: ../machines/assorted.json
#include "checks.h"

typedef struct {
    unsigned high, low;
} Halves;

Halves weir_op_split(unsigned x);
void weir_op_accumulate(unsigned x, unsigned y, unsigned *before);
unsigned weir_op_clear(void);

static unsigned before[4], last;

int main(void) {
    Halves halves = weir_op_split(HIDDEN(0x12345678));
    CHECK(halves.high == 0x1234 && halves.low == 0x5678 && weir_op_split(0xabcd0001).low == 1);
    for (int i = 0; i < HIDDEN(4); i++)
        weir_op_accumulate(i + 1, 10, &before[i]);
    CHECK(before[HIDDEN(3)] == 60);
    CHECK(weir_op_clear() == 100 && weir_op_clear() == 0);
    unsigned local = 0;
    weir_op_accumulate(HIDDEN(3), 4, &local);
    weir_op_accumulate(0, 0, &local);
    CHECK(local == 12);
    weir_op_accumulate(1, 0, &last);
    unsigned first = last;
    weir_op_accumulate(1, 1, &local);
    weir_op_accumulate(1, 0, &last);
    CHECK(first == 12 && last == 13);
    return done();
}
// expect: 5 checks
