#include "gtensor/ops/quantize.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

/* The three tensors of a calculation, all in the dtype that it is done in. */
typedef struct
{
  GtTensor *input;
  GtTensor *scales;
  GtTensor *zero_points;
} Terms;

static void
terms_clear (Terms *terms)
{
  gt_unref (terms->input);
  gt_unref (terms->scales);
  gt_unref (terms->zero_points);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Terms, terms_clear)

/* The sizes with which the parameters broadcast along the quantizer's axis of @input. */
static gboolean
get_channel_shape (const GtQuantizer *quantizer, const GtTensor *input, GtShape *shape,
                   GError **error)
{
  gint64 axis = quantizer->axis;

  shape->rank = 0;
  if (!quantizer->is_per_channel)
    return TRUE;
  if (!gt_dim_resolve (&axis, input->rank, error))
    return FALSE;
  if (input->rank == 0 || input->sizes[axis] != (gint64) quantizer->n_channels)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s do not have %zu channels on axis %" PRId64),
                    GT_SIZES_TEXT (input), quantizer->n_channels, quantizer->axis);

  for (; shape->rank < input->rank; shape->rank++)
    shape->sizes[shape->rank] = shape->rank == axis ? input->sizes[axis] : 1;
  return TRUE;
}

static GtTensor *
new_parameter (gconstpointer items, GtDType item_dtype, const GtShape *shape, GtDType dtype,
               GError **error)
{
  g_autoptr (GtTensor) tensor = gt_tensor_new (item_dtype, gt_shape_sizes (shape), error);
  if (tensor == NULL)
    return NULL;

  memcpy (gt_tensor_data (tensor), items, gt_tensor_n_bytes (tensor));
  return gt_cpu_contiguous (tensor, dtype, error);
}

static gboolean
terms_init (Terms *terms, const GtQuantizer *quantizer, GtTensor *input, GError **error)
{
  /* float32 does not hold every integer of 32 bits. */
  GtDType dtype =
      input->dtype == GT_FLOAT64 || gt_dtype_size (quantizer->dtype) == 4 ? GT_FLOAT64 : GT_FLOAT32;
  GtShape shape;

  return get_channel_shape (quantizer, input, &shape, error)
         && gt_replace (&terms->input, gt_cast (input, dtype, error))
         && gt_replace (&terms->scales,
                        new_parameter (quantizer->scales, GT_FLOAT64, &shape, dtype, error))
         && gt_replace (&terms->zero_points,
                        new_parameter (quantizer->zero_points, GT_INT64, &shape, dtype, error));
}

GtTensor *
gt_quantizer_quantize (const GtQuantizer *quantizer, GtTensor *reals, GError **error)
{
  g_auto (Terms) terms = { NULL };

  if (!gt_tensor_check_defined (reals, error))
    return NULL;
  if (gt_dtype_category (reals->dtype) != GT_CATEGORY_FLOAT)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("expected floats, got %s"),
                         gt_dtype_name (reals->dtype));
  if (!terms_init (&terms, quantizer, reals, error)
      || !gt_replace (&terms.input, gt_div (terms.input, terms.scales, error))
      || !gt_replace (&terms.input, gt_round (terms.input, error))
      || !gt_replace (&terms.input, gt_add (terms.input, terms.zero_points, error)))
    return NULL;
  /* The cast saturates. */
  return gt_cast (terms.input, quantizer->dtype, error);
}

GtTensor *
gt_quantizer_dequantize (const GtQuantizer *quantizer, GtTensor *integers, GError **error)
{
  g_auto (Terms) terms = { NULL };

  if (!gt_tensor_check_defined (integers, error))
    return NULL;
  if (integers->dtype != quantizer->dtype)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("expected %s, got %s"),
                         gt_dtype_name (quantizer->dtype), gt_dtype_name (integers->dtype));
  if (!terms_init (&terms, quantizer, integers, error)
      || !gt_replace (&terms.input, gt_sub (terms.input, terms.zero_points, error))
      || !gt_replace (&terms.input, gt_mul (terms.input, terms.scales, error)))
    return NULL;
  return gt_cast (terms.input, GT_FLOAT32, error);
}
