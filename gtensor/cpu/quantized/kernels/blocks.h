/* Reads one block of a panel into vectors, with a row in each lane. @v picks one of the panel's two
 * vectors. A term is four neighbouring elements, a byte each. */
#pragma once

#include "gtensor/cpu/product/kernels/strip.h"
#include "gtensor/cpu/quantized/panels.h"

#define FORMAT (&gt_block_formats[type])
#define EACH_BYTE(byte) ((gint32) (0x01010101U * (byte)))

INLINE Vector
load_factor (const char *block, gint64 index, gint64 v)
{
  return load_float16 (block + 2 * (index * PANEL + v * LANES));
}

INLINE Ints
load_word (GtBlockType type, const char *block, gint64 index, gint64 v)
{
  return ((const Ints *) block)[gt_block_n_factors (FORMAT) + 2 * index + v];
}

/* Moves the bits of each byte that start at bit @from to the place of @mask, at bit @to. */
INLINE Ints
move_bits (Ints word, int from, int to, int mask)
{
  return (from >= to ? word >> (from - to) : word << (to - from)) & EACH_BYTE (mask << to);
}

/* The levels of term @term of the block. Those of Q8_0 are signed, and the others unsigned. */
INLINE Ints
load_levels (GtBlockType type, const char *block, int term, int v)
{
#define WORD(index) load_word (type, block, index, v)
  int run = term / 8, word = term % 8;

  switch (type)
    {
    case GT_Q8_0:
      return WORD (term);
    case GT_Q4_0:
    case GT_Q4_1:
      return move_bits (WORD (term % 4), term / 4 * 4, 0, 15);
    case GT_Q5_0:
    case GT_Q5_1:
      return move_bits (WORD (1 + term % 4), term / 4 * 4, 0, 15)
             | move_bits (WORD (0), term, 4, 1);
    case GT_Q4_K:
      return move_bits (WORD (3 + run / 2 * 8 + word), run % 2 * 4, 0, 15);
    case GT_Q5_K:
      return move_bits (WORD (11 + run / 2 * 8 + word), run % 2 * 4, 0, 15)
             | move_bits (WORD (3 + word), run, 4, 1);
    default:
      return move_bits (WORD (run / 4 * 16 + term % 16), run % 4 / 2 * 4, 0, 15)
             | move_bits (WORD (32 + run / 4 * 8 + word), run % 4 * 2, 4, 3);
    }
}

/* Of a run of Q4_K or Q5_K: its scale if @which is 0, or else its minimum, in six bits. */
INLINE Vector
load_six_bits (GtBlockType type, const char *block, int run, int which, int v)
{
  Ints byte = WORD (which) >> run % 4 * 8;

  return __builtin_convertvector(
      run < 4 ? byte & 63 : (WORD (2) >> (run % 4 * 8 + which * 4) & 15) | (byte >> 2 & 48),
      Vector);
}

INLINE Vector
load_scale (GtBlockType type, const char *block, int run, int v)
{
  Vector factor = load_factor (block, 0, v);

  if (type == GT_Q6_K)
    return factor
           * __builtin_convertvector(WORD (48 + run / 4) << (24 - run % 4 * 8) >> 24, Vector);
  if (FORMAT->length > 32)
    factor *= load_six_bits (type, block, run, 0, v);
  return factor;
#undef WORD
}

INLINE Vector
load_minimum (GtBlockType type, const char *block, int run, int v)
{
  Vector factor = load_factor (block, 1, v);

  if (FORMAT->length > 32)
    factor *= -load_six_bits (type, block, run, 1, v);
  return factor;
}

INLINE void
dequantize (GtBlockType type, float *values, const char *block)
{
  int run_terms = FORMAT->run_length / 4;
  int middle = FORMAT->has_minimum || type == GT_Q8_0 ? 0 : 1 << (FORMAT->bits - 1);

#pragma GCC unroll 1
  for (int term = 0; term < FORMAT->length / 4; term++)
#pragma GCC unroll 1
    for (int v = 0; v < 2; v++)
      {
        Ints levels = load_levels (type, block, term, v);
        Vector scale = load_scale (type, block, term / run_terms, v);

        for (int i = 0; i < 4; i++)
          {
            Vector value =
                scale * __builtin_convertvector((levels << (24 - 8 * i) >> 24) - middle, Vector);

            if (FORMAT->has_minimum)
              value += load_minimum (type, block, term / run_terms, v);
            ((Vector *) values)[2 * (4 * term + i) + v] = value;
          }
      }
}
