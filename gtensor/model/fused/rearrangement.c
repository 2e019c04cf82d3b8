#include "gtensor/model/fused/rearrangement.h"

#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/standard/views.h"
#include "gtensor/ops/shape/geometry.h"

/* A view that strides alone may not express: each of its dimensions is a run of dimensions of
 * @factors, none of which has a size of 1. */
typedef struct
{
  GtTensor *source;
  GtShape shape;
  GtGeometry factors;
  int starts[GT_MAX_RANK + 1];
} Nest;

/* Appends to the run of factors from @start on. FALSE if there is no room. */
static gboolean
add_factor (GtGeometry *factors, int start, gint64 size, gint64 stride)
{
  int last = factors->rank - 1;

  if (size == 1)
    return TRUE;
  if (last >= start && factors->strides[last] == size * stride)
    size *= factors->sizes[last];
  else if (factors->rank == GT_MAX_RANK)
    return FALSE;
  else
    last = factors->rank++;
  factors->sizes[last] = size;
  factors->strides[last] = stride;
  return TRUE;
}

static Nest
nest_of (GtTensor *tensor)
{
  Nest nest = { tensor, .factors.offset = tensor->offset };

  gt_shape_init (&nest.shape, gt_tensor_sizes (tensor));
  for (int d = 0; d < tensor->rank; nest.starts[++d] = nest.factors.rank)
    add_factor (&nest.factors, nest.starts[d], tensor->sizes[d], tensor->strides[d]);
  return nest;
}

/* These two leave @nest as it is if they cannot. */

static gboolean
try_reshape (Nest *nest, const GtShape *shape)
{
  Nest next = { nest->source, *shape, .factors.offset = nest->factors.offset };
  GtGeometry left = { 0 };

  for (int i = 0; i < nest->factors.rank; i++)
    add_factor (&left, 0, nest->factors.sizes[i], nest->factors.strides[i]);
  for (int d = 0, i = 0; d < shape->rank; next.starts[++d] = next.factors.rank)
    for (gint64 wanted = shape->sizes[d]; wanted > 1; i += left.sizes[i] == 1)
      {
        gint64 size = MIN (wanted, left.sizes[i]);

        if (size == 0 || wanted % size != 0 || left.sizes[i] % size != 0)
          return FALSE;
        wanted /= size;
        left.sizes[i] /= size;
        if (!add_factor (&next.factors, next.starts[d], size, left.sizes[i] * left.strides[i]))
          return FALSE;
      }
  *nest = next;
  return TRUE;
}

static gboolean
try_permute (Nest *nest, GtInts order)
{
  Nest next = { nest->source, nest->shape, .factors.offset = nest->factors.offset };
  int rank = nest->shape.rank;

  if (order.length != (gsize) rank || !gt_dims_resolve (order, rank, &(GtDimSet){ 0 }, NULL))
    return FALSE;
  for (int d = 0; d < rank; next.starts[++d] = next.factors.rank)
    {
      gint64 from = (order.values[d] + rank) % rank;

      next.shape.sizes[d] = nest->shape.sizes[from];
      for (int i = nest->starts[from]; i < nest->starts[from + 1]; i++)
        add_factor (&next.factors, next.starts[d], nest->factors.sizes[i],
                    nest->factors.strides[i]);
    }
  *nest = next;
  return TRUE;
}

static int
find_innermost_dim (const Nest *nest)
{
  int innermost = 0, dim = 0;

  for (int i = 1; i < nest->factors.rank; i++)
    if (ABS (nest->factors.strides[i]) <= ABS (nest->factors.strides[innermost]))
      innermost = i;
  while (nest->starts[dim + 1] <= innermost)
    dim++;
  return dim;
}

static GtTensor *
copy_nest (const Nest *nest, GtGeometry *view, GError **error)
{
  g_autoptr (GtTensor) copy =
      gt_tensor_new (nest->source->dtype, gt_shape_sizes (&nest->shape), error);
  int innermost = find_innermost_dim (nest);
  GtGeometry to = nest->factors;
  gint64 stride = 1;

  if (copy == NULL)
    return NULL;
  view->offset = to.offset = 0;
  for (int next = view->rank; next >= 0; next--)
    {
      int d = next == view->rank ? innermost : next;

      if (next == innermost)
        continue;
      view->strides[d] = stride;
      for (int i = nest->starts[d + 1] - 1; i >= nest->starts[d]; stride *= to.sizes[i--])
        to.strides[i] = stride;
    }
  gt_copy_part (copy, &to, nest->source, &nest->factors);
  return gt_tensor_new_view (copy, view, error);
}

/* As a tensor: a view if it can be. */
static GtTensor *
settle (const Nest *nest, GError **error)
{
  GtGeometry view = { nest->shape.rank, nest->factors.offset };
  gboolean is_view = TRUE;

  for (int d = 0; d < view.rank; d++)
    {
      int n_factors = nest->starts[d + 1] - nest->starts[d];

      view.sizes[d] = nest->shape.sizes[d];
      view.strides[d] = n_factors > 0 ? nest->factors.strides[nest->starts[d]] : 1;
      is_view &= n_factors <= 1;
    }
  return is_view ? gt_tensor_new_view (nest->source, &view, error) : copy_nest (nest, &view, error);
}

static gboolean
run (GtStep *step, GError **error)
{
  GtInts codes = gt_node_get_ints (step->node, "steps");
  g_autoptr (GtTensor) x = gt_step_take (step, 0);
  Nest nest = nest_of (x);

  for (gsize at = 0, input = 1; at < codes.length; at += 1 + MAX (codes.values[at], 0))
    {
      gint64 code = codes.values[at];
      GtInts order = { codes.values + at + 1, MAX (code, 0) };
      GtShape shape = nest.shape;

      if (code < 0
          && !gt_onnx_reshape_sizes (step, (int) input++, code == GT_RESHAPE_ALLOWING_ZERO, &shape,
                                     error))
        return FALSE;
      if (x->numel > 0 && (code < 0 ? try_reshape (&nest, &shape) : try_permute (&nest, order)))
        continue;
      if (!gt_replace (&x, settle (&nest, error))
          || !gt_replace (&x, code < 0 ? gt_reshape (x, gt_shape_sizes (&shape), error)
                                       : gt_permute (x, order, error)))
        return FALSE;
      nest = nest_of (x);
    }
  return gt_step_give (step, 0, settle (&nest, error));
}

const GtNodeOp gt_fused_rearrangement = { "FusedReshape", .run = run };
