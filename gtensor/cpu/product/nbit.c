#include "gtensor/cpu/product/nbit.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/tile.h"

#include <string.h>

/* The sum of a longer block's products would not be exact as a float. */
#define MAX_ROUNDED_BLOCK 4096

GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel_2_bits);
GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel_4_bits);
GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel_8_bits);
GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel_table);
GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel_4_bit_dots);
extern const GtPanelKernel gt_kernel_panel_4_bit_dots_avx_vnni,
    gt_kernel_panel_4_bit_dots_avx512_vnni, gt_kernel_panel_4_bit_dots_dotprod;

enum
{
  TWO_BITS,
  FOUR_BITS,
  EIGHT_BITS,
  TABLE,
  FOUR_BIT_DOTS,
};

/* clang-format off */
static const GtWeightFormat formats[] = {
  [TWO_BITS] = { GT_UINT32, .kernels = GT_ISA_BUILDS (gt_kernel_panel_2_bits) },
  [FOUR_BITS] = { GT_UINT32, .kernels = GT_ISA_BUILDS (gt_kernel_panel_4_bits) },
  [EIGHT_BITS] = { GT_UINT32, .kernels = GT_ISA_BUILDS (gt_kernel_panel_8_bits) },
  [TABLE] = { GT_UINT32, .kernels = GT_ISA_BUILDS (gt_kernel_panel_table) },
  [FOUR_BIT_DOTS] = { GT_UINT32, .kernels[GT_ISA_BASELINE] = &gt_kernel_panel_4_bit_dots_baseline,
    GT_IF_X86 (.kernels[GT_ISA_AVX2] = &gt_kernel_panel_4_bit_dots_avx2,
               .kernels[GT_ISA_AVX_VNNI] = &gt_kernel_panel_4_bit_dots_avx_vnni,
               .kernels[GT_ISA_AVX512] = &gt_kernel_panel_4_bit_dots_avx512,
               .kernels[GT_ISA_AVX512_VNNI] = &gt_kernel_panel_4_bit_dots_avx512_vnni)
    GT_IF_ARM (.kernels[GT_ISA_DOTPROD] = &gt_kernel_panel_4_bit_dots_dotprod) },
};
/* clang-format on */

void
gt_nbit_matrix_clear (GtNbitMatrix *matrix)
{
  g_clear_pointer (&matrix->levels, gt_unref);
  g_clear_pointer (&matrix->scales, gt_unref);
  g_clear_pointer (&matrix->zero_points, gt_unref);
}

static const GtWeightFormat *
choose_format (const GtNbitMatrix *matrix, gint64 block_length)
{
  if (matrix->table != NULL)
    return &formats[TABLE];
  if (matrix->bits != 4)
    return &formats[matrix->bits == 2 ? TWO_BITS : EIGHT_BITS];
  return &formats[matrix->may_round_input && block_length % GT_NBIT_RUN == 0
                          && block_length <= MAX_ROUNDED_BLOCK
                      ? FOUR_BIT_DOTS
                      : FOUR_BITS];
}

/* What makes signed levels unsigned. */
static int
get_shift (const GtNbitMatrix *matrix)
{
  return matrix->levels->dtype == GT_INT8 ? 1 << (matrix->bits - 1) : 0;
}

/* Columns @first on of @matrix's transpose. */
static GtTile
columns_of (const GtTensor *matrix, gint64 first, gint64 row)
{
  gint64 size = gt_dtype_size (matrix->dtype);
  GtTile all = { gt_tensor_data (matrix), matrix->dtype, matrix->strides[0] * size,
                 matrix->strides[1] * size };

  return gt_tile_at (&all, first, row);
}

/* The channels from @start to @end, for outputs @first on. @words start as zeros. */
static void
pack_levels (const GtNbitMatrix *matrix, guint32 *words, gint64 width, gint64 first,
             gint64 n_columns, gint64 start, gint64 end)
{
  int bits = matrix->bits, per_word = 32 / bits, shift = get_shift (matrix);
  GtTile levels = columns_of (matrix->levels, first, matrix->is_packed ? start * bits / 8 : start);

  if (matrix->is_packed)
    {
      levels.dtype = GT_UINT32;
      levels.row_stride = sizeof (guint32);
      for (gint64 word = 0; word < gt_ceil_div (end - start, per_word); word++)
        for (gint64 column = 0; column < n_columns; column++)
          memcpy (&words[word * width + column], gt_tile_at (&levels, column, word).data,
                  sizeof (guint32));
      return;
    }
  for (gint64 i = 0; i < end - start; i++, levels.data += levels.row_stride)
    {
      guint32 *row = words + i / per_word * width;
      int place = (int) (i % per_word) * bits;

      for (gint64 column = 0; column < n_columns; column++)
        row[column] |= (guint32) (guint8) (levels.data[column * levels.column_stride] + shift)
                       << place;
    }
}

typedef struct
{
  const GtPackedWeights *packed;
  const GtNbitMatrix *matrix;
  GCancellable *cancellable;
} Packing;

