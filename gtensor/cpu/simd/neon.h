/* The back end of vector.h for 64-bit ARM. generic.h says what each operation means. */
#pragma once

#include <arm_neon.h>

#define VECTOR_BYTES 16
#define N_VECTOR_REGISTERS 32

#define permute_lanes(value, indices)                                                              \
  ((Vector) vqtbl1q_u8 ((uint8x16_t) (value), (uint8x16_t) ((indices) *0x04040404 + 0x03020100)))
#define max_ints(a, b) ((Ints) vmaxq_s32 ((int32x4_t) (a), (int32x4_t) (b)))
#define add_product(sum, a, b)                                                                     \
  ((Vector) vfmaq_f32 ((float32x4_t) (sum), (float32x4_t) (a), (float32x4_t) (b)))
#define fold_lanes(a, b) ((Vector) vpaddq_f32 ((float32x4_t) (a), (float32x4_t) (b)))
#define multiply_low_halves(a, b)                                                                  \
  ((Longs) vmull_u32 (vmovn_u64 ((uint64x2_t) (a)), vmovn_u64 ((uint64x2_t) (b))))
#define load_float16(data)                                                                         \
  ((Vector) vcvt_f32_f16 (vreinterpret_f16_u16 (vld1_u16 ((const uint16_t *) (data)))))
#define round_to_ints(value) ((Ints) vcvtnq_s32_f32 ((float32x4_t) (value)))
#define load_int8_pairs(data) ((Ints) vmovl_s8 (vld1_s8 ((const int8_t *) (data))))
#define add_int16_dots(sums, a, b)                                                                 \
  ((Ints) vpadalq_s16 ((int32x4_t) (sums), vmulq_s16 ((int16x8_t) (a), (int16x8_t) (b))))

#ifdef __ARM_FEATURE_DOTPROD
#define INT8_DOT_DTYPE GT_INT8
#define INT8_DOT_SATURATES FALSE
#define add_int8_dots(sums, a, b)                                                                  \
  ((Ints) vdotq_s32 ((int32x4_t) (sums), (int8x16_t) (a), (int8x16_t) (b)))
#endif

#ifdef __ARM_FEATURE_BF16_VECTOR_ARITHMETIC
#define add_bfloat16_dots(sums, a, b)                                                              \
  ((Vector) vbfdotq_f32 ((float32x4_t) (sums), (bfloat16x8_t) (a), (bfloat16x8_t) (b)))
#define round_to_bfloat16(value) vcvt_bf16_f32 ((float32x4_t) (value))
#endif
