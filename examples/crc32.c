/* Prints the CRC-32 of each file that is named, or of the standard input, as zlib and Ethernet compute it. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

static uint32_t table[256];

static void fill_table(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
        table[byte] = crc;
    }
}

/* Returns whether the file could be read. */
static bool print_crc(FILE *file, const char *name) {
    static unsigned char block[4096];
    uint32_t crc = UINT32_MAX;
    while (!feof(file) && !ferror(file)) {
        const size_t count = fread(block, 1, sizeof block, file);
        for (size_t i = 0; i < count; i++)
            crc = crc >> 8 ^ table[(crc ^ block[i]) & 0xff];
    }
    return !ferror(file) && printf("%08x  %s\n", (unsigned)~crc, name) > 0;
}

int main(int count, char **names) {
    fill_table();
    if (count == 1)
        return !print_crc(stdin, "-");
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(names[i], "rb");
        const bool printed = file && print_crc(file, names[i]);
        if (!printed)
            perror(names[i]);
        if (file)
            fclose(file);
        if (!printed)
            return 1;
    }
    return 0;
}
