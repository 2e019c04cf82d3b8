#include "gtensor/cpu/product/weight-formats.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/product/packed-weights.h"
#include "gtensor/cpu/tile.h"

#include <math.h>
#include <string.h>

/* The weights of one tap, with a column for each output from @first on and a row per channel. */
static GtTile
tap_of (const GtTensor *weight, gint64 tap, gint64 first)
{
  gint64 size = gt_dtype_size (weight->dtype);
  gint64 offset = first * weight->strides[0];

  for (int d = weight->rank - 1; d >= 2; tap /= weight->sizes[d--])
    offset += tap % weight->sizes[d] * weight->strides[d];
  return (GtTile){ (char *) gt_tensor_data (weight) + offset * size, weight->dtype,
                   weight->strides[0] * size, weight->strides[1] * size };
}

/* Copies between a panel and @weight, whose elements are taken to be of @dtype. */
static void
copy_panel (const GtPackedWeights *packed, gint64 index, const GtTensor *weight, GtDType dtype,
            gboolean is_packing)
{
  const GtWeightFormat *format = packed->format;
  gint64 size = gt_dtype_size (format->dtype), step = format->interleave;
  gint64 first = gt_packed_weights_first_output (packed, index);
  gint64 n_columns = gt_packed_weights_first_output (packed, index + 1) - first;
  /* Interleaved rows that are neighbours in @weight too move as one word, which is much faster. */
  gboolean moves_words = step > 1 && step * size == sizeof (guint32) && weight->strides[1] == 1
                         && packed->n_channels % step == 0;

  for (gint64 tap = 0; tap < packed->n_taps; tap++)
    for (gint64 channel = 0; channel < (moves_words ? 1 : MIN (step, packed->n_channels));
         channel++)
      {
        gint64 row = tap * packed->n_channels + channel;
        GtTile plain = tap_of (weight, tap, first);
        GtTile panel = {
          .data = gt_packed_weights_panel (packed, index)
                  + ((row - row % step) * packed->width + row % step) * size,
          .dtype = moves_words ? GT_UINT32 : format->dtype,
          .column_stride = step * size,
          .row_stride = step * packed->width * size,
        };

        plain = gt_tile_at (&plain, 0, channel);
        plain.dtype = moves_words ? GT_UINT32 : dtype;
        plain.row_stride *= step;
        gt_tile_copy (is_packing ? &panel : &plain, is_packing ? &plain : &panel, n_columns,
                      gt_ceil_div (packed->n_channels - channel, step));
      }
}

static void
fill_padding (const GtPackedWeights *packed, gint64 index, int byte)
{
  gint64 n_columns = gt_packed_weights_first_output (packed, index + 1)
                     - gt_packed_weights_first_output (packed, index);

  if (n_columns < packed->width || packed->n_taps * packed->n_channels < packed->panel_rows)
    memset (gt_packed_weights_panel (packed, index), byte, packed->panel_bytes);
}

static void
pack_floats (GtPackedWeights *packed, gint64 index, const GtTensor *weight)
{
  fill_padding (packed, index, 0);
  copy_panel (packed, index, weight, weight->dtype, TRUE);
}

static void
unpack_floats (const GtPackedWeights *packed, gint64 index, GtTensor *weight)
{
  copy_panel (packed, index, weight, weight->dtype, FALSE);
}

gboolean
gt_bfloat16_has_subnormals (const guint16 *values, gint64 count)
{
  const guint16 largest = 0x7f;
  guint16 found = FALSE;

  for (gint64 i = 0; i < count; i++)
    found |= (guint16) ((values[i] & G_MAXINT16) - 1) < largest;
  return found;
}

gboolean
gt_floats_fit_float16 (const float *values, gint64 count)
{
  const guint32 extra_bits = (1 << 13) - 1;
  guint32 lost = 0;

  for (gint64 i = 0; i < count; i++)
    {
      float size = fabsf (values[i]);
      guint32 bits;

      memcpy (&bits, &size, sizeof bits);
      /* Adding a half rounds to the step of float16's subnormal numbers. */
      lost |= (bits & extra_bits) | (size > 65504) | (size + 0.5F - 0.5F != size);
    }
  return lost == 0;
}

static void
pack_bfloat16 (GtPackedWeights *packed, gint64 index, const GtTensor *weight)
{
  pack_floats (packed, index, weight);
  if (gt_bfloat16_has_subnormals ((const guint16 *) gt_packed_weights_panel (packed, index),
                                  packed->panel_rows * packed->width))
    packed->has_subnormals = TRUE;
}

