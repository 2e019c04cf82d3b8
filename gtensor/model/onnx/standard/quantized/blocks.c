#include "gtensor/model/onnx/standard/quantized/blocks.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

static inline void
unpack (guint8 *to, const guint8 *from, gint64 count, int bits, int sign)
{
  int per_byte = 8 / bits, mask = (1 << bits) - 1;
  gint64 whole = count / per_byte;

  for (gint64 byte = 0; byte < whole; byte++)
    for (int i = 0; i < per_byte; i++)
      to[byte * per_byte + i] = ((from[byte] >> i * bits & mask) ^ sign) - sign;
  for (int i = 0; i < count % per_byte; i++)
    to[whole * per_byte + i] = ((from[whole] >> i * bits & mask) ^ sign) - sign;
}

void
gt_unpack_levels (guint8 *to, const guint8 *from, gint64 count, int bits, gboolean is_signed)
{
  int sign = is_signed ? 1 << (bits - 1) : 0;

  /* Whole tensors have 4 bits, and with that constant the loop is vectorised. */
  if (bits == 4)
    unpack (to, from, count, 4, sign);
  else
    unpack (to, from, count, bits, sign);
}

GtTensor *
gt_unpack_rows (GtTensor *bytes, gint64 length, int bits, GError **error)
{
  g_autoptr (GtTensor) packed = gt_cpu_contiguous (bytes, GT_UINT8, error);
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (bytes));
  shape.sizes[shape.rank - 1] = length;

  GtTensor *levels =
      packed != NULL ? gt_tensor_new (GT_UINT8, gt_shape_sizes (&shape), error) : NULL;
  for (gint64 row = 0; levels != NULL && row * length < levels->numel; row++)
    gt_unpack_levels ((guint8 *) gt_tensor_data (levels) + row * length,
                      (const guint8 *) gt_tensor_data (packed) + row * gt_size_from_end (packed, 1),
                      length, bits, FALSE);
  return levels;
}

GtTensor *
gt_spread_blocks (GtTensor *parameter, gint64 axis, gint64 block_size, gint64 length,
                  GError **error)
{
  g_autoptr (GtTensor) blocks = gt_tensor_new (GT_INT64, GT_INTS (length), error);

  if (blocks == NULL)
    return NULL;
  for (gint64 i = 0; i < length; i++)
    ((gint64 *) gt_tensor_data (blocks))[i] = i / block_size;
  return gt_index_select (parameter, axis, blocks, error);
}
