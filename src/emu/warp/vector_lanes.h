// The few operations on a warp's lanes that a compiler does not find by itself, for whichever vectors the including
// file is compiled for. Everything else is left to its vectoriser.
#ifndef CUWIDTH_EMU_WARP_VECTOR_LANES_H
#define CUWIDTH_EMU_WARP_VECTOR_LANES_H

#include "emu/warp/warp.h"
#include "ir/code/meaning.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define EACH_LANE(lane) for (uint32_t lane = 0; (lane) < WARP_THREADS; (lane)++) // NOLINT(bugprone-macro-parentheses)

typedef union {
    _Alignas(PLACE_ALIGNMENT) uint32_t narrow[WARP_THREADS];
    uint64_t wide[WARP_THREADS];
} Lanes;

#define EIGHT_BITS(first)                                                                                              \
    1U << (first), 2U << (first), 4U << (first), 8U << (first), 16U << (first), 32U << (first), 64U << (first),        \
        128U << (first)
static const uint32_t LANE_BITS[WARP_THREADS] = {EIGHT_BITS(0), EIGHT_BITS(8), EIGHT_BITS(16), EIGHT_BITS(24)};

static ALWAYS_INLINE uint64_t lane_of(const void *lanes, unsigned bits, uint32_t lane)
{
    if (bits == 1) return (*(const uint32_t *)lanes & LANE_BITS[lane]) != 0;
    return bits == 64 ? ((const uint64_t *)lanes)[lane] : ((const uint32_t *)lanes)[lane];
}

static ALWAYS_INLINE void set_lane(Lanes *lanes, unsigned bytes, uint32_t lane, uint64_t value)
{
    if (bytes == 8) lanes->wide[lane] = value;
    if (bytes != 8) lanes->narrow[lane] = (uint32_t)value;
}

// lanes_where  gives the mask of the lanes that are not zero.
// copy_lanes   copies some lanes of 4 or 8 bytes, and does not touch the memory of the others on either side.
// blend_lanes  does the same between registers, which may be read and written whole.
// pick_lanes   gives each lane the one of 32 words that its index names.
#if defined(__AVX512F__)

static ALWAYS_INLINE uint32_t lanes_where(const uint32_t *flags)
{
    __m512i low = _mm512_loadu_si512(flags), high = _mm512_loadu_si512(flags + 16);
    return _mm512_kunpackw(_mm512_test_epi32_mask(high, high), _mm512_test_epi32_mask(low, low));
}

static ALWAYS_INLINE void copy_lanes(void *to, const void *from, unsigned bytes, uint32_t lanes)
{
#pragma GCC unroll 4
    for (unsigned part = 0; part < bytes / 2; part++) {
        __m512i *target = (__m512i *)to + part;
        const __m512i *source = (const __m512i *)from + part;
        if (bytes == 4) {
            __mmask16 mask = (__mmask16)(lanes >> 16 * part);
            _mm512_mask_storeu_epi32(target, mask, _mm512_maskz_loadu_epi32(mask, source));
        } else {
            __mmask8 mask = (__mmask8)(lanes >> 8 * part);
            _mm512_mask_storeu_epi64(target, mask, _mm512_maskz_loadu_epi64(mask, source));
        }
    }
}

static ALWAYS_INLINE void blend_lanes(void *to, const void *from, unsigned bytes, uint32_t lanes)
{
#pragma GCC unroll 4
    for (unsigned part = 0; part < bytes / 2; part++) {
        __m512i *target = (__m512i *)to + part, value = _mm512_loadu_si512((const __m512i *)from + part);
        *target = bytes == 4 ? _mm512_mask_mov_epi32(*target, (__mmask16)(lanes >> 16 * part), value)
                             : _mm512_mask_mov_epi64(*target, (__mmask8)(lanes >> 8 * part), value);
    }
}

static ALWAYS_INLINE void pick_lanes(uint32_t *to, const void *words, const uint32_t *indices)
{
    __m512i low = _mm512_loadu_si512(words), high = _mm512_loadu_si512((const __m512i *)words + 1);
    _mm512_storeu_si512(to, _mm512_permutex2var_epi32(low, _mm512_loadu_si512(indices), high));
    _mm512_storeu_si512(to + 16, _mm512_permutex2var_epi32(low, _mm512_loadu_si512(indices + 16), high));
}

#elif defined(__AVX2__)