static void
pack_int8 (GtPackedWeights *packed, gint64 index, const GtTensor *weight)
{
  gint8 *panel = (gint8 *) gt_packed_weights_panel (packed, index);
  gint64 step = packed->format->interleave, length = packed->width * step;
  int shift = gt_weight_shift (weight->dtype);
  gint32 sums[GT_MAX_PANEL_WIDTH * sizeof (gint32)] = { 0 };

  fill_padding (packed, index, shift);
  copy_panel (packed, index, weight, GT_INT8, TRUE);
  for (gint64 row = 0; row < packed->panel_rows; row += step, panel += length)
    for (gint64 i = 0; i < length; i++)
      sums[i] += panel[i] = (gint8) (panel[i] - shift);
  for (gint64 i = 0; i < length; i++)
    packed->sums[index * packed->width + i / step] += sums[i];
}

GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel_float16);
GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel_bfloat16);
GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel_int8_pairs);
extern const GtPanelKernel gt_kernel_panel_bfloat16_dots_avx512_bf16,
    gt_kernel_panel_int8_quads_avx2, gt_kernel_panel_int8_quads_avx_vnni,
    gt_kernel_panel_int8_quads_avx512, gt_kernel_panel_int8_quads_avx512_vnni,
    gt_kernel_panel_int8_quads_dotprod;

/* Of those with one dtype, the faster comes first. */
/* clang-format off */
static const GtWeightFormat formats[] = {
  { GT_FLOAT32, .interleave = 1, .block_size = 1, .pack = pack_floats, .unpack = unpack_floats,
    .kernels = GT_ISA_BUILDS (gt_kernel_panel_float32) },
  { GT_FLOAT16, .interleave = 1, .block_size = 1, .pack = pack_floats, .unpack = unpack_floats,
    GT_IF_X86 (.kernels[GT_ISA_AVX2] = &gt_kernel_panel_float16_avx2,
               .kernels[GT_ISA_AVX512] = &gt_kernel_panel_float16_avx512)
    GT_IF_ARM (.kernels[GT_ISA_BASELINE] = &gt_kernel_panel_float16_baseline) },
  { GT_BFLOAT16, .interleave = 2, .block_size = 2, .pack = pack_bfloat16, .unpack = unpack_floats,
    .kernels = GT_ISA_BUILDS (gt_kernel_panel_bfloat16),
    GT_IF_X86 (.same_dtype_kernels[GT_ISA_AVX512_BF16] = &gt_kernel_panel_bfloat16_dots_avx512_bf16) },
  { GT_INT8, .interleave = 4, .block_size = 8, .pack = pack_int8,
    GT_IF_X86 (.kernels[GT_ISA_AVX2] = &gt_kernel_panel_int8_quads_avx2,
               .kernels[GT_ISA_AVX_VNNI] = &gt_kernel_panel_int8_quads_avx_vnni,
               .kernels[GT_ISA_AVX512] = &gt_kernel_panel_int8_quads_avx512,
               .kernels[GT_ISA_AVX512_VNNI] = &gt_kernel_panel_int8_quads_avx512_vnni)
    GT_IF_ARM (.kernels[GT_ISA_DOTPROD] = &gt_kernel_panel_int8_quads_dotprod) },
  { GT_INT8, .interleave = 2, .block_size = 4, .pack = pack_int8,
    .kernels = GT_ISA_BUILDS (gt_kernel_panel_int8_pairs) },
};
/* clang-format on */

const GtWeightFormat *const gt_float32_weight_format = &formats[0];

/* NULL if there is none. */
static const GtWeightFormat *
find_fastest (GtDType dtype)
{
  for (const GtWeightFormat *format = formats; format < formats + G_N_ELEMENTS (formats); format++)
    if (format->dtype == dtype && gt_isa_find_build (format->kernels) != NULL)
      return format;
  return NULL;
}

const GtWeightFormat *
gt_weight_format_for_floats (GtDType dtype)
{
  return (dtype != GT_INT8 ? find_fastest (dtype) : NULL) ?: gt_float32_weight_format;
}

const GtWeightFormat *
gt_weight_format_for_int8 (gboolean is_fastest)
{
  return is_fastest ? find_fastest (GT_INT8) : &formats[G_N_ELEMENTS (formats) - 1];
}
