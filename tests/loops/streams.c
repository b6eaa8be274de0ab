/* Input and output. It reads lines of numbers. */
#include "work.h"

APART void echo_numbers(void) {
    unsigned value = 0;
    while (scanf("%u", &value) == 1 && value % 1000 != 300) /* PS-DSWP */
        printf("%u\n", churn(value));
}

APART void hash_lines(void) {
    char line[64];
    while (fgets(line, sizeof line, stdin)) { /* PS-DSWP: copied for a later stage */
        uint32_t hash = 0;
        for (int i = 0; line[i]; i++)
            hash = churn(hash + (uint32_t)line[i]);
        printf("%u\n", hash);
    }
}

APART void print_table(int count, int width) {
    for (int i = 0; i < count; i++) { /* DOALL: buffered */
        for (int j = 0; j < width; j++)
            printf("%.3f ", churn((uint32_t)(i * j)) / 7.0);
        putchar('\n');
    }
}

APART void two_states(int count) {
    uint32_t first = 1, second = 2;
    for (int i = 0; i < count; i++) { /* DSWP */
        first = churn(first + (uint32_t)i);
        second = churn(second ^ first);
    }
    printf("%u %u\n", first, second);
}

int main(int count, char **words) {
    echo_numbers();
    hash_lines();
    print_table(COUNT / 10 + count, words[1] ? WIDTH : 5);
    two_states(COUNT * 30 + count);
}
