/* atexit.c: functions to call at exit. */

enum { MAX_HANDLERS = 64 };

static void (*handlers[MAX_HANDLERS])(void);
static int handler_count;

int atexit(void (*handler)(void)) {
    if (handler_count == MAX_HANDLERS)
        return -1;
    handlers[handler_count++] = handler;
    return 0;
}

void __weir_run_atexit(void) {
    while (handler_count)
        handlers[--handler_count]();
}
