/* Products of int8 activations and weights that are quantized in blocks. */

/* GCC would compute many products before it adds any, and run out of registers for the sums. */
#ifndef __clang__
#pragma GCC optimize("no-tree-reassoc", "no-tree-ter")
#endif

#include "gtensor/cpu/quantized/kernels/dots.h"

#define PREFETCH_BYTES 2048
/* The rows whose dot products stay in registers. */
#define ROWS (N_VECTOR_REGISTERS > 16 ? 8 : 4)

#ifndef __SANITIZE_ADDRESS__
#define UNROLLED_FULLY _Pragma ("GCC unroll 16")
#else
#define UNROLLED_FULLY
#endif
#define EACH_VECTOR UNROLLED for (int v = 0; v < 2; v++)
#define EACH_ROW UNROLLED for (int row = 0; row < ROWS; row++)

INLINE void
quantize_row (GtBlockType type, char *row, const float *values, gint64 length)
{
  for (gint64 i = 0; i < length; i += FORMAT->run_length, row += RUN_BYTES (type))
    quantize_run (type, (Run *) row, values + i);
}

INLINE void
store_sums (const GtBlockProduct *product, gint64 row, gint64 first, const Vector *sums)
{
  float *output = product->output + row * product->output_stride + first;
  const float *bias = product->bias;

  if (first + PANEL > product->n_outputs)
    for (gint64 i = 0; i < product->n_outputs - first; i++)
      output[i] = sums[i / LANES][i % LANES] + (bias != NULL ? bias[first + i] : 0);
  else
    for (gint64 v = 0; v < 2; v++)
      {
        Vector sum = sums[v];

        if (bias != NULL)
          sum += ((const Vector *) (bias + first))[v];
        ((Vector *) output)[v] = sum;
      }
}

/* The share of a block's cache lines that goes with one of its runs. A run reads from all over its
 * block, so the distance counts from the block's end. */
INLINE void
prefetch_run (GtBlockType type, const char *block, int run)
{
  int n_runs = FORMAT->length / FORMAT->run_length;
  int n_lines = (FORMAT->n_bytes * PANEL + CACHE_LINE - 1) / CACHE_LINE;

  UNROLLED_FULLY
  for (gint64 line = run * n_lines / n_runs; line < (run + 1) * n_lines / n_runs; line++)
    __builtin_prefetch (block + PREFETCH_BYTES + (n_lines + line) * CACHE_LINE);
}

INLINE void
multiply_row (GtBlockType type, const GtBlockProduct *product)
{
  const char *block = product->panels;

  for (gint64 first = 0; first < product->n_outputs; first += PANEL)
    {
      const char *activations = product->rows;
      Vector sums[2] = { 0 };

      for (gint64 left = product->n_blocks; left > 0; left--)
        {
          UNROLLED_FULLY
          for (int r = 0; r < FORMAT->length / FORMAT->run_length; r++)
            {
              const Run *run = (const Run *) activations;
              Ints dots[2] = { begin_dot (type, run), begin_dot (type, run) };

              /* Or else the compiler issues all prefetches at once, and spills the words that
               * several runs share. */
              __asm__ volatile("" : "+r"(block) : : "memory");
              prefetch_run (type, block, r);
              UNROLLED_FULLY
              for (int step = 0; step < steps_of (type); step++)
                EACH_VECTOR dots[v] =
                    add_step (type, dots[v], load_step (type, block, r * steps_of (type) + step, v),
                              run, step);
              EACH_VECTOR sums[v] =
                  finish_dot (type, sums[v], dots[v], load_scale (type, block, r, v),
                              load_centre (type, block, r, v), run);
              activations += RUN_BYTES (type);
            }
          block += (gint64) FORMAT->n_bytes * PANEL;
        }
      store_sums (product, 0, first, (Vector[]){ sums[0], sums[1] });
    }
}

/* A run of a panel, decoded. */
typedef struct
{
  Vector scales[2], centres[2];
  Ints steps[][2];
} Decoded;

#define DECODED_BYTES(type) (sizeof (Decoded) + steps_of (type) * sizeof (Ints[2]))

INLINE void
decode_panel (GtBlockType type, char *scratch, const char *block, gint64 n_blocks)
{
  int n_runs = FORMAT->length / FORMAT->run_length;

  for (; n_blocks > 0; n_blocks--, block += (gint64) FORMAT->n_bytes * PANEL)
#pragma GCC unroll 1
    for (int r = 0; r < n_runs; r++, scratch += DECODED_BYTES (type))
      {
        Decoded *decoded = (Decoded *) scratch;

        prefetch_run (type, block, r);
        EACH_VECTOR decoded->scales[v] = load_scale (type, block, r, v);
        if (FORMAT->has_minimum)
          EACH_VECTOR decoded->centres[v] = load_centre (type, block, r, v);
        UNROLLED_FULLY
        for (int step = 0; step < steps_of (type); step++)
          EACH_VECTOR decoded->steps[step][v] =
              load_step (type, block, r * steps_of (type) + step, v);
      }
}

