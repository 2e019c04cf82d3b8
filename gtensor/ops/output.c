#include "gtensor/ops/output.h"

#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/core/overlap.h"
#include "gtensor/cpu/copy.h"

gboolean
gt_output_check (GtTensor *out, GtDType dtype, GError **error)
{
  if (out->kind == GT_TENSOR_UNDEFINED)
    return gt_fail (error, GT_ERROR_UNDEFINED, _("“%s” is undefined or was released"), "out");
  if (gt_tensor_is_sparse (out))
    return gt_tensor_check_strided (out, error);
  if (gt_dtype_category (dtype) > gt_dtype_category (out->dtype))
    return gt_fail (error, GT_ERROR_DTYPE,
                    _("a result of %s cannot go into an output of %s"), gt_dtype_name (dtype),
                       gt_dtype_name (out->dtype));
  return !gt_tensor_has_storage (out)
         || (gt_tensor_check_no_self_overlap (out, error)
             && gt_storage_begin_write (out->storage, error));
}

static gboolean
store_opaque (GtTensor *out, GtTensor *dense, GError **error)
{
  if (!gt_ints_equal (gt_tensor_sizes (out), gt_tensor_sizes (dense)))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _("an opaque output of sizes %s cannot be resized to %s"), GT_SIZES_TEXT (out),
                       GT_SIZES_TEXT (dense));

  g_autoptr (GtTensor) contiguous = gt_cpu_contiguous (dense, out->dtype, error);
  return contiguous != NULL && gt_opaque_class (out)->assign (out, contiguous, error);
}

gboolean
gt_output_store (GtTensor *out, GtTensor *result, GError **error)
{
  g_autoptr (GtTensor) dense = gt_tensor_to_dense (result, error);
  if (dense == NULL)
    return FALSE;
  if (!gt_tensor_has_storage (out))
    return store_opaque (out, dense, error);

  /* The copy comes before the resize, after which nothing may fail. Only a fresh result is sure
   * not to overlap what the output will cover. */
  gboolean is_fresh = gt_is_unique (dense->storage) && dense->storage->flags == 0 && dense != out;
  if (!is_fresh && !gt_replace (&dense, gt_cpu_clone (dense, dense->dtype, error)))
    return FALSE;
  if (!gt_tensor_resize (out, gt_tensor_sizes (dense), error))
    return FALSE;
  gt_cpu_copy (out, dense);
  return TRUE;
}
