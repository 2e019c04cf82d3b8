#include "gtensor/model/onnx/microsoft/heads.h"

#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/dispatch/formula.h"

#include <math.h>

GtTensor *
gt_step_split_heads (const GtStep *step, int index, GtTensor *tensor, gint64 n_heads,
                     GError **error)
{
  if (tensor->rank != 3 || n_heads < 1 || tensor->sizes[2] % n_heads != 0)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("“%s” has sizes %s, which are not those of %" PRId64 " heads"),
                         step->node->inputs[index]->name, GT_SIZES_TEXT (tensor), n_heads);
  return gt_heads_split (tensor, n_heads, error);
}

double
gt_node_get_scale (const GtNode *node, const GtTensor *query)
{
  double scale = gt_node_get_float (node, "scale", 0);

  return scale != 0 ? scale : 1 / sqrt ((double) MAX (query->sizes[3], 1));
}

GtTensor *
gt_heads_multiply (GtTensor *left, GtTensor *right, GError **error)
{
  g_autoptr (GtTensor) y = gt_heads_group (left, right->sizes[1], error);
  g_autoptr (GtTensor) shared = y != NULL ? gt_unsqueeze (right, 2, error) : NULL;

  return shared != NULL && gt_replace (&y, gt_cast (y, GT_FLOAT32, error))
                 && gt_replace (&y, gt_matmul (y, shared, error))
             ? gt_flatten (y, 1, 2, error)
             : NULL;
}

GtTensor *
gt_heads_score (GtTensor *query, GtTensor *key, double scale, GError **error)
{
  g_autoptr (GtTensor) y = gt_transpose (key, 2, 3, error);

  return y != NULL && gt_replace (&y, gt_heads_multiply (query, y, error))
                 && gt_rewrite_real (&y, &gt_op_mul, scale, error)
             ? g_steal_pointer (&y)
             : NULL;
}

/* Each diagonal has one value, so it is a view of those. */
GtTensor *
gt_causal_mask_new (gint64 n_queries, gint64 n_keys, gint64 offset, gint64 window, GError **error)
{
  g_autoptr (GtTensor) diagonals = gt_tensor_new (GT_FLOAT32, GT_INTS (n_queries + n_keys), error);

  if (diagonals == NULL)
    return NULL;
  for (gint64 i = 0; i < diagonals->numel; i++)
    {
      gint64 distance = offset + n_queries - i;

      ((float *) gt_tensor_data (diagonals))[i] =
          distance >= 0 && distance < window ? 0 : -INFINITY;
    }
  return gt_tensor_new_view (
      diagonals, &(GtGeometry){ 2, n_queries, { n_queries, n_keys }, { -1, 1 } }, error);
}

GtTensor *
gt_step_rotate (const GtStep *step, GtTensor *heads, GtTensor *positions, int cosines,
                gboolean is_interleaved, GError **error)
{
  GtSteps *steps = &(GtSteps){ NULL };
  GtTensor *tables[2];

  for (int i = 0; i < 2; i++)
    tables[i] = DO (unsqueeze, DO (embedding, positions, gt_step_tensor (step, cosines + i)), 1);
  return gt_steps_return (steps, DO (rotary_embedding, heads, tables[0], tables[1], is_interleaved),
                          error);
}

GtTensor *
gt_positions_new (const gint64 *firsts, gint64 n_rows, gint64 length, GError **error)
{
  GtTensor *positions = gt_tensor_new (GT_INT64, GT_INTS (n_rows, length), error);

  for (gint64 i = 0; positions != NULL && i < positions->numel; i++)
    ((guint64 *) gt_tensor_data (positions))[i] = (guint64) firsts[i / length] + i % length;
  return positions;
}
