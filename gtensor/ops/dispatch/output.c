#include "gtensor/ops/dispatch/output.h"

#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/core/overlap.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/sparse/sparse.h"

gboolean
gt_output_check (GtTensor *out, GtDType dtype, GError **error)
{
  if (out->kind == GT_TENSOR_UNDEFINED)
    return gt_fail (error, GT_ERROR_UNDEFINED, _ ("“%s” is undefined or was released"), "out");
  if (gt_dtype_category (dtype) > gt_dtype_category (out->dtype))
    return gt_fail (error, GT_ERROR_DTYPE, _ ("a result of %s cannot go into an output of %s"),
                    gt_dtype_name (dtype), gt_dtype_name (out->dtype));
  return !gt_tensor_has_storage (out)
         || (gt_tensor_check_no_self_overlap (out, error)
             && gt_storage_begin_write (out->storage, error));
}

static gboolean
store_opaque (GtTensor *out, GtTensor *dense, GError **error)
{
  if (!gt_ints_equal (gt_tensor_sizes (out), gt_tensor_sizes (dense)))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("an opaque output of sizes %s cannot be resized to %s"), GT_SIZES_TEXT (out),
                    GT_SIZES_TEXT (dense));

  g_autoptr (GtTensor) contiguous = gt_cpu_contiguous (dense, out->dtype, error);
  return contiguous != NULL && gt_opaque_class (out)->assign (out, contiguous, error);
}

gboolean
gt_output_store_sparse (GtTensor *out, GtTensor *result, GtDType dtype, GError **error)
{
  if (!gt_tensor_is_sparse (result))
    return gt_fail (
        error, GT_ERROR_LAYOUT,
        _ ("a dense result cannot go into a sparse tensor; convert it with to_sparse_coo first"));

  g_autoptr (GtTensor) copy = gt_sparse_copy (result, out->kind, dtype, error);
  return copy != NULL && gt_tensor_set_data (out, copy, error);
}

/* By address, since two storages may borrow the same memory. */
static gboolean
storages_meet (const GtStorage *a, const GtStorage *b)
{
  return a == b
         || ((guintptr) a->data < (guintptr) b->data + b->n_bytes
             && (guintptr) b->data < (guintptr) a->data + a->n_bytes);
}

gboolean
gt_output_store (GtTensor *out, GtTensor *result, GError **error)
{
  if (gt_tensor_is_sparse (out))
    return gt_output_store_sparse (out, result, out->dtype, error);

  g_autoptr (GtTensor) dense = gt_cpu_densify (result, error);
  if (dense == NULL)
    return FALSE;
  if (!gt_tensor_has_storage (out))
    return store_opaque (out, dense, error);

  /* Any copy comes before the resize, after which nothing may fail. What the output will cover is
   * not known yet, so whole storages are compared. */
  if (storages_meet (dense->storage, out->storage)
      && !gt_replace (&dense, gt_cpu_clone (dense, dense->dtype, error)))
    return FALSE;
  /* The operator may have derived data from the storage since the output was checked. */
  if (!gt_storage_begin_write (out->storage, error)
      || !gt_tensor_resize (out, gt_tensor_sizes (dense), error))
    return FALSE;
  gt_cpu_copy (out, dense);
  return TRUE;
}
