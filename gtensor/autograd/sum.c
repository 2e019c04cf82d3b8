#include "gtensor/autograd/sum.h"

#include "gtensor/autograd/history.h"
#include "gtensor/base/error.h"
#include "gtensor/core/overlap.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/map.h"
#include "gtensor/cpu/reduce/reduce.h"
#include "gtensor/cpu/sparse/sparse.h"
#include "gtensor/dnnl/backend.h"

GT_ISA_DECLARE (GtKernel, gt_kernel_add);
GT_ISA_DECLARE (GtReductionKernel, gt_kernel_sum);

gboolean
gt_is_scratch (const GtTensor *tensor)
{
  return gt_tensor_has_storage (tensor) && gt_tensor_is_private (tensor)
         && !gt_history_is_tracked (tensor) && gt_tensor_check_no_self_overlap (tensor, NULL);
}

GtTensor *
gt_copy_like (GtTensor *tensor, const GtTensor *like, GError **error)
{
  GtTensor *copy = gt_tensor_new_ordered_like (like->dtype, gt_tensor_sizes (like), like, error);

  if (copy != NULL)
    gt_cpu_copy (copy, tensor);
  return copy;
}

GtTensor *
gt_copy_recorded (GtTensor *tensor, const GtTensor *like, GError **error)
{
  GtTensor *copy = gt_copy_like (tensor, like, error);

  if (copy != NULL)
    gt_history_pass (copy, tensor);
  return copy;
}

static GtMap
addition (GtTensor *out, GtTensor *a, GtTensor *b)
{
  GtDType dtype = gt_dtype_for_compute (a->dtype);

  return (GtMap){ .loop = GT_ISA_SELECT (gt_kernel_add)->loops[dtype],
                  .n_operands = 3,
                  .operands = { out, a, b },
                  .dtypes = { dtype, dtype, dtype } };
}

static GtTensor *
slice_at (const GtTensor *tensor, int dim, gint64 index)
{
  GtGeometry geometry;

  gt_tensor_get_geometry (tensor, &geometry);
  geometry.offset += index * geometry.strides[dim];
  geometry.sizes[dim] = 1;
  return gt_tensor_new_view (tensor, &geometry, NULL);
}

void
gt_add_into (GtTensor *target, GtTensor *addend)
{
  if (gt_tensor_check_no_self_overlap (target, NULL))
    {
      GtMap map = addition (target, target, addend);

      gt_map_run (&map);
      return;
    }

  /* Slices along the shortest dimension overlap less, and in the end not at all. */
  int dim = 0;
  for (int d = 1; d < target->rank; d++)
    if (target->sizes[dim] == 1 || (target->sizes[d] > 1 && target->sizes[d] < target->sizes[dim]))
      dim = d;
  for (gint64 i = 0; i < target->sizes[dim]; i++)
    {
      g_autoptr (GtTensor) target_slice = slice_at (target, dim, i);
      g_autoptr (GtTensor) addend_slice = slice_at (addend, dim, i);

      gt_add_into (target_slice, addend_slice);
    }
}

/* Adds @gradient up along the dimensions that @like lacks or has as 1. They stay, with size 1. */
static GtTensor *
undo_broadcast (GtTensor *gradient, const GtTensor *like, GError **error)
{
  int extra = gradient->rank - like->rank;
  GtDimSet dims = 0;
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (gradient));
  for (int d = 0; d < shape.rank; d++)
    if (shape.sizes[d] != 1 && (d < extra || like->sizes[d - extra] == 1))
      {
        dims |= 1U << d;
        shape.sizes[d] = 1;
      }
  if (dims == 0)
    return gradient->dtype == like->dtype ? gt_ref (gradient)
                                          : gt_cpu_clone (gradient, like->dtype, error);

  g_autoptr (GtTensor) sum = gt_tensor_new (like->dtype, gt_shape_sizes (&shape), error);
  return sum != NULL && gt_reduce_run (GT_ISA_SELECT (gt_kernel_sum), sum, gradient, dims, error)
             ? g_steal_pointer (&sum)
             : NULL;
}

