#include "gtensor/autograd/history.h"
#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/core/overlap.h"
#include "gtensor/cpu/attention/cached.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/ops/dispatch/output.h"
#include "gtensor/ops/operators.h"

#include <math.h>

/* The kernels count keys in 32 bits. */
#define MAX_POSITIONS (1 << 30)

enum
{
  QUERY,
  KEY,
  VALUE,
  KEY_CACHE,
  VALUE_CACHE,
  N_OPERANDS
};

/* Each of rank 4, and strided. The first three are contiguous float32, apart from the caches. */
typedef struct
{
  GtTensor *at[N_OPERANDS];
} Operands;

static void
operands_clear (Operands *operands)
{
  for (int i = 0; i < N_OPERANDS; i++)
    gt_unref (operands->at[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Operands, operands_clear)

/* Whether the sizes are the batch of @query, if it has one, and then these. */
static gboolean
has_sizes (const GtTensor *tensor, const GtTensor *query, gint64 a, gint64 b, gint64 c)
{
  const gint64 sizes[] = { query->sizes[0], a, b, c };

  return gt_ints_equal (gt_tensor_sizes (tensor), (GtInts){ sizes + 4 - query->rank, query->rank });
}

static gboolean
check_sizes (GtTensor *const *given, gint64 offset, GError **error)
{
  const GtTensor *query = given[QUERY], *key = given[KEY], *value = given[VALUE];
  gboolean has_ranks = (query->rank == 3 || query->rank == 4) && key->rank == query->rank
                       && value->rank == key->rank;
  gint64 n_tokens = has_ranks ? gt_size_from_end (query, 3) : 0;
  gint64 n_heads = has_ranks ? gt_size_from_end (key, 2) : 0;

  if (!has_ranks || !has_sizes (key, query, n_tokens, n_heads, gt_size_from_end (query, 1))
      || !has_sizes (value, query, n_tokens, n_heads, gt_size_from_end (value, 1))
      || gt_size_from_end (query, 1) == 0 || n_heads == 0
      || gt_size_from_end (query, 2) % n_heads != 0)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("queries, keys and values of sizes %s, %s and %s do not match"),
                    GT_SIZES_TEXT (query), GT_SIZES_TEXT (key), GT_SIZES_TEXT (value));

  for (int i = KEY; i <= VALUE; i++)
    {
      const GtTensor *cache = given[i - KEY + KEY_CACHE];
      gint64 capacity = cache->rank >= 2 ? gt_size_from_end (cache, 2) : 0;

      if (!has_sizes (cache, query, n_heads, capacity, gt_size_from_end (given[i], 1)) || offset < 0
          || offset > MIN (capacity, MAX_POSITIONS) - n_tokens)
        return gt_fail (error, GT_ERROR_SHAPE,
                        _ ("a cache of sizes %s cannot take tokens of sizes %s at offset %" PRId64),
                        GT_SIZES_TEXT (cache), GT_SIZES_TEXT (given[i]), offset);
    }
  return TRUE;
}

/* Float64 would silently lose its precision. */
static gboolean
check_dtypes (GtTensor *const *given, GError **error)
{
  for (int i = 0; i < N_OPERANDS; i++)
    if (gt_dtype_for_compute (given[i]->dtype) != GT_FLOAT32)
      return gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold floats of 16 or 32 bits, not %s"),
                      gt_op_cached_attention.params[i].name, gt_dtype_name (given[i]->dtype));
  return TRUE;
}

