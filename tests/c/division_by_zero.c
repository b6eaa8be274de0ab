int main(int count, char **arguments) {
    return 100 / (count - 1);
}
// expect error: division_by_zero.c:2
// expect error: division by zero
// targets: tta
