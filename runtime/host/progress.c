/* progress.c: redraw one line of progress on stderr, once a run has lasted long enough to need it. */
#include "host/progress.h"

#include "host/signals.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { FIGURE_BYTES = 32 };
static const double first_delay = 1, redraw_seconds = 0.25;

Progress host_progress_start(bool wanted) {
    double now = host_seconds();
    return (Progress){.enabled = wanted && isatty(STDERR_FILENO), .start = now, .due = now + first_delay};
}

static const char *abbreviate(double number, char *text) {
    static const char *const prefixes[] = {"", " k", " M", " G", " T"};
    size_t prefix = 0;
    for (; number >= 999.5 && prefix + 1 < sizeof prefixes / sizeof *prefixes; prefix++)
        number /= 1000;
    snprintf(text, FIGURE_BYTES, "%.3g%s", number, prefixes[prefix]);
    return text;
}

void host_progress_show(Progress *progress, uint64_t outputs, double fraction) {
    double now = host_seconds(), elapsed = now - progress->start;
    if (!progress->enabled || now < progress->due)
        return;
    progress->due = now + redraw_seconds;
    progress->shown = true;
    char count[FIGURE_BYTES], speed[FIGURE_BYTES], outlook[2 * FIGURE_BYTES] = "";
    if (fraction > 0 && fraction <= 1)
        snprintf(outlook, sizeof outlook, "; %.0f%% done, %.0f s to go", 100 * fraction, elapsed / fraction - elapsed);
    fprintf(stderr, ERASE_LINE "%s outputs in %.0f s, %s a second%s", abbreviate((double)outputs, count), elapsed,
            abbreviate((double)outputs / elapsed, speed), outlook);
}

void host_progress_clear(Progress *progress) {
    if (progress->shown)
        fputs(ERASE_LINE, stderr);
    progress->shown = false;
}
