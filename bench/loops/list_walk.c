/* list_walk.c: a list walk with an ordered sum. It adds up the energy left in each of a list of pendulums. */
#include <stdio.h>
#include <stdlib.h>

enum { PENDULUMS = 70000, STEPS = 400 };

struct pendulum {
    struct pendulum *next;
    double angle, damping;
};

static double energy_left(const struct pendulum *p) {
    double angle = p->angle, speed = 0;
    for (int step = 0; step < STEPS; step++) {
        speed -= 0.01 * (angle - angle * angle * angle / 6 + p->damping * speed);
        angle += 0.01 * speed;
    }
    return (speed * speed + angle * angle) / 2;
}

int main(void) {
    struct pendulum *list = NULL;
    for (int i = 0; i < PENDULUMS; i++) {
        struct pendulum *p = malloc(sizeof *p);
        if (!p)
            return 1;
        p->angle = (i % 1000) / 1000.0;
        p->damping = (i % 37) / 100.0;
        p->next = list;
        list = p;
    }
    double total = 0;
    for (const struct pendulum *p = list; p; p = p->next)
        total += energy_left(p);
    printf("%.17g\n", total);
    return 0;
}
