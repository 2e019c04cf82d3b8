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
#define round_to_ints(value) ((Ints) X86 (cvtps_epi32) (value))
#define store_streamed(to, value) X86 (stream_ps) ((float *) (to), value)
#define fence_streamed_stores _mm_sfence

#ifdef __AVX2__
/* With a plain addition, GCC moves the sums from register to register, and spills some. */
#define add_int16_dots(sums, a, b)                                                                 \
  __extension__({                                                                                  \
    Ints x86_sums = (sums);                                                                        \
    __asm__("vpaddd %1, %0, %0"                                                                    \
            : "+v"(x86_sums)                                                                       \
            : "v"(X86 (madd_epi16) (X86_INTS (a), X86_INTS (b))));                                 \
    x86_sums;                                                                                      \
  })
#else
#define add_int16_dots(sums, a, b) ((sums) + (Ints) X86 (madd_epi16) (X86_INTS (a), X86_INTS (b)))
#endif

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

#if defined(__AVX512F__)
#define has_any_lane(mask) (_mm512_movepi32_mask (X86_INTS (mask)) != 0)
#else
#define has_any_lane(mask) (X86 (movemask_ps) ((Vector) (mask)) != 0)
#endif

#if defined(__AVX512F__)
#define X86_FIRST(count) ((__mmask16) ((1U << (count)) - 1))
#define load_first(data, count) ((Vector) _mm512_maskz_loadu_ps (X86_FIRST (count), data))
#define permute_lanes(value, indices) ((Vector) _mm512_permutexvar_ps (X86_INTS (indices), value))
#define store_first(to, value, count) _mm512_mask_storeu_ps (to, X86_FIRST (count), value)
#elif defined(__AVX2__)
#define permute_lanes(value, indices)                                                              \
  ((Vector) _mm256_permutevar8x32_ps (value, X86_INTS (indices)))
#define load_first(data, count)                                                                    \
  ((Vector) _mm256_maskload_ps (data, X86_INTS (((Ints){ 0, 1, 2, 3, 4, 5, 6, 7 }) < (count))))
#endif

#define X86_FLIP(bytes, flip) _mm_xor_si128 (bytes, _mm_set1_epi8 ((char) (flip)))
#if defined(__AVX512F__)
#define load_bytes(data)                                                                           \
  ((Ints) _mm512_cvtepu8_epi32 (_mm_loadu_si128 ((const __m128i_u *) (data))))
#define store_bytes(to, value, flip)                                                               \
  _mm_storeu_si128 ((__m128i_u *) (to), X86_FLIP (_mm512_cvtepi32_epi8 (X86_INTS (value)), flip))
#define look_up_16(table, indices)                                                                 \
  ((Vector) _mm512_permutexvar_ps (X86_INTS (indices), _mm512_loadu_ps (table)))
#elif defined(__AVX2__)
#define X86_PACK_HALVES(pack, value)                                                               \
  pack (_mm256_castsi256_si128 (X86_INTS (value)), _mm256_extracti128_si256 (X86_INTS (value), 1))
#define X86_PERMUTE(table, indices)                                                                \
  _mm256_permutevar8x32_ps (_mm256_loadu_ps (table), X86_INTS (indices))
#define load_bytes(data)                                                                           \
  ((Ints) _mm256_cvtepu8_epi32 (_mm_loadl_epi64 ((const __m128i_u *) (data))))
#define store_bytes(to, value, flip)                                                               \
  _mm_storel_epi64 (                                                                               \
      (__m128i_u *) (to),                                                                          \
      X86_FLIP (_mm_packus_epi16 (X86_PACK_HALVES (_mm_packs_epi32, value), _mm_setzero_si128 ()), \
                flip))
#define store_byte_pair(to, a, b, flip)                                                            \
  _mm_storeu_si128 (                                                                               \
      (__m128i_u *) (to),                                                                          \
      X86_FLIP (                                                                                   \
          _mm_shuffle_epi32 (                                                                      \
              X86_PACK_HALVES (_mm_packus_epi16, _mm256_packs_epi32 (X86_INTS (a), X86_INTS (b))), \
              0xd8),                                                                               \
          flip))
#define look_up_16(table, indices)                                                                 \
  ((Vector) _mm256_blendv_ps (X86_PERMUTE (table, indices), X86_PERMUTE ((table) + 8, indices),    \
                              (__m256) ((indices) << 28)))
#endif

#if defined(__AVX2__) && defined(__FMA__)
/* With the intrinsic, GCC moves the sums from register to register. */
#define add_product(sum, a, b)                                                                     \
  __extension__({                                                                                  \
    Vector x86_sum = (sum);                                                                        \
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(x86_sum) : "v"(a), "v"(b));                            \
    x86_sum;                                                                                       \
  })
#endif

#if defined(__AVX2__) && defined(__F16C__)
#define load_float16(data) ((Vector) X86 (cvtph_ps) (X86_LOAD_HALF (data)))
#endif

#if defined(__AVX512VNNI__) || (defined(__AVXVNNI__) && !defined(__AVX512F__))
#define INT8_DOT_DTYPE GT_UINT8
#define INT8_DOT_SATURATES FALSE
#define add_int8_dots(sums, a, b)                                                                  \
  ((Ints) X86 (dpbusd_epi32) (X86_INTS (sums), X86_INTS (a), X86_INTS (b)))
#elif defined(__AVX2__)
/* The first instruction saturates each sum of two products at 16 bits. */
#define INT8_DOT_DTYPE GT_UINT8
#define INT8_DOT_SATURATES TRUE
#define add_int8_dots(sums, a, b)                                                                  \
  add_int16_dots (sums, X86 (maddubs_epi16) (X86_INTS (a), X86_INTS (b)), X86 (set1_epi16) (1))
#define add_int8_pair_dots(sums, a, b)                                                             \
  ((Ints) X86 (add_epi16) (X86_INTS (sums), X86 (maddubs_epi16) (X86_INTS (a), X86_INTS (b))))
#endif

#ifdef __AVX512BF16__
#define add_bfloat16_dots(sums, a, b)                                                              \
  ((Vector) _mm512_dpbf16_ps (sums, (__m512bh) (a), (__m512bh) (b)))
#define round_to_bfloat16(value) _mm512_cvtneps_pbh (value)
#endif
