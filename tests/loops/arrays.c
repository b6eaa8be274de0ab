/* Subscripts, and checks at entry that pass and that fail. */
#include "work.h"

static uint32_t cells[COUNT * WIDTH + COUNT];

APART void map(uint32_t *out, const uint32_t *in, int count) {
    for (int i = 0; i < count; i++) /* DOALL: checked */
        out[i] = churn(in[i]);
}

APART void columns(uint32_t *matrix, int rows, int width, int stride) {
    for (int j = 0; j < width; j++) /* DOALL: checked */
        for (int i = 1; i < rows; i++)
            matrix[i * stride + j] += matrix[(i - 1) * stride + j] * 3 + (uint32_t)j;
}

APART void by_rows(uint32_t **rows, int count, int width) {
    for (int i = 0; i < count; i++) /* DOALL: checked */
        for (int j = 0; j < width; j++)
            rows[i][j] = rows[i][j] * 7 + (uint32_t)i;
}

typedef struct {
    int width, height;
    uint32_t *pixels;
} Image;

APART void blur(const Image *out, const Image *in) {
    for (int y = 1; y < in->height - 1; y++) /* DOALL: checked */
        for (int x = 0; x < in->width; x++)
            out->pixels[y * out->width + x] = in->pixels[(y - 1) * in->width + x] + in->pixels[(y + 1) * in->width + x];
}

APART void recur(uint32_t *values, int count) {
    for (int i = 2; i < count; i++) /* serial: may read memory that another writes */
        values[i] = churn(values[i - 2]);
}

APART void reduce(const uint32_t *values, int count) {
    uint32_t sum = 5, most = 0, last = 0;
    for (int i = 0; i < count; i++) { /* DOALL: 2 reductions */
        last = churn(values[i]);
        sum -= last & 1 ? last : 3;
        most = last > most ? last : most;
    }
    printf("%u %u %u\n", sum, most, last);
}

APART void add_floats(const uint32_t *values, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) /* DOACROSS */
        sum += (float)churn(values[i]) * (i % 2 ? 1 : -0.001F);
    printf("%a\n", sum);
}

APART void try_all(int size, int width, int shift) {
    uint32_t *rows[COUNT];
    map(cells + 1 + shift, cells + 1, size);
    map(cells + COUNT + 2, cells + shift + 1, size);
    columns(cells, size, width, width + shift);
    for (int i = 0; i < COUNT; i++)
        rows[i] = cells + (size_t)(i * 7 % COUNT * (WIDTH + shift));
    by_rows(rows, size, width);
    static uint32_t others[COUNT * WIDTH];
    const Image images[] = {{width, size - WIDTH, cells}, {width + shift, size - WIDTH, others}};
    blur(&images[1], &images[0]);
    blur(&images[0], &images[shift > 0]);
    recur(cells, size + shift);
    reduce(cells, size + shift);
    add_floats(cells, size + shift);
    show(cells, sizeof cells);
}

int main(int count, char **words) {
    const int size = COUNT + count - 1, width = WIDTH + (words[1] != NULL);
    try_all(size, width, -1);
    try_all(size, width, 0);
    try_all(size, width, 1);
}
