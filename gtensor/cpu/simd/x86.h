/* The back end of vector.h for SSE2, AVX2 and AVX-512. generic.h says what each operation means. */
#pragma once

#include <immintrin.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define N_VECTOR_REGISTERS 32
#define X86(name) _mm512_##name
#define X86_INTS(vector) ((__m512i) (vector))
#define X86_LOAD_HALF(data) _mm256_loadu_si256 ((const __m256i_u *) (data))
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define N_VECTOR_REGISTERS 16
#define X86(name) _mm256_##name
#define X86_INTS(vector) ((__m256i) (vector))
#define X86_LOAD_HALF(data) _mm_loadu_si128 ((const __m128i_u *) (data))
#else
#define VECTOR_BYTES 16
#define N_VECTOR_REGISTERS 16
#define X86(name) _mm_##name
#define X86_INTS(vector) ((__m128i) (vector))
#endif

#define at_least(value, limit) ((Vector) X86 (max_ps) (limit, value))
#define at_most(value, limit) ((Vector) X86 (min_ps) (limit, value))
#define multiply_low_halves(a, b) ((Longs) X86 (mul_epu32) (X86_INTS (a), X86_INTS (b)))
#define add_int16_dots(sums, a, b) ((sums) + (Ints) X86 (madd_epi16) (X86_INTS (a), X86_INTS (b)))
#define store_streamed(to, value) X86 (stream_ps) ((float *) (to), value)
#define fence_streamed_stores _mm_sfence

#define X86_EVENS_PLUS_ODDS(shuffle, a, b) ((Vector) (shuffle (a, b, 0x88) + shuffle (a, b, 0xdd)))
#define fold_lanes(a, b) X86_EVENS_PLUS_ODDS (X86 (shuffle_ps), a, b)
#if defined(__AVX512F__)
#define fold_quads(a, b) X86_EVENS_PLUS_ODDS (_mm512_shuffle_f32x4, a, b)
#elif defined(__AVX2__)
#define fold_quads(a, b)                                                                           \
  ((Vector) (_mm256_permute2f128_ps (a, b, 0x20) + _mm256_permute2f128_ps (a, b, 0x31)))
#endif

#ifdef __AVX2__
#define max_ints(a, b) ((Ints) X86 (max_epi32) (X86_INTS (a), X86_INTS (b)))
#define load_int8_pairs(data) ((Ints) X86 (cvtepi8_epi16) (X86_LOAD_HALF (data)))
#endif

#if defined(__AVX2__) && defined(__FMA__)
#define add_product(sum, a, b) ((Vector) X86 (fmadd_ps) (a, b, sum))
#endif

#if defined(__AVX2__) && defined(__F16C__)
#define load_float16(data) ((Vector) X86 (cvtph_ps) (X86_LOAD_HALF (data)))
#endif

#if defined(__AVX512VNNI__) || (defined(__AVXVNNI__) && !defined(__AVX512F__))
#define INT8_DOT_DTYPE GT_UINT8
#define INT8_DOT_MAX 128
#define add_int8_dots(sums, a, b)                                                                  \
  ((Ints) X86 (dpbusd_epi32) (X86_INTS (sums), X86_INTS (a), X86_INTS (b)))
#elif defined(__AVX2__)
/* The first instruction saturates each sum of two products at 16 bits. */
#define INT8_DOT_DTYPE GT_UINT8
#define INT8_DOT_MAX 64
#define add_int8_dots(sums, a, b)                                                                  \
  add_int16_dots (sums, X86 (maddubs_epi16) (X86_INTS (a), X86_INTS (b)), X86 (set1_epi16) (1))
#define add_int8_pair_dots(sums, a, b)                                                             \
  ((Ints) X86 (add_epi16) (X86_INTS (sums), X86 (maddubs_epi16) (X86_INTS (a), X86_INTS (b))))
#endif

#ifdef __AVX512BF16__
#define add_bfloat16_dots(sums, a, b)                                                              \
  ((Vector) _mm512_dpbf16_ps (sums, (__m512bh) (a), (__m512bh) (b)))
#endif
