/* Guesses that fail, and that would fault or spin past the loop's end. */
#include "work.h"

typedef struct Node {
    struct Node *next;
    uint32_t value;
} Node;

static uint32_t cells[COUNT], *places[COUNT];
static Node nodes[COUNT];

APART void update(const uint32_t *where, int count, uint32_t mask) {
    for (int i = 0; i < count; i++) /* DOACROSS: logged */
        cells[where[i] & mask] = churn(cells[where[i] & mask] + (uint32_t)i);
}

APART void walk(Node *node) {
    for (; node; node = node->next) /* PS-DSWP: logged */
        node->value = churn(node->value);
}

APART void spend(uint64_t budget) {
    int i = 0;
    for (uint64_t spent = 0; spent < budget; i++) { /* DOACROSS: goes on */
        uint32_t value = *places[i], steps = 1000 / value;
        while (value != 1) {
            value = value % 2 ? 3 * value + 1 : value / 2;
            steps += churn(value) & 1;
        }
        spent += steps;
    }
    printf("%d\n", i);
}

APART void count_at_random(int count, uint32_t mask) {
    for (int i = 0; i < count; i++) { /* PS-DSWP: logged */
        const uint32_t at = (uint32_t)rand() & mask;
        cells[at] = churn(cells[at] + 1);
    }
}

APART void search(int count) {
    uint32_t best = 0;
    for (int i = 0; i < count; i++) { /* DOACROSS: rare branches */
        const uint32_t score = churn(churn((uint32_t)i) ^ best >> 30);
        if (score > best)
            best = score;
    }
    printf("%u\n", best);
}

APART void report_finds(int count) {
    for (int i = 0; i < count; i++) { /* DOACROSS: rare branches */
        uint32_t value = (uint32_t)i;
        for (int step = 0; step < WIDTH; step++) {
            value = churn(value);
            if (value % 997 == 0)
                value += (uint32_t)printf("%d\n", step);
        }
        cells[i] += value;
    }
}

int main(int count, char **words) {
    const int size = COUNT + 1 - count;
    static uint32_t where[COUNT], one = 1, zero, odd = 27;
    for (int i = 0; i < COUNT; i++) {
        where[i] = churn((uint32_t)i);
        nodes[i] = (Node){i + 1 < COUNT ? &nodes[i + 1] : NULL, where[i]};
    }
    for (uint32_t mask = 1; mask < COUNT; mask = mask * 16 + 15) {
        update(where, size, mask);
        count_at_random(size, mask);
        walk(&nodes[mask]);
        for (int i = 0; i < COUNT; i++)
            places[i] = i < 40 + count ? &one : i % 3 ? &odd : mask == 1 ? NULL : &zero;
        spend(1000 * (40 + (uint64_t)(words[1] == NULL)));
    }
    search(size * 10);
    report_finds(size);
    show(cells, sizeof cells);
    printf("%u\n", nodes[COUNT - 1].value);
}
