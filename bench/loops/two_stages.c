/* two_stages.c: two stateful stages. Blocks are enciphered in a chain, and the ciphertext is hashed. */
#include <stdint.h>
#include <stdio.h>

enum { BLOCKS = 700000, CIPHER_ROUNDS = 64, HASH_ROUNDS = 128 };

struct cipher {
    uint32_t left, right;
};

static uint64_t encipher(struct cipher *chain, uint64_t block) {
    uint32_t left = chain->left ^ (uint32_t)block, right = chain->right ^ (uint32_t)(block >> 32), sum = 0;
    for (int round = 0; round < CIPHER_ROUNDS; round++) {
        left += ((right << 4 ^ right >> 5) + right) ^ (sum + 0x1234567);
        sum += 0x9E3779B9;
        right += ((left << 4 ^ left >> 5) + left) ^ (sum + 0x7654321);
    }
    chain->left = left;
    chain->right = right;
    return (uint64_t)right << 32 | left;
}

static void absorb(uint64_t *digest, uint64_t block) {
    uint64_t state = *digest;
    for (int round = 0; round < HASH_ROUNDS; round++)
        state = (state ^ state >> 31) * 0xD6E8FEB86659FD93 + block;
    *digest = state;
}

int main(void) {
    struct cipher chain = {1, 2};
    uint64_t digest = 0;
    for (uint64_t block = 0; block < BLOCKS; block++)
        absorb(&digest, encipher(&chain, block * block));
    printf("%08x%08x %016llx\n", chain.left, chain.right, (unsigned long long)digest);
    return 0;
}