/* Past the last row, it computes that one again. */
INLINE void
multiply_strip (GtBlockType type, const GtBlockProduct *product, gint64 first_row, gint64 first,
                gint64 n_runs)
{
  const char *scratch = product->scratch, *rows[ROWS];
  Vector sums[ROWS][2] = { 0 };

  EACH_ROW rows[row] =
      product->rows + MIN (first_row + row, product->n_rows - 1) * product->row_bytes;
  for (gsize at = 0; at < n_runs * RUN_BYTES (type); at += RUN_BYTES (type))
    {
#define RUN ((const Run *) (rows[row] + at))
      const Decoded *decoded = (const Decoded *) scratch;
      Ints dots[ROWS][2];

      EACH_ROW EACH_VECTOR dots[row][v] = begin_dot (type, RUN);
      UNROLLED_FULLY
      for (int step = 0; step < steps_of (type); step++)
        EACH_ROW EACH_VECTOR dots[row][v] =
            add_step (type, dots[row][v], decoded->steps[step][v], RUN, step);
      EACH_ROW EACH_VECTOR sums[row][v] = finish_dot (type, sums[row][v], dots[row][v],
                                                      decoded->scales[v], decoded->centres[v], RUN);
      scratch += DECODED_BYTES (type);
#undef RUN
    }
  for (gint64 row = 0; row < MIN (ROWS, product->n_rows - first_row); row++)
    store_sums (product, first_row + row, first, sums[row]);
}

typedef void (*MultiplyPanel) (const GtBlockProduct *product, gint64 first, gint64 n_runs);

INLINE void
multiply (GtBlockType type, const GtBlockProduct *product, MultiplyPanel multiply_panel)
{
  for (gint64 first = 0; first < product->n_outputs; first += PANEL)
    {
      decode_panel (type, product->scratch,
                    product->panels + first * product->n_blocks * FORMAT->n_bytes,
                    product->n_blocks);
      multiply_panel (product, first, product->n_blocks * FORMAT->length / FORMAT->run_length);
    }
}

static GtBlockSizes
get_sizes (GtBlockType type)
{
  return (GtBlockSizes){ (gint64) RUN_BYTES (type), (gint64) DECODED_BYTES (type) };
}

/* clang-format off */

/* Once decoded, formats with the same runs, method and minimum share this code. */
#define DEFINE_PANEL_KERNEL(type) \
  G_NO_INLINE static void \
  multiply_panel_##type (const GtBlockProduct *product, gint64 first, gint64 n_runs) \
  { \
    for (gint64 row = 0; row < product->n_rows; row += ROWS) \
      multiply_strip (type, product, row, first, n_runs); \
  }

#define DEFINE_KERNELS(type, like) \
  static void quantize_row_##type (char *row, const float *values, gint64 length) \
  { quantize_row (type, row, values, length); } \
  static void multiply_row_##type (const GtBlockProduct *product) \
  { multiply_row (type, product); } \
  static void multiply_##type (const GtBlockProduct *product) \
  { multiply (type, product, multiply_panel_##like); } \
  static void dequantize_##type (float *values, const char *block) \
  { dequantize (type, values, block); }

#define EACH_TYPE(X) \
  X (GT_Q8_0, GT_Q8_0) X (GT_Q4_0, GT_Q4_0) X (GT_Q4_1, GT_Q4_1) X (GT_Q5_0, GT_Q4_0) \
  X (GT_Q5_1, GT_Q4_1) X (GT_Q4_K, GT_Q4_1) X (GT_Q5_K, GT_Q4_1) X (GT_Q6_K, GT_Q6_K)

#define TABLE_ROW(type, like) \
  [type] = { get_sizes, quantize_row_##type, multiply_row_##type, multiply_##type, dequantize_##type },

DEFINE_PANEL_KERNEL (GT_Q8_0)
DEFINE_PANEL_KERNEL (GT_Q4_0)
DEFINE_PANEL_KERNEL (GT_Q4_1)
DEFINE_PANEL_KERNEL (GT_Q6_K)
EACH_TYPE (DEFINE_KERNELS)

const GtBlockKernels GT_ISA_NAME (gt_kernel_blocks) = { { EACH_TYPE (TABLE_ROW) } };
/* clang-format on */
