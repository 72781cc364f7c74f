// Casts that cut an index short, beside those of the same shape that take a field or part of a hash.
#include <cstdint>

__device__ int64_t position() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }
__device__ uint32_t scatter(uint32_t key) { return key * 2654435761u; }

// kernel: bucket_in_short expect: index-truncation
extern "C" __global__ void bucket_in_short(float *out, const float *table, const uint32_t *keys, uint32_t buckets)
{
    uint16_t bucket = scatter(keys[position()]) % buckets; // here
    out[position()] = table[bucket];
}

// kernel: jittered_short expect: index-truncation
extern "C" __global__ void jittered_short(float *out, const float *x, const uint32_t *keys)
{
    short at = (scatter(keys[position()]) >> 28) + position(); // here
    out[position()] = x[at];
}

// kernel: signed_hash_remainder expect: index-overflow
extern "C" __global__ void signed_hash_remainder(float *out, const float *table, const int *keys, int size)
{
    int hash = keys[position()] * 1664525 + 1013904223; // here
    out[position()] = table[hash % size];
}

// kernel: corrected_hash_remainder expect: clean
extern "C" __global__ void corrected_hash_remainder(float *out, const float *table, const int *keys, int size)
{
    int hash = keys[position()] * 1664525u + 1013904223u, rest = hash % size;
    out[position()] = table[rest < 0 ? rest + size : rest];
}

// kernel: tags_of_hash expect: clean
extern "C" __global__ void tags_of_hash(float *out, const float *table, const uint32_t *keys)
{
    uint32_t hash = scatter(keys[position()]);
    hash ^= hash >> 13;
    out[position()] = table[(uint8_t)(hash >> 7)] + table[(uint16_t)hash];
}

// kernel: tree_level_in_short expect: index-truncation
extern "C" __global__ void tree_level_in_short(float *out, const float *tree, int levels)
{
    for (int level = 0; level < levels; level++) {
        uint16_t node = position() >> level; // here
        out[position()] += tree[node];
    }
}

// kernel: every_byte expect: clean
extern "C" __global__ void every_byte(float *out, const float *table, const uint64_t *words)
{
    uint64_t word = words[position()];
    for (int shift = 56; shift >= 0; shift -= 8) out[position()] += table[(uint8_t)(word >> shift)];
}

// kernel: shifted_key_in_short expect: index-truncation
extern "C" __global__ void shifted_key_in_short(float *out, const float *table, const uint32_t *keys)
{
    uint16_t group = keys[position()] >> 4; // here
    out[position()] = table[group];
}

// kernel: colour_in_short expect: index-truncation
extern "C" __global__ void colour_in_short(float *out, const float *table, const uint8_t *rgb)
{
    const uint8_t *pixel = rgb + 3 * position();
    uint16_t colour = pixel[0] << 10 | pixel[1] << 5 | pixel[2]; // here
    out[position()] = table[colour];
}

// kernel: digit_or_bucket expect: unproved
extern "C" __global__ void digit_or_bucket(float *out, const float *table, const uint32_t *keys, int shift)
{
    out[position()] = table[(uint8_t)(keys[position()] >> shift)];
}

// kernel: crc32_by_cast expect: clean
extern "C" __global__ void crc32_by_cast(uint32_t *out, const uint8_t *text, const uint32_t *table, int length)
{
    uint32_t crc = ~0u;
    for (int k = 0; k < length; k++) crc = table[(uint8_t)(crc ^ text[k])] ^ (crc >> 8);
    out[position()] = ~crc;
}

// kernel: byte_automaton expect: clean
extern "C" __global__ void byte_automaton(uint8_t *out, const char *text, const uint8_t *next, int length)
{
    uint8_t state = 0;
    for (int k = 0; k < length; k++) state = next[state ^ (uint8_t)text[k]];
    out[position()] = state;
}

// kernel: cast_beside_mask expect: index-truncation
extern "C" __global__ void cast_beside_mask(float *out, const float *x, int mask)
{
    out[position()] = x[(uint8_t)position() + (threadIdx.x & mask)]; // here
}