static GtTensor *
fit (GtTensor *gradient, const GtTensor *like, GError **error)
{
  g_autoptr (GtTensor) dense = gt_cpu_densify (gradient, error);
  g_autoptr (GtTensor) sum = dense != NULL ? undo_broadcast (dense, like, error) : NULL;
  if (sum == NULL)
    return NULL;

  GtGeometry view = { .rank = like->rank, .offset = sum->offset };
  for (int d = 0, source = sum->rank - like->rank; d < view.rank; d++, source++)
    {
      gboolean is_kept = source >= 0 && sum->sizes[source] == like->sizes[d];

      if (!is_kept && source >= 0 && sum->sizes[source] != 1)
        return gt_fail_null (error, GT_ERROR_SHAPE,
                             _ ("a gradient of sizes %s does not suit sizes %s"),
                             GT_SIZES_TEXT (gradient), GT_SIZES_TEXT (like));
      view.sizes[d] = like->sizes[d];
      view.strides[d] = is_kept ? sum->strides[source] : 0;
    }
  return gt_tensor_new_view (sum, &view, error);
}

static gboolean
is_fit (const GtTensor *gradient, const GtTensor *like)
{
  return gradient->dtype == like->dtype && !gradient->is_weak_scalar
         && gt_ints_equal (gt_tensor_sizes (gradient), gt_tensor_sizes (like))
         && (gt_tensor_has_storage (gradient) || gt_dnnl_is_tensor (gradient));
}

static GtTensor *
add_strided (GtTensor *a, GtTensor *b, GError **error)
{
  GtMap map = addition (NULL, a, b);

  return gt_map_into (&map, a->dtype, gt_is_scratch (a) ? a : gt_is_scratch (b) ? b : NULL, error);
}

/* Keeps the layout of @a, for the primitive that is likely to come next. */
static GtTensor *
add_dnnl (GtTensor *a, GtTensor *b, GError **error)
{
  g_autoptr (GtTensor) first = gt_dnnl_get_buffer (a, a, error);
  g_autoptr (GtTensor) second = first != NULL ? gt_dnnl_get_buffer (b, a, error) : NULL;
  g_autoptr (GtTensor) sum = second != NULL ? add_strided (first, second, error) : NULL;

  return sum != NULL ? gt_dnnl_new_like (a, sum, error) : NULL;
}

gboolean
gt_make_strided (GtTensor **tensor, GError **error)
{
  if (gt_tensor_has_storage (*tensor))
    return TRUE;

  g_autoptr (GtTensor) dense = gt_cpu_densify (*tensor, error);
  if (dense != NULL)
    gt_history_pass (dense, *tensor);
  return gt_replace (tensor, g_steal_pointer (&dense));
}

static gboolean
add_values (GtTensor **sum, const GtTensor *like, GtTensor *gradient, GError **error)
{
  g_autoptr (GtTensor) addend = gradient;

  if (!is_fit (addend, like) && !gt_replace (&addend, fit (addend, like, error)))
    return FALSE;
  if (*sum == NULL)
    return gt_replace (sum, g_steal_pointer (&addend));
  if (gt_dnnl_is_tensor (*sum) && gt_dnnl_is_tensor (addend))
    return gt_replace (sum, add_dnnl (*sum, addend, error));
  return gt_make_strided (sum, error) && gt_make_strided (&addend, error)
         && gt_replace (sum, add_strided (*sum, addend, error));
}

gboolean
gt_sum_add (GtTensor **sum, const GtTensor *like, GtTensor *gradient, GError **error)
{
  if (*sum == NULL ? !gt_tensor_requires_grad (gradient) || is_fit (gradient, like)
                   : !gt_tensor_requires_grad (gradient) && !gt_tensor_requires_grad (*sum))
    return add_values (sum, like, gradient, error);

  GtGradEdge terms[2] = { gt_history_get_edge (gradient) };
  if (*sum != NULL)
    terms[1] = gt_history_get_edge (*sum);

  gboolean has_added = add_values (sum, like, gradient, error);
  /* The sum may be a term that was a constant, and is in a view group. */
  if (has_added && gt_replace (sum, gt_tensor_detach (*sum)))
    gt_history_start_sum (*sum, terms, 2, 2);
  gt_grad_edge_clear (&terms[0]);
  gt_grad_edge_clear (&terms[1]);
  return has_added;
}

gboolean
gt_sum_make_writable (GtTensor **sum, const GtTensor *like, GError **error)
{
  if (*sum != NULL)
    return gt_make_strided (sum, error)
           && (gt_is_scratch (*sum) || gt_replace (sum, gt_copy_recorded (*sum, like, error)));

  *sum = gt_tensor_new_ordered_like (like->dtype, gt_tensor_sizes (like), like, error);
  if (*sum != NULL)
    gt_cpu_fill_int (*sum, 0);
  return *sum != NULL;
}
