#include "gtensor/gobject/tensor/g-tensor-scalar.h"

#include "gtensor/core/opaque.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/gobject/wrapper-private.h"

/**
 * SECTION:g-tensor-scalar
 * @title: Bool and complex scalars
 * @short_description: Tensors from truth values, and from and to complex numbers
 *
 * For real numbers, see g_tensor_new_scalar(), g_tensor_new_int_scalar() and g_tensor_to_double().
 */

/**
 * g_tensor_new_bool_scalar:
 * @value: a truth value
 *
 * Makes a bool tensor of rank 0, which takes the dtype of any other operand.
 *
 * Returns: (transfer full): the scalar
 */
GTensor *
g_tensor_new_bool_scalar (gboolean value)
{
  guint8 item = value != FALSE;

  return gt_tensor_wrap (gt_tensor_new_weak_scalar (GT_BOOL, &item, NULL));
}

/**
 * g_tensor_new_complex_scalar:
 * @real: the real part
 * @imag: the imaginary part
 *
 * Makes a complex128 tensor of rank 0 that acts as a plain number does: with a float64 or
 * complex128 operand it gives complex128, and with any other complex64.
 *
 * Returns: (transfer full): the scalar
 */
GTensor *
g_tensor_new_complex_scalar (double real, double imag)
{
  return gt_tensor_wrap (gt_tensor_new_weak_scalar (GT_COMPLEX128, (double[]){ real, imag }, NULL));
}

static gboolean
read_complex (GtTensor *tensor, double *parts, GError **error)
{
  if (!gt_tensor_check_defined (tensor, error))
    return FALSE;
  if (tensor->numel != 1)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("a tensor of sizes %s is not one number"),
                    GT_SIZES_TEXT (tensor));

  g_autoptr (GtTensor) dense = gt_tensor_to_dense (tensor, error);
  if (dense != NULL)
    gt_convert (parts, GT_COMPLEX128, gt_tensor_data (dense), dense->dtype, 1);
  return dense != NULL;
}

/**
 * g_tensor_to_complex:
 * @self: a tensor of one element, of any dtype
 * @imag: (out) (optional): its imaginary part, or 0 on failure
 * @error: return location for an error
 *
 * Reads the element as a complex number.
 *
 * Returns: its real part, or 0 on failure
 */
double
g_tensor_to_complex (GTensor *self, double *imag, GError **error)
{
  double parts[2] = { 0 };

  g_return_val_if_fail (G_IS_TENSOR (self), 0);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  gt_checked (read_complex (core, parts, error), "to_complex", error);
  if (imag != NULL)
    *imag = parts[1];
  return parts[0];
}
