#include "gtensor/ops/value/value-compare.h"

#include "gtensor/base/error.h"
#include "gtensor/core/value/payloads.h"
#include "gtensor/core/value/value-equal.h"
#include "gtensor/ops/operators.h"

static gboolean
are_defined_tensors (const GtValue *a, const GtValue *b)
{
  return a->tag == GT_TAG_TENSOR && b->tag == GT_TAG_TENSOR && !gt_value_is_null (a)
         && !gt_value_is_null (b);
}

/* The result is dense, so dense copies of sparse operands cost no more in proportion. */
static GtTensor *
compare_elements (GtTensor *a, GtTensor *b, GError **error)
{
  g_autoptr (GtTensor) dense_a = gt_to_dense (a, error);
  g_autoptr (GtTensor) dense_b = dense_a != NULL ? gt_to_dense (b, error) : NULL;

  return dense_b != NULL ? gt_eq (dense_a, dense_b, error) : NULL;
}

static gboolean
tensors_equal (GtTensor *a, GtTensor *b, gboolean *is_equal, GError **error)
{
  if (a->numel != 1 || b->numel != 1)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("comparing tensors of sizes %s and %s gives no single truth value"),
                    GT_SIZES_TEXT (a), GT_SIZES_TEXT (b));

  g_autoptr (GtTensor) matches = compare_elements (a, b, error);
  if (matches == NULL)
    return FALSE;
  *is_equal = *(const guint8 *) gt_tensor_data (matches);
  return TRUE;
}

gboolean
gt_value_equals (const GtValue *a, const GtValue *b, gboolean *is_equal, GError **error)
{
  /* Identical tensors count as equal without comparing elements only inside a container, as in
   * Python. */
  if (are_defined_tensors (a, b))
    return tensors_equal (a->tensor, b->tensor, is_equal, error);
  if (a->tag == GT_TAG_COMPLEX && b->tag == GT_TAG_COMPLEX)
    {
      *is_equal = gt_complex_equal (a->number, b->number);
      return TRUE;
    }
  return gt_value_equal_with (a, b, tensors_equal, is_equal, error);
}

gboolean
gt_value_eq (const GtValue *a, const GtValue *b, GtValue *result, GError **error)
{
  gboolean is_equal;

  if (are_defined_tensors (a, b))
    {
      GtTensor *matches = compare_elements (a->tensor, b->tensor, error);

      if (matches != NULL)
        *result = gt_value_take (GT_TAG_TENSOR, matches);
      return matches != NULL;
    }
  if (!gt_value_equals (a, b, &is_equal, error))
    return FALSE;
  *result = GT_BOOL_VALUE (is_equal);
  return TRUE;
}