/* Counts as the start of the writes. */
static gboolean
check_caches (GtTensor *keys, GtTensor *values, GError **error)
{
  if (!gt_tensor_check_strided (keys, error) || !gt_tensor_check_strided (values, error))
    return FALSE;
  if (gt_tensor_get_overlap (keys, values) == GT_OVERLAP_EXACT && keys->numel > 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the keys and the values need a cache each"));
  if (gt_history_is_tracked (keys) || gt_history_is_tracked (values))
    return gt_fail (error, GT_ERROR_STATE, _ ("a cache cannot require a gradient"));
  return gt_output_check (keys, GT_FLOAT32, error) && gt_output_check (values, GT_FLOAT32, error);
}

static GtTensor *
add_batch (GtTensor *tensor, GError **error)
{
  if (tensor->rank == 4)
    return gt_ref (tensor);

  const gint64 *sizes = tensor->sizes, *strides = tensor->strides;
  return gt_tensor_new_view (tensor,
                             &(GtGeometry){ 4,
                                            tensor->offset,
                                            { 1, sizes[0], sizes[1], sizes[2] },
                                            { 0, strides[0], strides[1], strides[2] } },
                             error);
}

static GtTensor *
prepare (GtTensor *const *given, int index, GError **error)
{
  g_autoptr (GtTensor) tensor = gt_tensor_to_dense (given[index], error);
  if (tensor == NULL || index >= KEY_CACHE)
    return tensor != NULL ? add_batch (tensor, error) : NULL;

  gboolean may_be_overwritten =
      gt_tensor_get_overlap (tensor, given[KEY_CACHE]) != GT_OVERLAP_NONE
      || gt_tensor_get_overlap (tensor, given[VALUE_CACHE]) != GT_OVERLAP_NONE;
  return gt_replace (&tensor, (may_be_overwritten ? gt_cpu_clone
                                                  : gt_cpu_contiguous) (tensor, GT_FLOAT32, error))
             ? add_batch (tensor, error)
             : NULL;
}

static void
write_tokens (GtTensor *cache, const GtTensor *tokens, gint64 offset)
{
  gint64 size = gt_dtype_size (cache->dtype), length = tokens->sizes[3];

  for (gint64 sample = 0; sample < tokens->sizes[0] && tokens->numel > 0; sample++)
    for (gint64 head = 0; head < tokens->sizes[2]; head++)
      {
        gint64 start =
            sample * cache->strides[0] + head * cache->strides[1] + offset * cache->strides[2];
        GtTile to = { (char *) gt_tensor_data (cache) + start * size, cache->dtype,
                      cache->strides[3] * size, cache->strides[2] * size };
        GtTile all =
            gt_tile_packed (gt_tensor_data (tokens), GT_FLOAT32, tokens->sizes[2] * length);
        GtTile from = gt_tile_at (&all, head * length, sample * tokens->sizes[1]);

        gt_tile_copy (&to, &from, length, tokens->sizes[1]);
      }
}

GtTensor *
gt_cached_attention_impl (const GtCall *call, GtTensor *self, GtTensor *key, GtTensor *value,
                          GtTensor *key_cache, GtTensor *value_cache, gint64 offset, gint64 window,
                          double scale, GError **error)
{
  GtTensor *const given[] = { self, key, value, key_cache, value_cache };
  g_auto (Operands) operands = { { NULL } };
  GtShape shape;

  if (window < 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“%s” cannot be negative, but is %" PRId64),
                         "window", window);
  if (!check_sizes (given, offset, error) || !check_dtypes (given, error)
      || !check_caches (key_cache, value_cache, error))
    return NULL;
  for (int i = 0; i < N_OPERANDS; i++)
    if (!gt_replace (&operands.at[i], prepare (given, i, error)))
      return NULL;
  gt_shape_init (&shape, gt_tensor_sizes (self));
  shape.sizes[shape.rank - 1] = gt_size_from_end (value, 1);

  g_autoptr (GtTensor) result = gt_tensor_new (GT_FLOAT32, gt_shape_sizes (&shape), error);
  g_autoptr (GtTensor) output = result != NULL ? add_batch (result, error) : NULL;
  if (output == NULL)
    return NULL;

  GtCachedAttention job = {
    .output = output,
    .query = operands.at[QUERY],
    .keys = operands.at[KEY_CACHE],
    .values = operands.at[VALUE_CACHE],
    .offset = offset,
    .window = window > 0 ? window : G_MAXINT64,
    .scale = (float) (scale != 0 ? scale : 1 / sqrt ((double) gt_size_from_end (self, 1))),
  };
  write_tokens (job.keys, operands.at[KEY], offset);
  write_tokens (job.values, operands.at[VALUE], offset);
  if (output->numel > 0 && !gt_cached_attention_run (&job, error))
    return NULL;
  return gt_cpu_contiguous (result, call->dtype, error);
}
