#include "gtensor/cpu/attention/attention.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

#include <math.h>

static gboolean
broadcast_batch (GtShape *shape, const GtTensor *tensor)
{
  return tensor->rank >= 2
         && gt_shape_broadcast (shape, (GtInts){ tensor->sizes, tensor->rank - 2 }, NULL);
}

static GtTensor *
expand_mask (GtTensor *mask, GtInts sizes, GError **error)
{
  if (mask->dtype != GT_BOOL && gt_dtype_category (mask->dtype) != GT_CATEGORY_FLOAT)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("the mask must hold bools or floats, not %s"),
                         gt_dtype_name (mask->dtype));
  if (!gt_sizes_broadcast_to (gt_tensor_sizes (mask), sizes))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("a mask of sizes %s does not broadcast to scores of sizes %s"),
                         GT_SIZES_TEXT (mask), GT_TEXT (sizes));
  return gt_expand (mask, sizes, error);
}

/* If the query is a transposed (batch, tokens, heads, features) tensor, the output gets that layout
 * too, so that merging the heads needs no copy. */
static GtTensor *
new_output (const GtTensor *query, GtDType dtype, GtInts sizes, GError **error)
{
  if (query->rank != 4 || sizes.length != 4 || query->strides[1] >= query->strides[2])
    return gt_tensor_new (dtype, sizes, error);

  g_autoptr (GtTensor) joined = gt_tensor_new (
      dtype, GT_INTS (sizes.values[0], sizes.values[2], sizes.values[1], sizes.values[3]), error);
  return joined != NULL ? gt_transpose (joined, 1, 2, error) : NULL;
}

GtTensor *
gt_attention_impl (const GtCall *call, GtTensor *self, GtTensor *key, GtTensor *value,
                   GtTensor *mask, gboolean is_causal, double scale, GError **error)
{
  g_autoptr (GtTensor) expanded = NULL;
  GtShape shape = { .rank = 0 };

  if (!broadcast_batch (&shape, self) || !broadcast_batch (&shape, key)
      || !broadcast_batch (&shape, value) || gt_size_from_end (self, 1) != gt_size_from_end (key, 1)
      || gt_size_from_end (key, 2) != gt_size_from_end (value, 2))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("queries, keys and values of sizes %s, %s and %s do not match"),
                         GT_SIZES_TEXT (self), GT_SIZES_TEXT (key), GT_SIZES_TEXT (value));

  shape.sizes[shape.rank++] = gt_size_from_end (self, 2);
  shape.sizes[shape.rank++] = gt_size_from_end (key, 2);
  if (mask != NULL && (expanded = expand_mask (mask, gt_shape_sizes (&shape), error)) == NULL)
    return NULL;

  shape.sizes[shape.rank - 1] = gt_size_from_end (value, 1);
  g_autoptr (GtTensor) output =
      new_output (self, gt_dtype_for_compute (call->dtype), gt_shape_sizes (&shape), error);
  if (output == NULL)
    return NULL;

  if (scale == 0)
    scale = 1 / sqrt ((double) MAX (gt_size_from_end (self, 1), 1));
  if (output->numel == 0 || value->numel == 0)
    gt_cpu_fill_int (output, 0);
  else if (!gt_attention_run (&(GtAttention){ .output = output,
                                              .query = self,
                                              .key = key,
                                              .value = value,
                                              .mask = expanded,
                                              .is_causal = is_causal,
                                              .scale = scale },
                              error))
    return NULL;
  return output->dtype == call->dtype ? g_steal_pointer (&output)
                                      : gt_cpu_clone (output, call->dtype, error);
}
