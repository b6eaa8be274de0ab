/* indirect_update.c: indirect updates with rare conflicts. Each event heats one cell, which then cools for a while. */
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 500000, EVENTS = 180000, STEPS = 300 };

static double cool(double temperature) {
    for (int step = 0; step < STEPS; step++)
        temperature -= 1e-4 * (temperature + 1e-3 * temperature * temperature * temperature);
    return temperature;
}

static void apply(double *cells, const int *where, const double *heat, int events) {
    for (int i = 0; i < events; i++)
        cells[where[i]] = cool(cells[where[i]] + heat[i]);
}

int main(void) {
    double *cells = calloc(CELLS, sizeof *cells), *heat = malloc(EVENTS * sizeof *heat);
    int *where = malloc(EVENTS * sizeof *where);
    if (!cells || !heat || !where)
        return 1;
    for (int i = 0; i < EVENTS; i++) {
        where[i] = rand() % CELLS;
        heat[i] = rand() % 1000 / 50.0;
    }
    apply(cells, where, heat, EVENTS);
    double moment = 0;
    for (int i = 0; i < CELLS; i++)
        moment += cells[i] * i;
    printf("%.17g\n", moment);
    return 0;
}
