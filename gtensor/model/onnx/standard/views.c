/* Operators on sizes and strides. Only a reshape that no strides can express copies elements. */
#include "gtensor/model/onnx/standard/views.h"

#include "gtensor/base/allocator.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/shape/geometry.h"

#include <string.h>

static gboolean
give_ints (GtStep *step, GtInts sizes, const gint64 *values, GError **error)
{
  GtTensor *result = gt_tensor_new (GT_INT64, sizes, error);

  if (result != NULL)
    memcpy (gt_tensor_data (result), values, gt_tensor_n_bytes (result));
  return gt_step_give (step, 0, result);
}

static gint64
clamp_to_rank (gint64 dim, int rank)
{
  return dim < 0 ? MAX (dim + rank, 0) : MIN (dim, rank);
}

static gboolean
run_shape (GtStep *step, GError **error)
{
  const GtTensor *x = gt_step_tensor (step, 0);
  gint64 start = clamp_to_rank (gt_node_get_int (step->node, "start", 0), x->rank);
  gint64 end = clamp_to_rank (gt_node_get_int (step->node, "end", x->rank), x->rank);

  return give_ints (step, GT_INTS (MAX (end - start, 0)), x->sizes + start, error);
}

static gboolean
run_size (GtStep *step, GError **error)
{
  return give_ints (step, GT_NO_INTS, &gt_step_tensor (step, 0)->numel, error);
}

gboolean
gt_onnx_reshape_sizes (const GtStep *step, int index, gboolean allows_zero, GtShape *shape,
                       GError **error)
{
  GtInts given = gt_shape_sizes (shape);
  GtStepInts sizes;

  if (!gt_step_require_ints (step, index, "shape", &sizes, error))
    return FALSE;
  for (gsize d = 0; d < sizes.length && !allows_zero; d++)
    if (sizes.values[d] == 0)
      {
        if (d >= given.length)
          return gt_fail (error, GT_ERROR_SHAPE,
                          _ ("a 0 copies dimension %zu, which sizes %s lack"), d, GT_TEXT (given));
        sizes.values[d] = given.values[d];
      }
  return gt_sizes_infer (gt_step_ints (&sizes), gt_ints_product (given), shape, error);
}

static gboolean
run_reshape (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (x));
  return gt_onnx_reshape_sizes (step, 1, gt_node_get_int (step->node, "allowzero", 0) != 0, &shape,
                                error)
         && gt_step_give (step, 0, gt_reshape (x, gt_shape_sizes (&shape), error));
}

static gboolean
run_flatten (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  int axis = gt_node_get_int (step->node, "axis", 1) == x->rank ? x->rank
                                                                : gt_step_get_axis (step, 1, error);

  return axis >= 0 && gt_step_give (step, 0, gt_as_matrix (x, axis, error));
}

static gboolean
run_squeeze (GtStep *step, GError **error)
{
  GtStepInts axes;

  return gt_step_read_ints (step, 1, "axes", &axes, error)
         && gt_step_give (step, 0,
                          gt_squeeze (gt_step_tensor (step, 0), gt_step_ints (&axes), error));
}

static gboolean
run_unsqueeze (GtStep *step, GError **error)
{
  const GtTensor *x = gt_step_tensor (step, 0);
  GtStepInts axes;
  GtGeometry view;
  GtDimSet added;

  if (!gt_step_require_ints (step, 1, "axes", &axes, error))
    return FALSE;

  int rank = x->rank + (int) axes.length;
  if (!gt_rank_check (rank, error) || !gt_dims_resolve (gt_step_ints (&axes), rank, &added, error))
    return FALSE;
  gt_tensor_get_geometry (x, &view);
  for (int d = 0; d < rank; d++)
    if (added & 1U << d)
      gt_geometry_insert_dim (&view, d, 1, d < view.rank ? view.sizes[d] * view.strides[d] : 1);
  return gt_step_give (step, 0, gt_tensor_new_view (x, &view, error));
}

static gboolean
run_transpose (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  GtInts order = gt_node_get_ints (step->node, "perm");
  gint64 reversed[GT_MAX_RANK];

  for (int d = 0; d < x->rank; d++)
    reversed[d] = x->rank - 1 - d;
  return gt_step_give (
      step, 0, gt_permute (x, order.length > 0 ? order : (GtInts){ reversed, x->rank }, error));
}

/* The input and the sizes broadcast to each other. */
static gboolean
run_expand (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  GtStepInts sizes;
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (x));
  return gt_step_read_ints (step, 1, NULL, &sizes, error)
         && gt_sizes_check (gt_step_ints (&sizes), error)
         && gt_shape_broadcast (&shape, gt_step_ints (&sizes), error)
         && gt_step_give (step, 0, gt_expand_within_limit (x, gt_shape_sizes (&shape), error));
}

