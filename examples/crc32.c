/* Prints the CRC-32 of each file that is named, or of the standard input, as zlib and Ethernet compute it. */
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

static void print_crc(FILE *file, const char *name) {
    static unsigned char block[4096];
    uint32_t crc = UINT32_MAX;
    for (size_t count; (count = fread(block, 1, sizeof block, file)) > 0;) {
        for (size_t i = 0; i < count; i++)
            crc = crc >> 8 ^ table[(crc ^ block[i]) & 0xff];
    }
    printf("%08x  %s\n", (unsigned)~crc, name);
}

int main(int count, char **names) {
    fill_table();
    if (count == 1)
        print_crc(stdin, "-");
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(names[i], "rb");
        if (!file) {
            perror(names[i]);
            return 1;
        }
        print_crc(file, names[i]);
        fclose(file);
    }
    return 0;
}
