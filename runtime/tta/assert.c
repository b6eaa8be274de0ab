/* assert.c: the message of a failed assertion, without stdio. */
#include "system.h"

#include <stdlib.h>
#include <string.h>

static void say(const char *text) {
    host_write(2, text, strlen(text));
}

__attribute__((noinline, cold)) static void report(const char *condition) {
    say("assertion failed: ");
    say(condition);
    say("\n");
}

/* Inlined, it has the line of the assertion, which the simulator shows. */
__attribute__((always_inline)) void __assert_func(const char *file, int line, const char *function,
                                                  const char *condition) {
    (void)file, (void)line, (void)function;
    report(condition);
    abort();
}
