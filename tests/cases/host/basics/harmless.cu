// Host code that wraps on purpose, or only at sizes that nobody has.
#include <cstdint>
#include <cstdlib>

__global__ void take(uint32_t *out, uint32_t a, uint32_t b) { *out = a ^ b; }

// host: halves expect: clean
void halves(uint32_t *out, uint64_t count) { take<<<1, 1>>>(out, (uint32_t)count, (uint32_t)(count >> 32)); }

// host: masked expect: clean
void masked(uint32_t *out, int64_t count) { take<<<1, 1>>>(out, (uint32_t)count & 255, count % 1000); }

// host: hashed expect: clean
void hashed(uint32_t *out, uint32_t count, uint64_t seed) { take<<<1, 1>>>(out, count * 2654435761u + 1, seed); }

// host: sentinel expect: clean
void sentinel(uint32_t *out, uint32_t count)
{
    size_t none = -1;
    take<<<1, 1>>>(out, none, count - 1);
}

// host: divider expect: clean
void divider(uint32_t *out, uint32_t divisor)
{
    uint32_t shift = 0;
    while (shift < 32 && (1u << shift) < divisor) shift++;
    take<<<1, 1>>>(out, (uint32_t)((1ull << 32) * ((1ull << shift) - divisor) / divisor + 1), shift);
}

// host: rounds_up expect: clean
void rounds_up(uint32_t *out, int n) { take<<<(n + 255) / 256, 256>>>(out, n, 0); }

// host: narrows_widths expect: clean
void narrows_widths(uint32_t *out, int rows, int64_t hidden_size, int heads, int head_dim)
{
    take<<<rows, 256>>>(out, hidden_size, heads * head_dim);
}

// host: chosen_block expect: clean
void chosen_block(uint32_t *out, int block_size) { take<<<1, block_size>>>(out, 0, 0); }
