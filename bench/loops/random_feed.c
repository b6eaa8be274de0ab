/* random_feed.c: a random generator feeding heavy work. It estimates the area of the Mandelbrot set. */
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 360000, DEPTH = 1000 };

static int escape_time(double cx, double cy) {
    double x = 0, y = 0;
    int time = 0;
    for (; time < DEPTH && x * x + y * y <= 4; time++) {
        const double next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return time;
}

int main(void) {
    srand(7);
    long inside = 0, steps = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const double x = 2.5 * rand() / RAND_MAX - 2;
        const double y = 1.25 * rand() / RAND_MAX;
        const int time = escape_time(x, y);
        inside += time == DEPTH;
        steps += time;
    }
    printf("area %.6f, in %ld steps\n", 6.25 * (double)inside / SAMPLES, steps);
    return 0;
}
