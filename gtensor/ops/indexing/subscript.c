#include "gtensor/ops/indexing/subscript.h"

#include "gtensor/core/overlap.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/creation/values.h"
#include "gtensor/ops/dispatch/output.h"
#include "gtensor/ops/indexing/selection.h"
#include "gtensor/ops/operators.h"

/* If the only tensor of @selection is a mask that selects single elements, returns it and the part
 * of self that it covers. Such a mask need not be turned into indices. */
static GtTensor *
find_element_mask (const GtSelection *selection, GtGeometry *part)
{
  if (selection->n_tensors != 1 || selection->rest.rank > 0)
    return NULL;

  GtTensor *mask = selection->tensors[0].tensor;
  if (mask->dtype != GT_BOOL || mask->numel == 0)
    return NULL;

  *part = selection->rest;
  for (int d = 0; d < mask->rank; d++)
    gt_geometry_insert_dim (part, d, mask->sizes[d],
                            selection->self->strides[selection->tensors[0].dim + d]);
  return mask;
}

static GtTensor *
read_masked (GtTensor *self, const GtGeometry *part, GtTensor *mask, GError **error)
{
  g_autoptr (GtTensor) source = gt_tensor_new_view (self, part, error);
  if (source == NULL || !gt_replace (&source, gt_cpu_contiguous (source, self->dtype, error)))
    return NULL;

  g_autoptr (GtTensor) flags = gt_cpu_contiguous (mask, GT_BOOL, error);
  return flags != NULL ? gt_cpu_compress (source, flags, error) : NULL;
}

GtTensor *
gt_subscript_read (GtTensor *self, const GtSubscript *subscript, GError **error)
{
  g_auto (GtIndices) indices = { 0 };
  GtSelection selection;
  GtGeometry part;

  if (!gt_selection_init (&selection, self, subscript, error))
    return NULL;
  if (selection.n_tensors == 0)
    return gt_tensor_new_view (self, &selection.rest, error);

  GtTensor *mask = find_element_mask (&selection, &part);
  if (mask != NULL)
    return read_masked (self, &part, mask, error);
  return gt_selection_locate (&selection, &indices, &part, error)
             ? gt_indices_read (&indices, self, &part, error)
             : NULL;
}

static gboolean
invoke_into (const GtOp *op, GtArg *args, GtTensor *out, GError **error)
{
  GtArg result;

  if (!gt_op_invoke (op, args, out, &result, error))
    return FALSE;
  gt_unref (result.tensor);
  return TRUE;
}

static gboolean
write_view (GtTensor *self, const GtGeometry *part, GtTensor *values, gboolean accumulates,
            GError **error)
{
  GtDType dtype = accumulates ? gt_dtype_for_compute (self->dtype) : self->dtype;
  g_autoptr (GtTensor) view = gt_tensor_new_view (self, part, error);
  g_autoptr (GtTensor) source =
      view != NULL ? gt_values_prepare (values, dtype, gt_tensor_sizes (view), error) : NULL;

  if (source == NULL)
    return FALSE;

  /* One value can fill even a view that overlaps itself. */
  gboolean is_fill = source->numel == 1 && !accumulates;
  if (!(is_fill ? gt_storage_begin_write (view->storage, error)
                : gt_output_check (view, dtype, error)))
    return FALSE;
  if (accumulates)
    return invoke_into (&gt_op_add, (GtArg[]){ { .tensor = view }, { .tensor = source } }, view,
                        error);

  GtOverlap overlap = gt_tensor_get_overlap (view, source);
  if (overlap == GT_OVERLAP_POSSIBLE && !gt_replace (&source, gt_cpu_clone (source, dtype, error)))
    return FALSE;
  if (overlap != GT_OVERLAP_EXACT)
    gt_cpu_copy (view, source);
  return TRUE;
}

static gboolean
fill_masked (GtTensor *self, const GtGeometry *part, GtTensor *mask, GtTensor *value,
             GError **error)
{
  g_autoptr (GtTensor) view = gt_tensor_new_view (self, part, error);
  g_autoptr (GtTensor) source =
      view != NULL ? gt_values_prepare (value, self->dtype, GT_NO_INTS, error) : NULL;

  return source != NULL
         && invoke_into (&gt_op_where,
                         (GtArg[]){ { .tensor = mask }, { .tensor = source }, { .tensor = view } },
                         view, error);
}

/* The 16-bit floats add up in a wider copy, and are rounded once. */
static gboolean
accumulate_widened (GtTensor *self, const GtSubscript *subscript, GtTensor *values, GError **error)
{
  g_autoptr (GtTensor) wide = gt_cpu_clone (self, gt_dtype_for_compute (self->dtype), error);

  if (wide == NULL || !gt_subscript_write (wide, subscript, values, TRUE, error))
    return FALSE;
  gt_cpu_copy (self, wide);
  return TRUE;
}

gboolean
gt_subscript_write (GtTensor *self, const GtSubscript *subscript, GtTensor *values,
                    gboolean accumulates, GError **error)
{
  GtCombine combine = accumulates ? GT_COMBINE_ADD : GT_COMBINE_REPLACE;
  g_auto (GtIndices) indices = { 0 };
  GtSelection selection;
  GtGeometry part;

  if (!gt_combine_check (combine, self->dtype, values, error)
      || !gt_selection_init (&selection, self, subscript, error))
    return FALSE;
  if (selection.n_tensors == 0)
    return write_view (self, &selection.rest, values, accumulates, error);
  if (!gt_output_check (self, self->dtype, error))
    return FALSE;
  if (gt_combine_dtype (combine, self->dtype) != self->dtype)
    return accumulate_widened (self, subscript, values, error);

  GtTensor *mask = find_element_mask (&selection, &part);
  if (mask != NULL && values->numel == 1 && !accumulates)
    return fill_masked (self, &part, mask, values, error);
  if (!gt_selection_locate (&selection, &indices, &part, error))
    return FALSE;

  g_autoptr (GtTensor) source =
      gt_values_prepare (values, self->dtype, gt_geometry_sizes (&part), error);
  return source != NULL && gt_indices_write (&indices, self, &part, source, combine, error);
}
