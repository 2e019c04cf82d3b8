/* 4-bit weights times rows that are rounded to int8, a block at a time. */

/* GCC would compute many products before it adds any, and run out of registers for the sums. */
#ifndef __clang__
#pragma GCC optimize("no-tree-reassoc", "no-tree-ter")
#endif

#include "gtensor/cpu/product/kernels/nbit-block.h"
#include "gtensor/cpu/product/quantize-rows.h"

#define MAX_ROWS (N_VECTOR_REGISTERS > 16 ? 8 : 4)
#define LOW_HALVES 0x0f0f0f0f
#define RUN_WORDS (GT_NBIT_RUN / 8)

/* Adds the products of each lane's four unsigned @weights and four signed @terms. Where there are
 * two sums of 16 bits, those of a run stay within 8 × 2 × 15 × 127. */
INLINE Ints
add_dots (Ints sums, Ints weights, Ints terms)
{
#if defined(add_int8_pair_dots)
  return add_int8_pair_dots (sums, weights, terms);
#elif defined(add_int8_dots)
  return add_int8_dots (sums, weights, terms);
#else
  typedef VECTOR_OF (gint16, VECTOR_BYTES) Shorts;

  sums = add_int16_dots (sums, weights & 0x00ff00ff, (Ints) ((Shorts) (terms << 8) >> 8));
  return add_int16_dots (sums, (Ints) ((Shorts) weights >> 8), (Ints) ((Shorts) terms >> 8));
#endif
}

INLINE Ints
finish_run (Ints sums)
{
#if defined(add_int8_pair_dots)
  return add_int16_dots ((Ints){ 0 }, sums, 0x10001 + (Ints){ 0 });
#else
  return sums;
#endif
}

INLINE void
sum_run (Ints dots[STRIP_ROWS][2], const Ints *words, const char *const *starts, gint64 at,
         int n_rows)
{
  const int n_vectors = 2;

  EACH_SUM dots[row][v] = (Ints){ 0 };
  UNROLLED
  for (int term = 0; term < 2 * RUN_WORDS; term++)
    {
      const Ints *pair = words + (gsize) term / 2 * 2;
      Ints weights[2] = { pair[0] >> term % 2 * 4 & LOW_HALVES,
                          pair[1] >> term % 2 * 4 & LOW_HALVES };

      if (term % 2 == 0)
        prefetch_words (pair);
      EACH_SUM dots[row][v] =
          add_dots (dots[row][v], weights[v], splat_term (starts[row] + at, term));
    }
  EACH_SUM dots[row][v] = finish_run (dots[row][v]);
}

INLINE void
multiply_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int n_rows)
{
  const GtNbitLayout *layout = panel->layout;
  const int n_vectors = 2;
  const char *block = panel->weights, *starts[STRIP_ROWS];
  Vector sums[STRIP_ROWS][2] = { 0 };
  gint64 at = 0;

  begin_strip (rows, strip, starts, n_rows);
  EACH_SUM sums[row][v] = ((const Vector *) strip->bias)[v];
  for (gint64 left = layout->n_channels; left > 0; left -= layout->block_length)
    {
#define ROUNDED ((const GtRoundedBlock *) (starts[row] + header))
      const Ints *words = get_block_words (layout, block);
      gint64 header = at,
             end = at + (gint64) sizeof (GtRoundedBlock) + MIN (left, layout->block_length);
      Ints dots[STRIP_ROWS][2];

      at += sizeof (GtRoundedBlock);
      sum_run (dots, words, starts, at, n_rows);
      for (at += GT_NBIT_RUN, words += 2 * RUN_WORDS; at < end;
           at += GT_NBIT_RUN, words += 2 * RUN_WORDS)
        {
          Ints more[STRIP_ROWS][2];

          sum_run (more, words, starts, at, n_rows);
          EACH_SUM dots[row][v] += more[row][v];
        }

      Vector scales[2] = { load_block_scale (layout, block, 0),
                           load_block_scale (layout, block, 1) };
      Vector zero_points[2] = { load_block_zero_point (layout, block, 0),
                                load_block_zero_point (layout, block, 1) };
      EACH_SUM sums[row][v] +=
          (__builtin_convertvector(dots[row][v], Vector) - zero_points[v] * ROUNDED->sum)
          * (scales[v] * ROUNDED->scale);
      block = (const char *) words;
#undef ROUNDED
    }
  finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
}

#include "gtensor/cpu/product/kernels/wide-strips.h"

/* Returns the sum of the levels. */
INLINE gint32
round_run (gint8 *to, const float *values, float inverse)
{
  gint32 levels[GT_NBIT_RUN], sum = 0;

  for (int i = 0; i < GT_NBIT_RUN; i += LANES)
    *(Ints *) (levels + i) = round_to_ints (*(const Vector *) (values + i) * inverse);
  for (int i = 0; i < GT_NBIT_RUN; i++)
    sum += levels[i];
  for (int i = 0; i < GT_NBIT_RUN; i += 8)
    UNROLLED
  for (int j = 0; j < 8; j++)
    to[i + j] = (gint8) levels[i + j % 4 * 2 + j / 4];
  return sum;
}

/* A value that is not finite makes the scale so, and with it every output of the row. */
static void
round_row (char *to, const float *values, const GtNbitLayout *layout)
{
  for (gint64 start = 0; start < layout->n_channels; start += layout->block_length)
    {
      gint64 length = MIN (layout->block_length, layout->n_channels - start), done = 0;
      GtRoundedBlock *block = (GtRoundedBlock *) to;
      float largest = gt_largest_magnitude (values + start, length);
      float inverse = largest >= G_MAXINT8 * FLT_MIN ? G_MAXINT8 / largest : 0;
      gint32 sum = 0;

      for (; done + GT_NBIT_RUN <= length; done += GT_NBIT_RUN)
        sum += round_run (block->levels + done, values + start + done, inverse);
      if (done < length)
        {
          float last[GT_NBIT_RUN] = { 0 };

          memcpy (last, values + start + done, (length - done) * sizeof (float));
          sum += round_run (block->levels + done, last, inverse);
          done += GT_NBIT_RUN;
        }
      block->scale = largest / G_MAXINT8;
      block->sum = (float) sum;
      to = (char *) block->levels + done;
    }
}

const GtPanelKernel GT_ISA_NAME (gt_kernel_panel_4_bit_dots) = {
  .activations = GT_INT8,
  .multiply = multiply,
  .round_row = round_row,
};
