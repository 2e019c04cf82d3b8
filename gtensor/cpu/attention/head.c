#include "gtensor/cpu/attention/head.h"

#include "gtensor/cpu/product/matmul.h"

GtTile
gt_attention_head (const GtAttention *job, const GtTensor *tensor, gint64 head, gint64 first)
{
  const GtTensor *output = job->output;
  GtTile tile = gt_matmul_tile (tensor);

  for (int d = tensor->rank - 3, place = output->rank - 3; d >= 0; d--, place--)
    {
      if (tensor->sizes[d] > 1)
        tile.data += head % tensor->sizes[d] * tensor->strides[d] * gt_dtype_size (tensor->dtype);
      head /= output->sizes[place];
    }
  return gt_tile_at (&tile, 0, first);
}
