// Control flow that the passes reshape: an interpreter whose dispatch is copied into its cases, a switch into a loop,
// a search with a count too large to reach, and a loop with its test in the middle.
// expect: 5050 20100
// expect: 0 1 3 6 10 15 21 28 36 45 55
// expect: 7 -1
// expect: one,two,,three
#include <stdio.h>

#define APART __attribute__((noinline))

enum { PUSH, ADD, SWAP, OVER, DECREMENT, LOOP, DROP, END };

APART static int interpret(const int *code) {
    int stack[8] = {0}, *top = stack;
    for (const int *at = code;;) {
        int held = *top;
        switch (*at++) {
        case PUSH:
            *++top = *at++;
            break;
        case ADD:
            *--top += held;
            break;
        case SWAP:
            *top = top[-1];
            top[-1] = held;
            break;
        case OVER:
            top[1] = top[-1];
            top++;
            break;
        case DECREMENT:
            --*top;
            break;
        case LOOP:
            at = held ? code + *at : at + 1;
            break;
        case DROP:
            top--;
            break;
        default:
            return held;
        }
    }
}

APART static int sum_in_threes(const int *items, int count) {
    int sum = 0, rounds = count / 3;
    switch (count % 3) {
        do {
            sum += *items++;
        case 2:
            sum += *items++;
        case 1:
            sum += *items++;
        default:;
        } while (rounds-- > 0);
    }
    return sum;
}

APART static int find(const int *items, unsigned count, int wanted) {
    for (unsigned i = 0; i != count; i++)
        if (items[i] == wanted)
            return (int)i;
    return -1;
}

APART static void spaces_to_commas(char *to, const char *from) {
    for (;; to++, from++) {
        *to = *from;
        if (!*from)
            return;
        if (*from == ' ')
            *to = ',';
    }
}

int items[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
int program[] = {PUSH, 0, PUSH, 100, SWAP, OVER, ADD, SWAP, DECREMENT, LOOP, 4, DROP, END};
volatile unsigned huge = 0x40000002;

int main(void) {
    printf("%d", interpret(program));
    program[3] = 200;
    printf(" %d\n", interpret(program));
    for (int count = 0; count <= 10; count++)
        printf("%d%c", sum_in_threes(items, count), count < 10 ? ' ' : '\n');
    printf("%d %d\n", find(items, huge, 8), find(items, huge & 3, 8));
    char text[16], words[] = "one two  three";
    spaces_to_commas(text, words);
    puts(text);
}
