/* A malloc that fails says why, and leaves the heap usable. */
#include "checks.h"

#include <errno.h>
#include <stdlib.h>

int main(void) {
    void *volatile block = malloc(HIDDEN(1 << 30));
    CHECK(!block && errno == ENOMEM);
    free(block);
    block = malloc(HIDDEN(100));
    CHECK(block != NULL);
    free(block);
    return done();
}
// expect: 2 checks
