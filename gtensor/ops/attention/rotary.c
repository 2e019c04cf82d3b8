/* Rotary position embedding and its gradient. */
#include "gtensor/cpu/attention/rotary.h"

#include "gtensor/cpu/lanes.h"
#include "gtensor/ops/dispatch/formula.h"

/* The arguments. */
enum
{
  INPUT,
  COSINES,
  SINES,
  IS_INTERLEAVED
};

/* A view of the first (0) or the second (1) feature of each pair. */
static GtTensor *
get_half (GtTensor *features, gint64 n_pairs, gboolean is_interleaved, int half, GError **error)
{
  return is_interleaved ? gt_slice_dim (features, -1, half, 2 * n_pairs, 2, error)
                        : gt_narrow (features, -1, half * n_pairs, n_pairs, error);
}

/* Checks a table against the @sizes of one half, and gives it as many dimensions. */
static GtTensor *
prepare_table (const char *name, GtTensor *table, GtInts sizes, GError **error)
{
  if (gt_dtype_category (table->dtype) != GT_CATEGORY_FLOAT)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("“%s” must hold floats, not %s"), name,
                         gt_dtype_name (table->dtype));
  if (table->rank == 0 || table->sizes[table->rank - 1] != sizes.values[sizes.length - 1]
      || !gt_sizes_broadcast_to (gt_tensor_sizes (table), sizes))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("“%s” gives angles of sizes %s, not %s"), name,
                         GT_SIZES_TEXT (table), GT_TEXT (sizes));
  if ((gsize) table->rank == sizes.length)
    return gt_ref (table);
  return gt_expand (table, sizes, error);
}

GtTensor *
gt_rotary_embedding_impl (const GtCall *call, GtTensor *self, GtTensor *cos, GtTensor *sin,
                          gboolean interleaved, GError **error)
{
  gint64 n_features = self->rank > 0 ? self->sizes[self->rank - 1] : 0;
  gint64 n_pairs = cos->rank > 0 ? cos->sizes[cos->rank - 1] : 1;
  GtDType dtype = gt_dtype_for_compute (self->dtype);
  GtShape half;

  if (self->rank == 0 || 2 * n_pairs > n_features)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("cannot rotate %" PRId64 " of a head's %" PRId64 " features in pairs"),
                         2 * n_pairs, n_features);
  gt_shape_init (&half, gt_tensor_sizes (self));
  half.sizes[half.rank - 1] = n_pairs;

  g_autoptr (GtTensor) cosines = prepare_table ("cos", cos, gt_shape_sizes (&half), error);
  g_autoptr (GtTensor) sines =
      cosines != NULL ? prepare_table ("sin", sin, gt_shape_sizes (&half), error) : NULL;
  g_autoptr (GtTensor) result =
      sines != NULL ? gt_tensor_new_ordered_like (self->dtype, gt_tensor_sizes (self), self, error)
                    : NULL;
  if (result == NULL)
    return NULL;

  GtLanes lanes = {
    .func = GT_ISA_SELECT (gt_kernel_rotate)->loops[dtype],
    .data = &interleaved,
    .dim = self->rank - 1,
    .n_outputs = 1,
    .n_operands = 4,
    .operands = { result, self, cosines, sines },
    .dtypes = { dtype, dtype, dtype, dtype },
  };
  return gt_lanes_run (&lanes, error) ? g_steal_pointer (&result) : NULL;
}

GT_FORMULA (rotary_embedding,
            .reads = { GT_ARG (COSINES) | GT_ARG (SINES), GT_ARG (INPUT), GT_ARG (INPUT) })
{
  gboolean is_interleaved = back->args[IS_INTERLEAVED].boolean;
  gint64 n_pairs = OPERAND (COSINES)->sizes[OPERAND (COSINES)->rank - 1];

  if (position == INPUT)
    return DO (rotary_embedding, back->grad, OPERAND (COSINES), DO (neg, OPERAND (SINES)),
               is_interleaved);

  GtTensor *x[2], *grad[2];
  for (int half = 0; half < 2; half++)
    {
      x[half] = gt_steps_keep (
          steps, get_half (OPERAND (INPUT), n_pairs, is_interleaved, half, &steps->latest_error));
      grad[half] = gt_steps_keep (
          steps, get_half (back->grad, n_pairs, is_interleaved, half, &steps->latest_error));
    }
  return position == COSINES ? DO (add, DO (mul, grad[0], x[0]), DO (mul, grad[1], x[1]))
                             : DO (sub, DO (mul, grad[1], x[0]), DO (mul, grad[0], x[1]));
}
