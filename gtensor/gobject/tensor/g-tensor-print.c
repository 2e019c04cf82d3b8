#include "gtensor/gobject/tensor/g-tensor-print.h"

#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/ops/value/print.h"

/**
 * SECTION:g-tensor-print
 * @title: Printing
 * @short_description: Tensors as text
 *
 * The text is for people. It is the same in every locale, but may change between versions.
 */

/**
 * g_tensor_to_string:
 * @self: a tensor of any kind
 *
 * Shows the elements as nested lists, with floats to four decimals. Past 1,000 elements, only the
 * ends of each dimension show.
 *
 * Returns: (transfer full): the text
 */
char *
g_tensor_to_string (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return gt_tensor_to_string (core);
}
