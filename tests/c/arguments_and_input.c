/* The arguments, the input and the exit status pass through. */
// args: -DGREETING='"hello"' -- one "two words" --three
// input: 20
// input: 22
// expect: hello 4
// expect: one|two words|--three|
// expect: 42
// expect status: 7
#include <stdio.h>
#include <stdlib.h>

#ifndef GREETING
#define GREETING "none"
#endif

int main(int count, char **words) {
    printf("%s %d\n", GREETING, count);
    for (int i = 1; i < count; i++)
        printf("%s|", words[i]);
    int sum = 0;
    for (char line[16]; fgets(line, sizeof line, stdin);)
        sum += atoi(line);
    printf("\n%d\n", sum);
    return 7;
}
