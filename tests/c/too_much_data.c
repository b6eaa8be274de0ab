static volatile char small[100], large[1 << 30];

int main(int count, char **arguments) {
    return small[count] + large[count];
}
// expect error: the program's data takes
// expect error: 1073741824 bytes: large
// targets: tta
