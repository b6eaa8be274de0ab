/* output.c: each is a stream of glibc's whose buffer drains into a larger one of ours. */
#include "loops/output.h"

#include "loops/ambient.h"
#include "loops/system.h"

#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>

enum { BUFFER_BYTES = 16 << 10, TEXT_BYTES = 2 << 20, EAGER_TEXT_BYTES = 200 };

/* It takes a stream off the list that `exit` and `fflush(NULL)` go through, from whatever thread. */
void _IO_un_link(FILE *stream);

struct Output {
    FILE *stream;
    void (*overflow)(void *context);
    void *context;
    size_t used, room;
    size_t flushed;   /* the bytes up to the stage's last fflush */
    bool just_filled; /* the last write was of a whole buffer */
    bool settling;
    char buffer[BUFFER_BYTES];
    char text[TEXT_BYTES];
};

static Output *outputs[MOST_OUTPUTS];
static FILE *volatile streams[MOST_OUTPUTS]; /* for leak checkers, which do not look into mapped pages */

/* Unless it is told to flush, glibc writes its buffer only when that is full and there is more to put in it. */
static ssize_t keep(void *cookie, const char *data, size_t size) {
    Output *output = cookie;
    for (size_t kept = 0; kept < size;) {
        if (output->used == output->room) {
            const Residue residue = residue_take();
            output->overflow(output->context);
            residue_give(residue);
        }
        const size_t vacant = output->room - output->used, bytes = size - kept < vacant ? size - kept : vacant;
        memcpy(output->text + output->used, data + kept, bytes);
        output->used += bytes;
        kept += bytes;
    }
    const bool by_stage = data == output->buffer && !output->settling;
    output->just_filled = by_stage && size == BUFFER_BYTES;
    if (by_stage && size < BUFFER_BYTES)
        output->flushed = output->used;
    return (ssize_t)size;
}

static Output *output_new(void) {
    Output *output = system_map(sizeof *output);
    if (!output)
        return NULL;
    output->stream = fopencookie(output, "w", (cookie_io_functions_t){.write = keep});
    if (!output->stream) {
        munmap(output, sizeof *output);
        return NULL;
    }
    _IO_un_link(output->stream);
    setvbuf(output->stream, output->buffer, _IOFBF, BUFFER_BYTES);
    __fsetlocking(output->stream, FSETLOCKING_BYCALLER);
    output->room = system_is_eager() ? EAGER_TEXT_BYTES : TEXT_BYTES;
    return output;
}

Output *output_open(int index, void (*overflow)(void *context), void *context) {
    Output *output = outputs[index] = outputs[index] ? outputs[index] : output_new();
    if (output) {
        streams[index] = output->stream;
        output->overflow = overflow;
        output->context = context;
    }
    return output;
}

FILE *output_stream(Output *output) {
    return output->stream;
}

void output_settle(Output *output) {
    output->settling = true;
    fflush_unlocked(output->stream);
    if (output->just_filled)
        output->flushed = output->used;
    output->settling = output->just_filled = false;
}

void output_deliver(Output *output, FILE *real) {
    if (real && output->flushed > 0) {
        fwrite(output->text, 1, output->flushed, real);
        fflush(real);
    }
    if (real && output->used > output->flushed)
        fwrite(output->text + output->flushed, 1, output->used - output->flushed, real);
    output->used = output->flushed = 0;
}

void output_free_all(void) {
    for (int i = 0; i < MOST_OUTPUTS && outputs[i]; i++) {
        fclose(streams[i]);
        munmap(outputs[i], sizeof(Output));
    }
    output_forget_all();
}

void output_forget_all(void) {
    memset(outputs, 0, sizeof outputs);
}
