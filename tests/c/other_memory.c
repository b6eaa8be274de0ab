/* A second memory, which here has only loads and stores of whole words. */
// targets: ../machines/assorted.json
#include "checks.h"

#define FAR __attribute__((address_space(1)))

typedef struct {
    signed char bytes[5];
    short half;
} Record;

static FAR Record records[2] = {{{1, -2, 3, -4, 5}, -600}};

int main(void) {
    FAR Record *record = HIDDEN(&records[0]);
    record->bytes[HIDDEN(2)] = -30;
    Record near = record[0];
    CHECK(near.bytes[1] == -2 && near.bytes[2] == -30 && near.bytes[3] == -4 && near.half == -600);
    near.half = 77;
    record[1] = near;
    CHECK(records[HIDDEN(1)].half == 77 && records[HIDDEN(1)].bytes[4] == 5);
    return done();
}
// expect: 2 checks