static ALWAYS_INLINE uint32_t lanes_where(const uint32_t *flags)
{
    uint32_t zeros = 0;
#pragma GCC unroll 4
    for (unsigned part = 0; part < 4; part++) {
        __m256i is_zero = _mm256_cmpeq_epi32(_mm256_loadu_si256((const __m256i *)flags + part), _mm256_setzero_si256());
        zeros |= (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(is_zero)) << 8 * part;
    }
    return ~zeros;
}

static ALWAYS_INLINE void blend_lanes(void *to, const void *from, unsigned bytes, uint32_t lanes)
{
    __m256i bits =
        bytes == 4 ? _mm256_loadu_si256((const __m256i *)LANE_BITS) : _mm256_setr_epi32(1, 1, 2, 2, 4, 4, 8, 8);
#pragma GCC unroll 8
    for (unsigned part = 0; part < bytes; part++) {
        __m256i mask = _mm256_and_si256(_mm256_set1_epi32((int)(lanes >> 32 / bytes * part)), bits);
        __m256i *target = (__m256i *)to + part, value = _mm256_loadu_si256((const __m256i *)from + part);
        *target = lanes == ALL_LANES ? value : _mm256_blendv_epi8(*target, value, _mm256_cmpeq_epi32(mask, bits));
    }
}

static ALWAYS_INLINE void pick_lanes(uint32_t *to, const void *words, const uint32_t *indices)
{
    __m256 parts[4];
    for (unsigned i = 0; i < 4; i++) parts[i] = _mm256_loadu_ps((const float *)words + (size_t)8 * i);
#pragma GCC unroll 4
    for (unsigned part = 0; part < 4; part++) {
        __m256i index = _mm256_loadu_si256((const __m256i *)indices + part);
        __m256 is_odd = _mm256_castsi256_ps(_mm256_slli_epi32(index, 28));
        __m256 low = _mm256_blendv_ps(_mm256_permutevar8x32_ps(parts[0], index),
                                      _mm256_permutevar8x32_ps(parts[1], index), is_odd);
        __m256 high = _mm256_blendv_ps(_mm256_permutevar8x32_ps(parts[2], index),
                                       _mm256_permutevar8x32_ps(parts[3], index), is_odd);
        __m256 picked = _mm256_blendv_ps(low, high, _mm256_castsi256_ps(_mm256_slli_epi32(index, 27)));
        _mm256_storeu_si256((__m256i *)to + part, _mm256_castps_si256(picked));
    }
}

#else

static ALWAYS_INLINE uint32_t lanes_where(const uint32_t *flags)
{
    uint32_t lanes = 0;
    EACH_LANE (lane) lanes |= flags[lane] ? LANE_BITS[lane] : 0;
    return lanes;
}

static ALWAYS_INLINE void pick_lanes(uint32_t *to, const void *words, const uint32_t *indices)
{
    EACH_LANE (lane) memcpy(&to[lane], (const uint32_t *)words + indices[lane] % WARP_THREADS, sizeof *to);
}

#endif

#ifndef __AVX512F__
static ALWAYS_INLINE void copy_lanes(void *to, const void *from, unsigned bytes, uint32_t lanes)
{
    if (lanes == ALL_LANES) {
        memcpy(to, from, (size_t)WARP_THREADS * bytes);
        return;
    }
    FOR_EACH_LANE (lane, lanes)
        memcpy((uint8_t *)to + (size_t)lane * bytes, (const uint8_t *)from + (size_t)lane * bytes, bytes);
}
#endif

#ifndef __AVX2__
#define blend_lanes copy_lanes
#endif

// Gives the warp's active lanes their values.
static ALWAYS_INLINE void commit_lanes(const Warp *warp, Place place, unsigned bits, const Lanes *values)
{
    void *to = place_at(warp, place);
    unsigned bytes = bits == 64 ? 8 : 4;
    if (bits == 1) {
        *(uint32_t *)to = (*(uint32_t *)to & ~warp->active) | (lanes_where(values->narrow) & warp->active);
    } else {
        blend_lanes(to, values, bytes, warp->active);
    }
}

static ALWAYS_INLINE void commit_mask(const Warp *warp, Place place, uint32_t mask)
{
    uint32_t *to = mask_at(warp, place);
    *to = (*to & ~warp->active) | (mask & warp->active);
}

#endif
