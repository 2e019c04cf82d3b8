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

gboolean
gt_attention_mask_row (const GtAttention *job, gpointer scores, gint64 count, GtTile mask,
                       gpointer mask_memory)
{
  GtDType dtype = job->output->dtype;
  GtDType mask_dtype = mask.dtype == GT_BOOL ? GT_BOOL : dtype;

  if (mask.data != NULL && !gt_tile_has_plain_rows (&mask, mask_dtype))
    {
      GtTile copy = gt_tile_packed (mask_memory, mask_dtype, count);

      gt_tile_copy (&copy, &mask, count, 1);
      mask = copy;
    }
  return GT_ISA_SELECT (gt_kernel_mask_scores)
      ->loops[dtype](scores, count, job->scale, mask.data, mask_dtype != GT_BOOL);
}
