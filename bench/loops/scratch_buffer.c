/* scratch_buffer.c: a reused scratch buffer. One row of a table serves for the edit distance of every word. */
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 70000, LETTERS = 64 };

static char words[WORDS][LETTERS];
static int distances[WORDS];

static int edit_distance(const char *a, const char *b, int length, int *row) {
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 1; i <= length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= length; j++) {
            int best = diagonal + (a[i - 1] != b[j - 1]);
            diagonal = row[j];
            if (row[j] + 1 < best)
                best = row[j] + 1;
            if (row[j - 1] + 1 < best)
                best = row[j - 1] + 1;
            row[j] = best;
        }
    }
    return row[length];
}

int main(void) {
    unsigned seed = 1;
    for (int i = 0; i < WORDS; i++)
        for (int j = 0; j < LETTERS; j++) {
            seed = seed * 1664525 + 1013904223;
            words[i][j] = "ACGT"[seed >> 30];
        }
    int *row = malloc((LETTERS + 1) * sizeof *row);
    if (!row)
        return 1;
    for (int i = 1; i < WORDS; i++)
        distances[i] = edit_distance(words[0], words[i], LETTERS, row);
    free(row);
    int counts[LETTERS + 1] = {0};
    for (int i = 1; i < WORDS; i++)
        counts[distances[i]]++;
    for (int distance = 0; distance <= LETTERS; distance++)
        if (counts[distance])
            printf("%d words at distance %d\n", counts[distance], distance);
    return 0;
}
