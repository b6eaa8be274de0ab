/* assert.c: the message of a failed assertion, without stdio. */
#include "system.h"

#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static void say(const char *text) {
    host_write(2, text, strlen(text));
}

/* The simulator adds the file and the line. */
__attribute__((cold)) void __assert_func(const char *file, int line, const char *function, const char *condition) {
    (void)file, (void)line, (void)function;
    say("assertion failed: ");
    say(condition);
    say("\n");
    abort();
}
