/* Operators that ONNX dropped at opset 10. Old exporters wrote them, and ONNX Runtime runs them. */
#include "gtensor/model/onnx/apply.h"

#include <string.h>

/* Takes the input, multiplies it by the attribute @factor, and leaves it in @x. */
static gboolean
take_scaled (GtStep *step, const char *factor, GtTensor **x, GError **error)
{
  return gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error)
         && gt_replace (x, gt_step_take (step, 0))
         && gt_rewrite_real (x, &gt_op_mul, gt_node_get_float (step->node, factor, 1), error);
}

static gboolean
run_scale (GtStep *step, GError **error)
{
  GtTensor *x = NULL;

  return take_scaled (step, "scale", &x, error) && gt_step_give (step, 0, x);
}

static gboolean
run_affine (GtStep *step, GError **error)
{
  GtTensor *x = NULL;

  return take_scaled (step, "alpha", &x, error)
         && gt_rewrite_real (&x, &gt_op_add, gt_node_get_float (step->node, "beta", 0), error)
         && gt_step_give (step, 0, x);
}

static gboolean
run_scaled_tanh (GtStep *step, GError **error)
{
  GtTensor *x = NULL;

  return take_scaled (step, "beta", &x, error) && gt_rewrite (&x, &gt_op_tanh, NULL, error)
         && gt_rewrite_real (&x, &gt_op_mul, gt_node_get_float (step->node, "alpha", 1), error)
         && gt_step_give (step, 0, x);
}

static gboolean
run_parametric_softplus (GtStep *step, GError **error)
{
  GtTensor *x = NULL;

  return take_scaled (step, "beta", &x, error) && gt_rewrite_real (&x, &gt_op_softplus, 1, error)
         && gt_rewrite_real (&x, &gt_op_mul, gt_node_get_float (step->node, "alpha", 1), error)
         && gt_step_give (step, 0, x);
}

static gboolean
run_image_scaler (GtStep *step, GError **error)
{
  const GtAttribute *list = gt_node_find_attribute (step->node, "bias", GT_ATTRIBUTE_FLOATS);
  g_autoptr (GtTensor) x = NULL;

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .rank = 4 }), error)
      || !take_scaled (step, "scale", &x, error))
    return FALSE;
  if (list == NULL || list->length == 0)
    return gt_step_give (step, 0, g_steal_pointer (&x));
  if (list->length != (gsize) x->sizes[1])
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” needs %zu values, not %zu"), "bias",
                    (gsize) x->sizes[1], list->length);

  GtDType dtype = x->dtype;
  g_autoptr (GtTensor) bias = gt_tensor_new (GT_FLOAT32, GT_INTS (x->sizes[1], 1, 1), error);
  if (bias == NULL)
    return FALSE;
  memcpy (gt_tensor_data (bias), list->floats, gt_tensor_n_bytes (bias));
  return gt_rewrite (&x, &gt_op_add, bias, error)
         && gt_step_give_as (step, 0, g_steal_pointer (&x), dtype, error);
}

/* "border" is (left, top, right, bottom). A "scale" of (height, width) replaces the last two. */
static gboolean
run_crop (GtStep *step, GError **error)
{
  GtInts border = gt_node_get_ints (step->node, "border");
  GtInts scale = gt_node_get_ints (step->node, "scale");

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_REAL, .rank = 4 }), error))
    return FALSE;
  if (border.length != 4 || (scale.length != 0 && scale.length != 2))
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("“border” needs 4 values and “scale” 2, not %zu and %zu"), border.length,
                    scale.length);

  g_autoptr (GtTensor) x = gt_step_take (step, 0);
  for (int dim = 2; dim < 4; dim++)
    {
      gint64 before = border.values[3 - dim], after = border.values[5 - dim];

      if (before < 0 || after < 0 || after > x->sizes[dim] - before)
        return gt_fail (error, GT_ERROR_SHAPE, _ ("amounts %s crop more than sizes %s hold"),
                        GT_TEXT (border), GT_SIZES_TEXT (x));

      gint64 length = scale.length > 0 ? scale.values[dim - 2] : x->sizes[dim] - before - after;
      if (!gt_replace (&x, gt_narrow (x, dim, before, length, error)))
        return FALSE;
    }
  return gt_step_give (step, 0, g_steal_pointer (&x));
}

const GtNodeOp gt_onnx_experimental[] = {
  { "Scale", .n_inputs = 1, .run = run_scale, GT_ATTRIBUTES (GT_OPTIONAL ("scale", FLOAT)) },
  { "Affine", .n_inputs = 1, .run = run_affine,
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT), GT_OPTIONAL ("beta", FLOAT)) },
  { "ScaledTanh", .n_inputs = 1, .run = run_scaled_tanh,
    GT_ATTRIBUTES (GT_REQUIRED ("alpha", FLOAT), GT_REQUIRED ("beta", FLOAT)) },
  { "ParametricSoftplus", .n_inputs = 1, .run = run_parametric_softplus,
    GT_ATTRIBUTES (GT_REQUIRED ("alpha", FLOAT), GT_REQUIRED ("beta", FLOAT)) },
  { "ImageScaler", .n_inputs = 1, .run = run_image_scaler,
    GT_ATTRIBUTES (GT_OPTIONAL ("bias", FLOATS), GT_OPTIONAL ("scale", FLOAT)) },
  { "Crop", .n_inputs = 1, .run = run_crop,
    GT_ATTRIBUTES (GT_REQUIRED ("border", INTS), GT_OPTIONAL ("scale", INTS)) },
  { NULL },
};
