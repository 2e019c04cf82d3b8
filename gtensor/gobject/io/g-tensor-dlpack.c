#include "gtensor/gobject/io/g-tensor-dlpack.h"

#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/dlpack.h"

/**
 * SECTION:g-tensor-dlpack
 * @title: DLPack
 * @short_description: Sharing memory with other tensor libraries
 *
 * These functions take and give a `DLManagedTensorVersioned` of DLPack 1.x, which `dlpack.h`
 * declares. No element is copied, and each side sees the other’s writes. They are for C; Python has
 * `__dlpack__` and `gtensor.from_dlpack`.
 */

/**
 * g_tensor_new_from_dlpack: (skip)
 * @managed: a `DLManagedTensorVersioned` in the CPU’s memory
 * @error: return location for an error
 *
 * Makes a tensor on another library’s memory, which must be aligned for its dtype. Strides may be
 * negative or %NULL, and the read-only flag is honoured.
 *
 * The tensor takes @managed, and calls its deleter on whichever thread drops the last view of the
 * memory. If this fails, @managed is still the caller’s.
 *
 * Returns: (transfer full): the tensor
 */
GTensor *
g_tensor_new_from_dlpack (gpointer managed, GError **error)
{
  g_return_val_if_fail (managed != NULL, NULL);

  return gt_tensor_wrap_result (gt_dlpack_import (managed, error), "new_from_dlpack", error);
}

/**
 * g_tensor_export_dlpack: (skip)
 * @self: a strided tensor
 * @error: return location for an error
 *
 * Describes the tensor’s memory for another library. Until the deleter is called, on any thread,
 * the memory stays alive and cannot grow, whatever happens to @self.
 *
 * A reversed view has negative strides, which not every library takes. Export the result of
 * g_tensor_contiguous() for those.
 *
 * Returns: (transfer full): a `DLManagedTensorVersioned`
 */
gpointer
g_tensor_export_dlpack (GTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  GtDLManaged *managed = gt_dlpack_export (core, error);
  gt_checked (managed != NULL, "export_dlpack", error);
  return managed;
}
