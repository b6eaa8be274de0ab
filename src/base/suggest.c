/* suggest.c: near names, by edit distance. Case is ignored, and swapping two neighbours is one edit. */
#include "base/suggest.h"

#include <string.h>

enum { LONGEST_NAME = 63 };

static bool same_letter(char a, char b) {
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
    int wanted_length = (int)strlen(suggestion->wanted), length = (int)strlen(name);
    int allowed = MAX(wanted_length, length) / 3;
    if (MAX(wanted_length, length) > LONGEST_NAME || ABS(wanted_length - length) > allowed)
        return;
    int distance = edit_distance(suggestion->wanted, wanted_length, name, length);
    if (distance > allowed)
        return;
    if (!suggestion->best || distance < suggestion->distance ||
        (distance == suggestion->distance && strcmp(name, suggestion->best) < 0)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

void suggestion_offer_keys(Suggestion *suggestion, GHashTable *table) {
    GHashTableIter entries;
    void *name;
    g_hash_table_iter_init(&entries, table);
    while (g_hash_table_iter_next(&entries, &name, NULL))
        suggestion_offer(suggestion, name);
}

const char *suggestion_text(Arena *arena, const Suggestion *suggestion) {
    return suggestion->best ? arena_printf(arena, "; did you mean '%s'?", suggestion->best) : "";
}
