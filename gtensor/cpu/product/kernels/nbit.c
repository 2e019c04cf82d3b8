/* Float32 rows times weights of a few bits. A row or two decode the weights in registers, and for
 * more a panel is widened first. */
#include "gtensor/cpu/product/kernels/nbit-block.h"

#define MIN_WIDENED_ROWS 3
/* Independent sums for each vector, to hide the latency of adding. */
#define CHAINS 4

typedef struct
{
  int bits;
  gboolean has_table;
} Coding;

/* Level @index of each lane's word, before it is scaled. */
INLINE Vector
decode (Coding coding, const GtNbitLayout *layout, Ints word, int index, Vector zero_point)
{
  typedef VECTOR_OF (guint32, VECTOR_BYTES) Words;
  Ints levels = (Ints) ((Words) word >> index * coding.bits);

  if (coding.has_table)
    return look_up_16 (layout->table, levels);
  if ((index + 1) * coding.bits < 32)
    levels &= (1 << coding.bits) - 1;
  return __builtin_convertvector(levels, Vector) - zero_point;
}

INLINE void
multiply_row (Coding coding, const GtPanelRows *rows, const GtPanel *panel, Strip *strip)
{
  const GtNbitLayout *layout = panel->layout;
  const int n_rows = 1, n_vectors = 2, per_word = 32 / coding.bits;
  const float *terms = (const float *) (rows->data + rows->row_offsets[strip->first_row]);
  const char *block = panel->weights;
  Vector sums[STRIP_ROWS][2] = { 0 };
  float last[32] = { 0 };
  gint64 whole = layout->n_channels / per_word * per_word;

  memcpy (last, terms + whole, (layout->n_channels - whole) * sizeof (float));
  EACH_SUM sums[row][v] = ((const Vector *) strip->bias)[v];
  for (gint64 at = 0; at < layout->n_channels;)
    {
      const Ints *words = get_block_words (layout, block);
      Vector zero_points[2] = { load_block_zero_point (layout, block, 0),
                                load_block_zero_point (layout, block, 1) };
      Vector dots[CHAINS][2] = { 0 };

      for (gint64 end = MIN (at + layout->block_length, layout->n_channels); at < end;
           at += per_word, words += 2)
        {
          const float *factors = at < whole ? terms + at : last;

          prefetch_words (words);
          UNROLLED
          for (int i = 0; i < per_word; i++)
            EACH_SUM dots[i % CHAINS][v] +=
                factors[i] * decode (coding, layout, words[v], i, zero_points[v]);
        }
      EACH_SUM sums[row][v] += (dots[0][v] + dots[1][v] + (dots[2][v] + dots[3][v]))
                               * load_block_scale (layout, block, v);
      block = (const char *) words;
    }
  finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
}

INLINE void
widen (Coding coding, Vector *to, const char *block, const GtNbitLayout *layout)
{
  const int per_word = 32 / coding.bits;

  for (gint64 at = 0; at < layout->n_channels;)
    {
      const Ints *words = get_block_words (layout, block);
      Vector scales[2], zero_points[2];

      for (int v = 0; v < 2; v++)
        {
          scales[v] = load_block_scale (layout, block, v);
          zero_points[v] = load_block_zero_point (layout, block, v);
        }
      for (gint64 end = MIN (at + layout->block_length, layout->n_channels); at < end;
           at += per_word, words += 2)
        {
          Ints pair[2] = { words[0], words[1] };

          UNROLLED
          for (int i = 0; i < per_word; i++)
            for (int v = 0; v < 2 && at + i < end; v++)
              *to++ = decode (coding, layout, pair[v], i, zero_points[v]) * scales[v];
        }
      block = (const char *) words;
    }
}

/* clang-format off */
#define DEFINE_KERNEL(name, ...) \
  static void multiply_rows_##name (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, \
                                    gint64 n_strips, int count) \
  { \
    while (n_strips-- > 0) \
      multiply_row ((Coding){ __VA_ARGS__ }, rows, panel, strip); \
  } \
  static void multiply_##name (const GtPanelRows *rows, const GtPanel *panel) \
  { \
    multiply_strips (rows, panel, multiply_rows_##name, PANEL, 1); \
  } \
  static void widen_##name (float *to, const char *panel, gint64 n_channels, \
                            const GtNbitLayout *layout) \
  { \
    widen ((Coding){ __VA_ARGS__ }, (Vector *) to, panel, layout); \
  } \
  const GtPanelKernel GT_ISA_NAME (gt_kernel_panel_##name) = { \
    .activations = GT_FLOAT32, \
    .multiply = multiply_##name, \
    .widen = widen_##name, \
    .min_widened_rows = MIN_WIDENED_ROWS, \
  }
/* clang-format on */

DEFINE_KERNEL (2_bits, .bits = 2);
DEFINE_KERNEL (4_bits, .bits = 4);
DEFINE_KERNEL (8_bits, .bits = 8);
DEFINE_KERNEL (table, .bits = 4, .has_table = TRUE);
