#include "gtensor/model/onnx/heads.h"

#include "gtensor/cpu/attention/cached.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

/* The kernels for caches count keys in 32 bits. */
#define MAX_CACHED_KEYS (1 << 30)

GtTensor *
gt_heads_split (GtTensor *tensor, gint64 n_heads, GError **error)
{
  g_autoptr (GtTensor) split = gt_reshape (
      tensor, GT_INTS (tensor->sizes[0], tensor->sizes[1], n_heads, tensor->sizes[2] / n_heads),
      error);

  return split != NULL ? gt_transpose (split, 1, 2, error) : NULL;
}

GtTensor *
gt_heads_join (GtTensor *heads, GError **error)
{
  g_autoptr (GtTensor) turned = gt_transpose (heads, 1, 2, error);

  return turned != NULL ? gt_flatten (turned, 2, 3, error) : NULL;
}

gboolean
gt_heads_check (const GtTensor *query, const GtTensor *key, const GtTensor *value, GError **error)
{
  if (query->rank != 4 || key->rank != 4 || value->rank != 4 || key->sizes[0] != query->sizes[0]
      || key->sizes[1] == 0 || query->sizes[1] % key->sizes[1] != 0
      || key->sizes[3] != query->sizes[3]
      || !gt_ints_equal ((GtInts){ key->sizes, 3 }, (GtInts){ value->sizes, 3 }))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("queries, keys and values of sizes %s, %s and %s do not match"),
                    GT_SIZES_TEXT (query), GT_SIZES_TEXT (key), GT_SIZES_TEXT (value));
  return gt_sizes_check (GT_INTS (query->sizes[0], query->sizes[1], query->sizes[2], key->sizes[2]),
                         error);
}

GtTensor *
gt_heads_group (GtTensor *heads, gint64 n_groups, GError **error)
{
  const gint64 *sizes = heads->sizes;

  return gt_reshape (heads, GT_INTS (sizes[0], n_groups, sizes[1] / n_groups, sizes[2], sizes[3]),
                     error);
}

GtTensor *
gt_heads_attend_causally (GtTensor *query, GtTensor *key, GtTensor *value, gint64 offset,
                          gint64 window, double scale, GError **error)
{
  if (key->sizes[2] > MAX_CACHED_KEYS)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("the result would be too large"));

  g_autoptr (GtTensor) tokens = gt_transpose (query, 1, 2, error);
  g_autoptr (GtTensor) output =
      tokens != NULL && gt_replace (&tokens, gt_cpu_contiguous (tokens, GT_FLOAT32, error))
          ? gt_tensor_new (
              GT_FLOAT32,
              GT_INTS (query->sizes[0], query->sizes[2], query->sizes[1], value->sizes[3]), error)
          : NULL;
  GtCachedAttention job = { output, tokens, key, value, offset, window, (float) scale };
  return output != NULL && gt_cached_attention_run (&job, error)
             ? gt_transpose (output, 1, 2, error)
             : NULL;
}

static gboolean
hides_nothing (const GtTensor *mask)
{
  gboolean is_zero = mask->dtype == GT_FLOAT32 && mask->is_contiguous;

  for (gint64 i = 0; i < mask->numel && is_zero; i++)
    is_zero = ((const float *) gt_tensor_data (mask))[i] == 0;
  return is_zero;
}

GtTensor *
gt_heads_attend (GtTensor *query, GtTensor *key, GtTensor *value, GtTensor *mask, double scale,
                 GError **error)
{
  GtInts scores = GT_INTS (query->sizes[0], query->sizes[1], query->sizes[2], key->sizes[2]);
  gint64 n_groups = key->sizes[1];

  if (mask != NULL && !gt_sizes_broadcast_to (gt_tensor_sizes (mask), scores))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("a mask of sizes %s does not broadcast to scores of sizes %s"),
                         GT_SIZES_TEXT (mask), GT_TEXT (scores));
  /* A decoder's step. */
  if (query->sizes[2] == 1 && query->dtype == GT_FLOAT32 && query->numel > 0 && value->numel > 0
      && (mask == NULL || hides_nothing (mask)))
    return gt_heads_attend_causally (query, key, value, key->sizes[2] - 1, G_MAXINT64, scale,
                                     error);
  if (n_groups == query->sizes[1])
    return gt_attention (query, key, value, mask, FALSE, scale, error);

  g_autoptr (GtTensor) y = gt_heads_group (query, n_groups, error);
  g_autoptr (GtTensor) keys = y != NULL ? gt_heads_group (key, n_groups, error) : NULL;
  g_autoptr (GtTensor) values = keys != NULL ? gt_heads_group (value, n_groups, error) : NULL;
  g_autoptr (GtTensor) masks = NULL;
  if (values == NULL
      || (mask != NULL
          && !(gt_replace (&masks, gt_expand (mask, scores, error))
               && gt_replace (&masks, gt_heads_group (masks, n_groups, error))))
      || !gt_replace (&y, gt_attention (y, keys, values, masks, FALSE, scale, error)))
    return NULL;
  return gt_flatten (y, 1, 2, error);
}
