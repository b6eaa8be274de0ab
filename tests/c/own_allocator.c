// A program's own malloc and free serve the library too.
// targets: tta
// expect: copy 1 1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Alignas(16) char pool[4096];
static size_t used;

void *malloc(size_t size) {
    used += (size + 15) & ~(size_t)15;
    return pool + sizeof pool - used;
}

void free(void *block) {
    (void)block;
}

static int in_pool(const char *volatile block) {
    return block >= pool && block < pool + sizeof pool;
}

int main(void) {
    const char *volatile text = "copy";
    char *copy = strdup(text), *zeros = calloc(4, 4);
    printf("%s %d %d\n", copy, in_pool(copy), in_pool(zeros));
    free(copy);
    free(zeros);
}
