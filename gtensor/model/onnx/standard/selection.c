/* Operators whose results have sizes that depend on the elements. */
#include "gtensor/model/onnx/apply.h"

static gboolean
has_axis (const GtStep *step)
{
  return gt_node_find_attribute (step->node, "axis", GT_ATTRIBUTE_INT) != NULL;
}

/* Input 0, which is flattened if the node names no axis. */
static GtTensor *
take_along_axis (GtStep *step, int *axis, GError **error)
{
  *axis = has_axis (step) ? gt_step_get_axis (step, 0, error) : 0;
  if (*axis < 0)
    return NULL;
  return has_axis (step) ? gt_step_take (step, 0)
                         : gt_flatten (gt_step_tensor (step, 0), 0, -1, error);
}

static gboolean
run_compress (GtStep *step, GError **error)
{
  int axis;
  g_autoptr (GtTensor) x =
      gt_step_expect (step, GT_INPUTS ({ GT_ANY_REAL }, { GT_ANY_REAL, .rank = 1 }), error)
          ? take_along_axis (step, &axis, error)
          : NULL;
  g_autoptr (GtTensor) kept = x != NULL ? gt_nonzero (gt_step_tensor (step, 1), error) : NULL;

  return kept != NULL && gt_replace (&kept, gt_select (kept, 1, 0, error))
         && gt_step_give (step, 0, gt_index_select (x, axis, kept, error));
}

/* A scalar has no coordinates, so its result has no rows. */
static gboolean
run_non_zero (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  g_autoptr (GtTensor) places = x->rank > 0 ? gt_ref (x) : gt_unsqueeze (x, 0, error);

  return places != NULL && gt_replace (&places, gt_nonzero (places, error))
         && gt_replace (&places, gt_narrow (places, 1, 0, x->rank, error))
         && gt_step_give (step, 0, gt_transpose (places, 0, 1, error));
}

/* What gt_unique_all() gives. */
typedef struct
{
  GtTensor *values;
  GtTensor *firsts;
  GtTensor *inverse;
  GtTensor *counts;
} Distinct;

static void
distinct_clear (Distinct *distinct)
{
  g_clear_pointer (&distinct->values, gt_unref);
  g_clear_pointer (&distinct->firsts, gt_unref);
  g_clear_pointer (&distinct->inverse, gt_unref);
  g_clear_pointer (&distinct->counts, gt_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Distinct, distinct_clear)

static gboolean
distinct_find (Distinct *distinct, GtTensor *keys, GError **error)
{
  distinct_clear (distinct);
  distinct->values =
      gt_unique_all (keys, &distinct->firsts, &distinct->inverse, &distinct->counts, error);
  return distinct->values != NULL;
}

/* Joins each two columns of the ranks in @distinct into one, as the digits of a number. */
static GtTensor *
pair_columns (const Distinct *distinct, GError **error)
{
  gint64 n_columns = distinct->inverse->sizes[1];
  g_autoptr (GtTensor) base = gt_int_scalar (distinct->values->numel, error);
  g_autoptr (GtTensor) ranks = base != NULL ? gt_pad (distinct->inverse, GT_INTS (0, n_columns % 2),
                                                      GT_PAD_MODE_CONSTANT, NULL, error)
                                            : NULL;
  g_autoptr (GtTensor) low =
      ranks != NULL ? gt_slice_dim (ranks, 1, 1, G_MAXINT64, 2, error) : NULL;
  g_autoptr (GtTensor) pairs =
      low != NULL ? gt_slice_dim (ranks, 1, 0, G_MAXINT64, 2, error) : NULL;

  return pairs != NULL && gt_rewrite (&pairs, &gt_op_mul, base, error)
                 && gt_rewrite (&pairs, &gt_op_add, low, error)
             ? g_steal_pointer (&pairs)
             : NULL;
}

/* Finds the distinct slices of @x along @axis. Ranking pairs of neighbours keeps the slices' order
 * and halves their length, until each is one number. */
static gboolean
distinct_find_slices (Distinct *distinct, GtTensor *x, int axis, GError **error)
{
  g_autoptr (GtTensor) keys =
      x->numel > 0 ? gt_movedim (x, GT_INTS (axis), GT_INTS (0), error)
                   : gt_zeros (GT_INTS (x->sizes[axis]), GT_BOOL, GT_LAYOUT_STRIDED, error);

  if (keys == NULL || !gt_replace (&keys, gt_as_matrix (keys, 1, error)))
    return FALSE;
  while (keys->sizes[1] > 1)
    if (!distinct_find (distinct, keys, error)
        || !gt_replace (&keys, pair_columns (distinct, error)))
      return FALSE;
  return gt_replace (&keys, gt_select (keys, 1, 0, error)) && distinct_find (distinct, keys, error);
}

static gboolean
distinct_order_by_first (Distinct *distinct, GError **error)
{
  g_autoptr (GtTensor) order = gt_argsort (distinct->firsts, 0, FALSE, error);
  g_autoptr (GtTensor) places = order != NULL ? gt_argsort (order, 0, FALSE, error) : NULL;

  return places != NULL
         && gt_replace (&distinct->firsts, gt_index_select (distinct->firsts, 0, order, error))
         && gt_replace (&distinct->counts, gt_index_select (distinct->counts, 0, order, error))
         && gt_replace (&distinct->inverse, gt_index_select (places, 0, distinct->inverse, error));
}

static gboolean
run_unique (GtStep *step, GError **error)
{
  int axis;
  g_autoptr (GtTensor) x = take_along_axis (step, &axis, error);
  g_auto (Distinct) distinct = { 0 };

  return x != NULL && distinct_find_slices (&distinct, x, axis, error)
         && (gt_node_get_int (step->node, "sorted", 1) != 0
             || distinct_order_by_first (&distinct, error))
         && gt_step_give (step, 0, gt_index_select (x, axis, distinct.firsts, error))
         && gt_step_give (step, 1, gt_ref (distinct.firsts))
         && gt_step_give (step, 2, gt_ref (distinct.inverse))
         && gt_step_give (step, 3, gt_ref (distinct.counts));
}

const GtNodeOp gt_onnx_selection[] = {
  { "Compress", .since = 9, .n_inputs = 2, .run = run_compress,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { "NonZero", .since = 9, .n_inputs = 1, .run = run_non_zero },
  { "Unique", .since = 11, .n_inputs = 1, .n_extra_outputs = 3, .run = run_unique,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("sorted", INT)) },
  { NULL },
};
