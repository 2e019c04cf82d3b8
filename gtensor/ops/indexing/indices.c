#include "gtensor/ops/indexing/indices.h"

#include "gtensor/base/error.h"
#include "gtensor/core/overlap.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/shape/geometry.h"

gboolean
gt_check_integers (const GtTensor *tensor, GError **error)
{
  if (gt_dtype_category (tensor->dtype) != GT_CATEGORY_INTEGER)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("indices and counts must be integers, not %s"),
                    gt_dtype_name (tensor->dtype));
  return TRUE;
}

gboolean
gt_indices_init (GtIndices *indices, GtTensor *tensor, gint64 size, gint64 stride, GError **error)
{
  if (!gt_check_integers (tensor, error))
    return FALSE;

  indices->size = size;
  indices->stride = stride;
  /* The upper half of uint64 turns negative in int64, and must stay out of range. */
  indices->wrap = gt_dtype_info[tensor->dtype].is_signed ? size : 0;
  return gt_replace (&indices->tensor, tensor->dtype == GT_INT64
                                           ? gt_ref (tensor)
                                           : gt_cpu_clone (tensor, GT_INT64, error));
}

gboolean
gt_indices_refuse (const GtIndices *indices, GError **error)
{
  g_autoptr (GtTensor) tensor = gt_cpu_contiguous (indices->tensor, GT_INT64, error);
  if (tensor == NULL)
    return FALSE;

  const gint64 *index = gt_tensor_data (tensor);
  const gint64 *last = index + tensor->numel - 1;
  while (index < last && *index >= -indices->wrap && *index < indices->size)
    index++;
  if (*index < 0 && indices->wrap != indices->size)
    return gt_fail (error, GT_ERROR_INDEX,
                    _ ("index %" PRIu64 " is out of range for size %" PRId64), (guint64) *index,
                    indices->size);
  return gt_refuse_index (*index, indices->size, error);
}

gboolean
gt_indices_check (const GtIndices *indices, GError **error)
{
  return gt_cpu_check_indices (indices) || gt_indices_refuse (indices, error);
}

/* The indices are checked as they are used, since a failed read harms nothing. */
GtTensor *
gt_indices_read (const GtIndices *indices, GtTensor *self, const GtGeometry *base, GError **error)
{
  g_autoptr (GtTensor) result = gt_tensor_new (self->dtype, gt_geometry_sizes (base), error);
  if (result == NULL)
    return NULL;
  if (result->numel == 0 || self->numel == 0)
    return gt_indices_check (indices, error) ? g_steal_pointer (&result) : NULL;

  g_autoptr (GtTensor) source = gt_tensor_new_view (self, base, error);
  if (source == NULL
      || !(gt_cpu_gather (result, source, indices) || gt_indices_refuse (indices, error)))
    return NULL;
  return g_steal_pointer (&result);
}

static gboolean
separate (GtTensor **tensor, const GtTensor *written, GError **error)
{
  return gt_tensor_get_overlap (*tensor, written) == GT_OVERLAP_NONE
         || gt_replace (tensor, gt_cpu_clone (*tensor, (*tensor)->dtype, error));
}

gboolean
gt_indices_write (GtIndices *indices, GtTensor *self, const GtGeometry *base, GtTensor *values,
                  GtCombine combine, GError **error)
{
  if (!gt_indices_check (indices, error))
    return FALSE;

  g_autoptr (GtTensor) source = gt_ref (values);
  g_autoptr (GtTensor) target = gt_tensor_new_view (self, base, error);
  if (target == NULL || !separate (&source, self, error)
      || !separate (&indices->tensor, self, error))
    return FALSE;
  return gt_cpu_scatter (target, source, indices, combine, error);
}

gboolean
gt_combine_check (GtCombine combine, GtDType dtype, const GtTensor *values, GError **error)
{
  if (combine != GT_COMBINE_REPLACE
      && gt_dtype_category (values->dtype) > gt_dtype_category (dtype))
    return gt_fail (error, GT_ERROR_DTYPE, _ ("a result of %s cannot go into an output of %s"),
                    gt_dtype_name (values->dtype), gt_dtype_name (dtype));
  if ((combine == GT_COMBINE_MAX || combine == GT_COMBINE_MIN)
      && gt_dtype_category (dtype) == GT_CATEGORY_COMPLEX)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("%s has no largest or smallest value"),
                    gt_dtype_name (dtype));
  return TRUE;
}
