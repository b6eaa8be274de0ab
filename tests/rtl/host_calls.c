/* Makes each kind of host call, with buffers that start and end inside words. */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **arguments) {
    char line[16] = "...............";
    ssize_t size = read(0, line + 1, 6);
    printf("%d %s %d %s\n", count, arguments[count - 1], (int)size, line);
    FILE *file = fopen("notes.txt", "w+");
    if (file) {
        fputs("written and read", file);
        fseek(file, 3, SEEK_SET);
        puts(fgets(line, sizeof line, file));
        fclose(file);
        printf("%d\n", rename("notes.txt", "old.txt") + remove("old.txt"));
    }
    return clock() > CLOCKS_PER_SEC ? 1 : 300;
}
