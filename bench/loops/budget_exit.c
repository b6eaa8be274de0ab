/* budget_exit.c: an exit that depends on an accumulated cost. It follows Collatz sequences until a budget is spent. */
#include <stdio.h>

enum { STARTS = 10000000 };

static const long budget = 300000000;
static unsigned short lengths[STARTS];

static int collatz_length(unsigned long n) {
    int length = 0;
    for (; n != 1; length++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return length;
}

int main(void) {
    long spent = 0;
    int start;
    for (start = 1; start < STARTS; start++) {
        const int length = collatz_length((unsigned long)start);
        lengths[start] = (unsigned short)length;
        spent += length;
        if (spent > budget)
            break;
    }
    int longest = 1;
    for (int i = 1; i < STARTS && i <= start + 100; i++)
        if (lengths[i] > lengths[longest])
            longest = i;
    printf("stopped at %d after %ld steps; %d takes %d\n", start, spent, longest, lengths[longest]);
    return 0;
}