// kernel: named_byte_mask expect: clean
extern "C" __global__ void named_byte_mask(float *out, const float *table, const uint32_t *keys)
{
    constexpr int low = 255;
    out[position()] = table[keys[position()] & low];
}

// kernel: rounded_to_large_page expect: index-overflow
extern "C" __global__ void rounded_to_large_page(float *out, const float *x, uint32_t width)
{
    uint32_t start = blockIdx.x * width; // here
    out[position()] = x[start & 0xfff00000u];
}

// kernel: counter_and_index expect: index-truncation
extern "C" __global__ void counter_and_index(float *out, uint2 *counters, int64_t n)
{
    int64_t i = position();
    if (i >= n) return;
    counters[i] = make_uint2(i, i >> 32);
    int at = i; // here
    out[at] = 1;
}

// kernel: cleared_bit expect: unproved
extern "C" __global__ void cleared_bit(float *out, const float *x, int64_t n, int bit)
{
    int64_t i = position();
    if (i < n) out[i & ~(1u << bit)] = x[i];
}

// kernel: half_a_mask_counted expect: unproved
extern "C" __global__ void half_a_mask_counted(float *out, const float *x, const uint64_t *masks)
{
    out[position()] = x[__popc(masks[position()])];
}

// kernel: both_halves_counted expect: clean
extern "C" __global__ void both_halves_counted(float *out, const float *x, const uint64_t *masks)
{
    uint64_t mask = masks[position()];
    out[position()] = x[__popc((uint32_t)mask) + __popc((uint32_t)(mask >> 32))];
}

// kernel: matched_by_low_half expect: unproved
extern "C" __global__ void matched_by_low_half(float *out, const int *ids, int64_t n)
{
    int64_t i = position();
    if (i < n && ids[i] == (int)i) out[i] = 1;
}

__constant__ int neighbours[4] = {-1, 0, 1, 2};

// kernel: unsigned_table_offset expect: unproved
extern "C" __global__ void unsigned_table_offset(float *out, const float *x)
{
    uint32_t offset = neighbours[threadIdx.x & 3];
    out[position()] = x[position() + 1 + offset];
}

// kernel: pointer_in_int_array expect: pointer-truncation
extern "C" __global__ void pointer_in_int_array(int *handles, const float *x)
{
    handles[position()] = (int)(intptr_t)(x + threadIdx.x); // here
}

// kernel: pointer_in_two_words expect: clean
extern "C" __global__ void pointer_in_two_words(uint32_t *words, const float *x)
{
    words[0] = (uint32_t)(uintptr_t)x;
    words[1] = (uint32_t)((uintptr_t)x >> 32);
}

// kernel: stored_through_float expect: index-truncation
extern "C" __global__ void stored_through_float(int64_t *sources, int64_t n)
{
    int64_t i = position();
    if (i < n) sources[i] = (int64_t)fminf(i + 1, n - 1); // here
}

// kernel: sampled_sine expect: clean
extern "C" __global__ void sampled_sine(int *samples)
{
    samples[position()] = (int)(1000 * sinf(position() * 0.01f));
}

// kernel: records_by_length expect: misaligned-access
extern "C" __global__ void records_by_length(uint32_t *total, const uint8_t *blob, int records)
{
    for (int k = 0; k < records; k++) {
        uint32_t length = *(const uint32_t *)blob; // here
        blob += length;
        *total += length;
    }
}

// kernel: cipher_state expect: clean
extern "C" __global__ void cipher_state(uint32_t *stream, const uint32_t *key, int rounds)
{
    uint32_t state[4];
    for (int k = 0; k < 4; k++) state[k] = key[k];
    state[2] = (uint32_t)position();
    state[3] = (uint32_t)(position() >> 32);
    for (int round = 0; round < rounds; round++) {
        state[0] += state[2];
        state[3] ^= state[0];
        state[2] = (state[3] << 7 | state[3] >> 25) + state[1];
    }
    for (int k = 0; k < 4; k++) stream[position() * 4 + k] = state[k];
}

