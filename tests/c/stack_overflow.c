static int deeper(int depth) {
    volatile char room[4000];
    room[0] = 1;
    return depth < 0 ? 0 : deeper(depth + 1) + room[0];
}

int main(int count, char **arguments) {
    return deeper(count);
}
// expect error: stack_overflow.c:
// expect error: stack overflow
// targets: tta
