#include "gtensor/gobject/g-tensor-error.h"

#include "gtensor/base/error.h"

/**
 * SECTION:g-tensor-error
 * @title: Errors
 * @short_description: How calls fail
 *
 * Every mistake that a script can make gives a #GError whose message names the operation and the
 * values. The library never aborts its host.
 */

G_STATIC_ASSERT ((int) G_TENSOR_ERROR_NOT_SUPPORTED == (int) GT_ERROR_NOT_SUPPORTED);

/**
 * g_tensor_error_quark:
 *
 * Gets the value of #G_TENSOR_ERROR.
 *
 * Returns: the error domain
 */
GQuark
g_tensor_error_quark (void)
{
  return gt_error_quark ();
}