/* Returns where the panel goes on. */
static char *
pack_parameters (char *to, GtDType dtype, const GtTensor *values, gint64 first, gint64 block,
                 gint64 n_columns, gint64 width)
{
  GtTile from = columns_of (values, first, block), row = gt_tile_packed (to, dtype, width);

  gt_tile_copy (&row, &from, n_columns, 1);
  return to + row.row_stride;
}

static void
pack_panel (gint64 index, int thread, gpointer data)
{
  const Packing *packing = data;
  const GtPackedWeights *packed = packing->packed;
  const GtNbitMatrix *matrix = packing->matrix;
  const GtNbitLayout *layout = &packed->layout;
  gint64 width = packed->width, first = index * width, length = layout->block_length;
  gint64 n_columns = MIN (width, packed->n_outputs - first);
  char *panel = gt_packed_weights_panel (packed, index);
  gint64 at = 0;

  if (g_cancellable_is_cancelled (packing->cancellable))
    return;
  memset (panel, 0, packed->panel_bytes);
  for (gint64 start = 0; start < packed->n_channels; start += length)
    {
      char *to = pack_parameters (panel + at, layout->scale_size == 2 ? GT_FLOAT16 : GT_FLOAT32,
                                  matrix->scales, first, start / length, n_columns, width);

      if (layout->zero_point_size == 1)
        {
          guint8 *zero_points = (guint8 *) to;

          to = pack_parameters (to, matrix->zero_points->dtype, matrix->zero_points, first,
                                start / length, n_columns, width);
          for (gint64 column = 0; column < n_columns; column++)
            zero_points[column] += get_shift (matrix);
        }
      else if (layout->zero_point_size > 0)
        to = pack_parameters (to, GT_FLOAT32, matrix->zero_points, first, start / length, n_columns,
                              width);
      pack_levels (matrix, (guint32 *) to, width, first, n_columns, start,
                   MIN (start + length, packed->n_channels));
      at = to - panel + length * matrix->bits / 8 * width;
    }
}

GtPackedWeights *
gt_packed_weights_new_nbit (const GtNbitMatrix *matrix, GCancellable *cancellable, GError **error)
{
  g_autoptr (GtPackedWeights) packed =
      gt_packed_weights_new_empty (GT_INTS (matrix->n_outputs, matrix->n_channels), 1);
  const GtTensor *zero_points = matrix->zero_points;
  GtNbitLayout *layout = &packed->layout;

  packed->panel_rows = gt_round_up (matrix->n_channels, GT_NBIT_RUN);
  *layout = (GtNbitLayout){
    .n_channels = matrix->n_channels,
    .block_length =
        matrix->block_length < matrix->n_channels ? matrix->block_length : packed->panel_rows,
    .scale_size = matrix->scales->dtype == GT_FLOAT16 ? 2 : 4,
    .zero_point_size = zero_points == NULL                     ? 0
                       : gt_dtype_is_byte (zero_points->dtype) ? 1
                                                               : 4,
    .zero_point = (float) (matrix->zero_point + get_shift (matrix)),
    .table = matrix->table,
  };
  packed->format = choose_format (matrix, layout->block_length);
  packed->kernel = gt_isa_find_build (packed->format->kernels);
  packed->panel_bytes = packed->width
                        * (gt_ceil_div (matrix->n_channels, layout->block_length)
                               * (layout->scale_size + layout->zero_point_size)
                           + packed->panel_rows * matrix->bits / 8);
  if ((packed->data = gt_alloc_n (packed->total_panels, packed->panel_bytes, error)) == NULL)
    return NULL;
  gt_parallel_tasks (packed->total_panels, gt_threads_for (matrix->levels->numel, GT_GRAIN),
                     pack_panel, &(Packing){ packed, matrix, cancellable });
  return g_cancellable_set_error_if_cancelled (cancellable, error) ? NULL
                                                                   : g_steal_pointer (&packed);
}

typedef struct
{
  const GtPackedWeights *weights;
  const GtTensor *floats, *rows;
} Rounding;

static void
round_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Rounding *job = data;

  for (gint64 row = begin; row < end; row++)
    job->weights->kernel->round_row (
        (char *) ((gint32 *) gt_tensor_data (job->rows) + row * job->rows->sizes[1]),
        (const float *) gt_tensor_data (job->floats) + row * job->weights->n_channels,
        &job->weights->layout);
}

GtTensor *
gt_nbit_round_rows (const GtPackedWeights *weights, GtTensor *input, GError **error)
{
  gint64 n_rows = input->numel / weights->n_channels;
  gint64 row_bytes = gt_ceil_div (weights->n_channels, weights->layout.block_length)
                         * (gint64) sizeof (GtRoundedBlock)
                     + weights->panel_rows;
  g_autoptr (GtTensor) floats = gt_cpu_contiguous (input, GT_FLOAT32, error);
  GtTensor *rows =
      floats != NULL
          ? gt_tensor_new (GT_INT32, GT_INTS (n_rows, row_bytes / (gint64) sizeof (gint32)), error)
          : NULL;

  if (rows != NULL)
    gt_parallel_for (n_rows, gt_threads_for (input->numel, GT_GRAIN / 2), round_range,
                     &(Rounding){ weights, floats, rows });
  return rows;
}