static gboolean
run_slice (GtStep *step, GError **error)
{
  const GtTensor *x = gt_step_tensor (step, 0);
  GtStepInts starts, ends, axes, steps;
  GtGeometry view;

  if (!gt_step_require_ints (step, 1, "starts", &starts, error)
      || !gt_step_require_ints (step, 2, "ends", &ends, error)
      || !gt_step_read_ints (step, 3, "axes", &axes, error)
      || !gt_step_read_ints (step, 4, NULL, &steps, error)
      || !gt_axes_resolve (&axes, starts.length, x->rank, error))
    return FALSE;
  if (ends.length != starts.length || (steps.is_given && steps.length != starts.length))
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("starts %s, ends %s and steps %s differ in length"),
                    GT_TEXT (gt_step_ints (&starts)), GT_TEXT (gt_step_ints (&ends)),
                    GT_TEXT (gt_step_ints (&steps)));

  gt_tensor_get_geometry (x, &view);
  for (gsize i = 0; i < axes.length; i++)
    {
      int dim = (int) axes.values[i];
      /* Unlike in Python, a start before the first element is that element, even going backwards.
       */
      GtSlice slice = { MAX (starts.values[i], -x->sizes[dim]), ends.values[i],
                        steps.is_given ? steps.values[i] : 1 };

      if (!gt_geometry_slice (&view, dim, slice, error))
        return FALSE;
    }
  return gt_step_give (step, 0, gt_tensor_new_view (x, &view, error));
}

static gboolean
lengths_fit (GtInts lengths, int n_parts, gint64 total)
{
  for (gsize i = 0; i < lengths.length; total -= lengths.values[i++])
    if (lengths.values[i] < 0 || lengths.values[i] > total)
      return FALSE;
  return total == 0 && lengths.length == (gsize) n_parts;
}

/* Without @lengths the parts are equal, except that from opset 18 the last may be smaller. */
static gboolean
check_split (const GtNode *node, GtInts lengths, gint64 total, GError **error)
{
  gint64 n_parts = gt_node_get_int (node, "num_outputs", node->n_outputs);

  if (n_parts != node->n_outputs || n_parts == 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%" PRId64 " parts cannot go into %d outputs"),
                    n_parts, node->n_outputs);
  if (lengths.length > 0 && !lengths_fit (lengths, node->n_outputs, total))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("size %" PRId64 " cannot be split into %d parts of lengths %s"), total,
                    node->n_outputs, GT_TEXT (lengths));
  if (lengths.length == 0 && node->opset < 18 && total % n_parts != 0)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("size %" PRId64 " cannot be split into %d equal parts"), total,
                    node->n_outputs);
  return TRUE;
}

static gboolean
run_split (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  GtInts lengths = gt_node_get_ints (step->node, "split");
  g_autoptr (GtTensor) given = NULL;
  int axis = gt_step_get_axis (step, 0, error);

  if (axis < 0
      || (gt_step_tensor (step, 1) != NULL
          && (given = gt_step_read_indices (step, 1, error)) == NULL))
    return FALSE;
  if (given != NULL)
    lengths = (GtInts){ gt_tensor_data (given), given->numel };

  gint64 total = x->sizes[axis];
  gint64 start = 0;
  if (!check_split (step->node, lengths, total, error))
    return FALSE;
  for (int i = 0; i < step->node->n_outputs; i++)
    {
      gint64 length = lengths.length > 0
                          ? lengths.values[i]
                          : MIN (gt_ceil_div (total, step->node->n_outputs), total - start);

      if (!gt_step_give (step, i, gt_narrow (x, axis, start, length, error)))
        return FALSE;
      start += length;
    }
  return TRUE;
}

const GtNodeOp gt_onnx_views[] = {
  { "Shape", .n_inputs = 1, .run = run_shape, .flags = GT_NODE_READS_SIZES,
    GT_ATTRIBUTES (GT_OPTIONAL ("start", INT), GT_OPTIONAL ("end", INT)) },
  { "Size", .n_inputs = 1, .run = run_size, .flags = GT_NODE_READS_SIZES },
  { "Reshape", .n_inputs = 1, .n_optional_inputs = 1, .run = run_reshape,
    GT_ATTRIBUTES (GT_OPTIONAL ("allowzero", INT), GT_OPTIONAL ("shape", INTS)) },
  { "Flatten", .n_inputs = 1, .run = run_flatten, GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { "Squeeze", .n_inputs = 1, .n_optional_inputs = 1, .run = run_squeeze,
    GT_ATTRIBUTES (GT_OPTIONAL ("axes", INTS)) },
  { "Unsqueeze", .n_inputs = 1, .n_optional_inputs = 1, .run = run_unsqueeze,
    GT_ATTRIBUTES (GT_OPTIONAL ("axes", INTS)) },
  { "Transpose", .n_inputs = 1, .run = run_transpose, GT_ATTRIBUTES (GT_OPTIONAL ("perm", INTS)) },
  { "Expand", .since = 8, .n_inputs = 2, .run = run_expand },
  { "Slice", .n_inputs = 1, .n_optional_inputs = 4, .run = run_slice,
    GT_ATTRIBUTES (GT_OPTIONAL ("starts", INTS), GT_OPTIONAL ("ends", INTS),
                   GT_OPTIONAL ("axes", INTS)) },
  { "DynamicSlice", .n_inputs = 3, .n_optional_inputs = 1, .run = run_slice },
  { "Split", .n_inputs = 1, .n_optional_inputs = 1, .n_extra_outputs = GT_ANY_NUMBER,
    .run = run_split,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("split", INTS),
                   GT_OPTIONAL ("num_outputs", INT)) },
  { NULL },
};