// kernel: grey_pixels expect: clean
extern "C" __global__ void grey_pixels(uchar4 *image)
{
    uint8_t grey = threadIdx.x % 2 ? 200 : 50;
    image[position()] = make_uchar4(grey, grey, grey, 255);
}

// kernel: cast_behind_reference expect: index-truncation
extern "C" __global__ void cast_behind_reference(float *out)
{
    float &element = out[(uint8_t)position()]; // here
    element = 1;
}

// kernel: cast_behind_address expect: index-truncation
extern "C" __global__ void cast_behind_address(int *counts)
{
    atomicAdd((unsigned *)&counts[(uint8_t)position()], 1u); // here
}

// kernel: cast_beside_folded_mask expect: unproved
extern "C" __global__ void cast_beside_folded_mask(float *out)
{
    constexpr int flags = 3, doubles = 2;
    out[(uint8_t)position()] = (flags & doubles) ? 2.f : 1.f;
}

// kernel: spellings_of_a_mask expect: clean
extern "C" __global__ void spellings_of_a_mask(float *out, const float *table)
{
    int64_t i = position();
    out[position()] += table[i++ & 255];
    out[position()] += table[i & 0b11111111];
    out[position()] += table[i & 256 - 1];
}

// kernel: best_of_packed_keys expect: clean
extern "C" __global__ void best_of_packed_keys(float *out, const uint64_t *keys, int n)
{
    uint64_t best = 0;
    for (int k = 0; k < n; k++) best = max(best, keys[k]);
    out[(uint32_t)best] = __uint_as_float(best >> 32);
}

// kernel: narrowed_id_compared expect: index-truncation
extern "C" __global__ void narrowed_id_compared(float *out, const int64_t *ids, int first)
{
    int id = ids[position()]; // here
    if (id >= first) out[position()] = 1;
}

// kernel: id_or_tag expect: unproved
extern "C" __global__ void id_or_tag(float *out, const int64_t *ids, int wanted)
{
    if ((int)ids[position()] == wanted) out[position()] = 1;
}

// kernel: offset_pointer_in_two_words expect: clean
extern "C" __global__ void offset_pointer_in_two_words(uint32_t *words, const float *x)
{
    words[0] = (uint32_t)(uintptr_t)(x + threadIdx.x);
    words[1] = (uint32_t)((uintptr_t)(x + threadIdx.x) >> 32);
}

// kernel: partition_in_shared_byte expect: index-truncation
extern "C" __global__ void partition_in_shared_byte(float *out, const float *x, const uint32_t *keys, uint32_t parts)
{
    __shared__ uint8_t staged[1024];
    staged[threadIdx.x] = keys[position()] % parts; // here
    __syncthreads();
    out[position()] = x[staged[threadIdx.x ^ 1]];
}

// kernel: bytes_of_staged_words expect: clean
extern "C" __global__ void bytes_of_staged_words(float *out, const float *table, const uint32_t *words)
{
    __shared__ uint32_t staged[1024];
    staged[threadIdx.x] = words[position()];
    __syncthreads();
    out[position()] = table[((const uint8_t *)staged)[threadIdx.x]];
}

// kernel: cell_through_float expect: index-truncation
extern "C" __global__ void cell_through_float(float *out, const float *volume, const float2 *points, int side)
{
    int column = points[position()].x, row = points[position()].y;
    out[position()] = volume[(int64_t)(row * (float)side + column)]; // here
}

// kernel: rounded_by_the_library expect: unproved
extern "C" __global__ void rounded_by_the_library(float *out, const float *x)
{
    out[position()] = x[llroundf((float)position())];
}

// kernel: neighbour_at_random expect: clean
extern "C" __global__ void neighbour_at_random(float *out, const float *x, uint32_t seed, int64_t degree)
{
    uint32_t state = seed + threadIdx.x * 2654435761u;
    state ^= state << 13;
    state ^= state >> 17;
    out[position()] = x[state % degree];
}
