/* Resize and Upsample: their coordinates become taps for the separable resampler. */
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/resample/interpolation-kernel.h"
#include "gtensor/model/onnx/expect.h"
#include "gtensor/ops/operators.h"

#include <math.h>

/* No tensor has a longer dimension, and a double converts to an integer below it. */
#define MAX_LENGTH 0x1p59

/* Each list of names is in the order of its enum. A mode's value is its interpolation kernel's
 * radius. */
enum
{
  NEAREST,
  LINEAR,
  CUBIC
};
static const char *const modes[] = { "nearest", "linear", "cubic", NULL };

enum
{
  HALF_PIXEL,
  SYMMETRIC,
  PYTORCH_HALF_PIXEL,
  ALIGN_CORNERS,
  ASYMMETRIC,
  CROP,
  TF_HALF_PIXEL
};
static const char *const transforms[] = { "half_pixel",           "half_pixel_symmetric",
                                          "pytorch_half_pixel",   "align_corners",
                                          "asymmetric",           "tf_crop_and_resize",
                                          "tf_half_pixel_for_nn", NULL };

enum
{
  HALF_DOWN,
  HALF_UP,
  FLOOR,
  CEIL
};
static const char *const roundings[] = { "round_prefer_floor", "round_prefer_ceil", "floor", "ceil",
                                         NULL };

enum
{
  STRETCH,
  NOT_LARGER,
  NOT_SMALLER
};
static const char *const policies[] = { "stretch", "not_larger", "not_smaller", NULL };

typedef struct
{
  gint64 n_inputs, n_outputs;
  /* Outputs per input. */
  double scale;
  /* The region to crop, as fractions. */
  double start, end;
} Axis;

typedef struct
{
  const GtNode *node;
  int mode, transform, rounding, policy;
  Axis axes[GT_MAX_RANK];
  /* The axes that the scales, sizes and region speak of, in their order. */
  int n_chosen;
  Axis *chosen[GT_MAX_RANK];
} Resize;

/* Upsample, and Resize at opset 10, take only scales and have no options but the mode. */
static gboolean
is_early (const GtNode *node)
{
  return node->opset < 11 || node->op->since < 10;
}

static gboolean
read_options (Resize *resize, const GtNode *node, GError **error)
{
  resize->node = node;
  if ((resize->mode = gt_node_get_choice (node, "mode", modes, error)) < 0
      || (resize->transform =
              gt_node_get_choice (node, "coordinate_transformation_mode", transforms, error))
             < 0
      || (resize->rounding = gt_node_get_choice (node, "nearest_mode", roundings, error)) < 0
      || (resize->policy = gt_node_get_choice (node, "keep_aspect_ratio_policy", policies, error))
             < 0)
    return FALSE;
  if (is_early (node))
    resize->transform = ASYMMETRIC;
  return TRUE;
}

static gboolean
prepare_resize (GtNode *node, GError **error)
{
  Resize resize;

  return read_options (&resize, node, error);
}

/* Exporters and other runtimes work in float32, whose rounding decides a length, or where a
 * position falls between two inputs. That is followed for as long as float32 can tell positions
 * apart. */
static double
as_float (double value)
{
  return fabs (value) < GT_MAX_FLOAT_POSITION ? (float) value : value;
}

static gboolean
choose_axes (Resize *resize, const GtTensor *input, GError **error)
{
  GtInts axes = gt_node_get_ints (resize->node, "axes");
  GtDimSet set;

  if (!gt_dims_resolve (axes, input->rank, &set, error))
    return FALSE;
  for (int dim = 0; dim < input->rank; dim++)
    resize->axes[dim] = (Axis){ .n_inputs = input->sizes[dim],
                                .n_outputs = input->sizes[dim],
                                .scale = 1,
                                .start = 0,
                                .end = 1 };
  resize->n_chosen = axes.length > 0 ? (int) axes.length : input->rank;
  for (int i = 0; i < resize->n_chosen; i++)
    resize->chosen[i] =
        &resize->axes[axes.length > 0 ? (axes.values[i] + input->rank) % input->rank : i];
  return TRUE;
}

/* An empty tensor counts as left out, since opset 11 has no other way to say so. */
static gboolean
has_input (const GtStep *step, int index)
{
  return gt_step_tensor (step, index) != NULL && gt_step_tensor (step, index)->numel > 0;
}

static gboolean
read_reals (const GtStep *step, int index, int count, double *values, GError **error)
{
  if (!gt_step_expect_sizes (step, index, GT_INTS (count), error))
    return FALSE;

  g_autoptr (GtTensor) plain = gt_cpu_contiguous (gt_step_tensor (step, index), GT_FLOAT64, error);
  if (plain != NULL)
    memcpy (values, gt_tensor_data (plain), count * sizeof *values);
  return plain != NULL;
}

static gboolean
set_length (Axis *axis, double length, GError **error)
{
  if (!(length >= 0 && length < MAX_LENGTH) || (axis->n_inputs == 0 && length >= 1))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("cannot resize a length of %" PRId64 " to %g"),
                    axis->n_inputs, length);
  axis->n_outputs = (gint64) length;
  return TRUE;
}

static gboolean
read_scales (Resize *resize, const GtStep *step, int index, GError **error)
{
  const GtAttribute *listed = gt_node_find_attribute (step->node, "scales", GT_ATTRIBUTE_FLOATS);
  double scales[GT_MAX_RANK] = { 0 };

  if (listed != NULL && listed->length != (gsize) resize->n_chosen)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” needs %zu values, not %zu"), "scales",
                    (gsize) resize->n_chosen, listed->length);
  if (listed == NULL && !has_input (step, index))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("there are neither scales nor sizes"));
  if (listed == NULL && !read_reals (step, index, resize->n_chosen, scales, error))
    return FALSE;

  for (int i = 0; i < resize->n_chosen; i++)
    {
      Axis *axis = resize->chosen[i];

      axis->scale = listed != NULL ? listed->floats[i] : scales[i];
      if (!(axis->scale > 0))
        return gt_fail (error, GT_ERROR_ARGUMENT, _ ("a scale must be above 0, not %g"),
                        axis->scale);
      if (!set_length (axis, as_float ((double) axis->n_inputs * axis->scale), error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_sizes (Resize *resize, const GtStep *step, GError **error)
{
  double common = resize->policy == NOT_LARGER ? INFINITY : 0;
  double sizes[GT_MAX_RANK];

  if (has_input (step, 2))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("there are both scales and sizes"));
  if (!read_reals (step, 3, resize->n_chosen, sizes, error))
    return FALSE;
  for (int i = 0; i < resize->n_chosen; i++)
    {
      Axis *axis = resize->chosen[i];

      if (!set_length (axis, sizes[i], error))
        return FALSE;
      axis->scale = axis->n_inputs > 0 ? sizes[i] / (double) axis->n_inputs : 1;
      common = resize->policy == NOT_LARGER ? MIN (common, axis->scale) : MAX (common, axis->scale);
    }
  for (int i = 0; i < resize->n_chosen && resize->policy != STRETCH; i++)
    {
      resize->chosen[i]->scale = common;
      if (!set_length (resize->chosen[i], common * (double) resize->chosen[i]->n_inputs + 0.5,
                       error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_axes (Resize *resize, const GtStep *step, GError **error)
{
  double region[2 * GT_MAX_RANK];

  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_REAL, .min_rank = 1 }, { GT_ANY_FLOAT },
                                  { GT_ANY_FLOAT }, { GT_ANY_INTEGER }),
                       error)
      || !choose_axes (resize, gt_step_tensor (step, 0), error))
    return FALSE;
  if (is_early (step->node))
    return read_scales (resize, step, 1, error);

  if (resize->transform == CROP && has_input (step, 1))
    {
      if (!read_reals (step, 1, 2 * resize->n_chosen, region, error))
        return FALSE;
      for (int i = 0; i < resize->n_chosen; i++)
        {
          resize->chosen[i]->start = region[i];
          resize->chosen[i]->end = region[resize->n_chosen + i];
        }
    }
  return has_input (step, 3) ? read_sizes (resize, step, error)
                             : read_scales (resize, step, 2, error);
}

/* Where @output lies among the inputs. */
static double
locate (const Resize *resize, const Axis *axis, gint64 output)
{
  gboolean is_nearest = resize->mode == NEAREST;
  double last_input = (double) axis->n_inputs - 1;
  double last_output = (double) axis->n_outputs - 1;
  double x = (double) output + (resize->transform == ASYMMETRIC ? 0 : 0.5);
  double scaled = is_nearest ? as_float (x / as_float (axis->scale)) : x / axis->scale;
  double fraction = last_output > 0 ? (double) output / last_output : 0.5;

  switch (resize->transform)
    {
    case ASYMMETRIC:
    case TF_HALF_PIXEL:
      return scaled;
    case ALIGN_CORNERS:
      return (double) output * last_input / MAX (last_output, 1);
    case CROP:
      return as_float ((axis->start + fraction * (axis->end - axis->start)) * last_input);
    case SYMMETRIC:
      return scaled - 0.5 + ((double) axis->n_inputs - (double) axis->n_outputs / axis->scale) / 2;
    default:
      return resize->transform == PYTORCH_HALF_PIXEL && last_output == 0 ? 0 : scaled - 0.5;
    }
}

static gint64
find_nearest (const Resize *resize, const Axis *axis, double position)
{
  int rounding = !is_early (resize->node) ? resize->rounding : axis->scale < 1 ? CEIL : FLOOR;
  double bias = rounding == HALF_DOWN ? -0.5 : rounding == HALF_UP ? 0.5 : 0;
  gint64 index =
      (gint64) (rounding == HALF_DOWN || rounding == CEIL ? ceil : floor) (position + bias);

  return CLAMP (index, 0, axis->n_inputs - 1);
}

static gboolean
make_taps (const Resize *resize, const Axis *axis, GtTaps *taps, GError **error)
{
  const GtNode *node = resize->node;
  GtInterpolationKernel kernel = {
    .radius = resize->mode,
    .cubic = gt_node_get_float (node, "cubic_coeff_a", GT_SHARP_CUBIC),
    .stretch = gt_node_get_int (node, "antialias", 0) ? MAX (1 / axis->scale, 1) : 1,
    .drops_outside = gt_node_get_int (node, "exclude_outside", 0) != 0,
  };

  if (!gt_interpolation_kernel_init_taps (&kernel, taps, axis->n_inputs, axis->n_outputs, error))
    return FALSE;
  for (gint64 i = 0; i < axis->n_outputs; i++)
    {
      /* A region may be anywhere, or NaN. */
      double position = fmin (fmax (locate (resize, axis, i), -1), (double) axis->n_inputs);

      if (resize->mode == NEAREST)
        taps->ranges[i] = (GtTapRange){ find_nearest (resize, axis, as_float (position)), 1 };
      else
        gt_interpolation_kernel_set_taps (&kernel, taps, axis->n_inputs, i, position);
    }
  return TRUE;
}

/* Fills the parts of @result that a region takes from beyond the input. */
static gboolean
extrapolate (const Resize *resize, GtTensor *result, GError **error)
{
  float value = gt_node_get_float (resize->node, "extrapolation_value", 0);

  for (int dim = 0; dim < result->rank; dim++)
    for (gint64 i = 0; i < result->sizes[dim]; i++)
      {
        double position = locate (resize, &resize->axes[dim], i);
        if (position >= 0 && position <= (double) resize->axes[dim].n_inputs - 1)
          continue;

        g_autoptr (GtTensor) outside = gt_select (result, dim, i, error);
        if (outside == NULL)
          return FALSE;
        gt_cpu_fill (outside, &value, GT_FLOAT32);
      }
  return TRUE;
}

static GtTensor *
resample (const Resize *resize, GtTensor *input, GError **error)
{
  /* For the nearest mode, the maximum of a single tap is an exact copy in any dtype. */
  g_auto (GtResampling) resampling = { resize->mode == NEAREST ? GT_RESAMPLE_MAX
                                                               : GT_RESAMPLE_WEIGHTED };

  for (int dim = 0; dim < input->rank; dim++)
    {
      const Axis *axis = &resize->axes[dim];

      if ((axis->scale != 1 || axis->start != 0 || axis->end != 1)
          && !make_taps (resize, axis, &resampling.taps[dim], error))
        return NULL;
    }
  if (resize->mode == NEAREST || gt_dtype_category (input->dtype) == GT_CATEGORY_FLOAT)
    return gt_resample (input, &resampling, error);

  /* Integers are rounded once, not after each dimension. */
  g_autoptr (GtTensor) reals =
      gt_cast (input, gt_dtype_size (input->dtype) > 2 ? GT_FLOAT64 : GT_FLOAT32, error);
  if (reals == NULL || !gt_replace (&reals, gt_resample (reals, &resampling, error))
      || !gt_replace (&reals, gt_round (reals, error)))
    return NULL;
  return gt_cast (reals, input->dtype, error);
}

static gboolean
run_resize (GtStep *step, GError **error)
{
  GtTensor *input = gt_step_tensor (step, 0);
  GtShape shape = { input->rank };
  Resize resize;

  if (!read_options (&resize, step->node, error) || !read_axes (&resize, step, error))
    return FALSE;
  for (int dim = 0; dim < input->rank; dim++)
    shape.sizes[dim] = resize.axes[dim].n_outputs;

  /* No taps are made for a result that is empty, or that memory cannot hold. */
  g_autoptr (GtTensor) result = gt_tensor_new (input->dtype, gt_shape_sizes (&shape), error);
  if (result == NULL || result->numel == 0)
    return gt_step_give (step, 0, g_steal_pointer (&result));
  g_clear_pointer (&result, gt_unref);

  result = resample (&resize, input, error);
  return result != NULL && (resize.transform != CROP || extrapolate (&resize, result, error))
         && gt_step_give (step, 0, g_steal_pointer (&result));
}

const GtNodeOp gt_onnx_resize[] = {
  { "Resize", .since = 10, .n_inputs = 1, .n_optional_inputs = 3, .run = run_resize,
    .prepare = prepare_resize,
    GT_ATTRIBUTES (GT_OPTIONAL ("antialias", INT), GT_OPTIONAL ("axes", INTS),
                   GT_OPTIONAL ("coordinate_transformation_mode", STRING),
                   GT_OPTIONAL ("cubic_coeff_a", FLOAT), GT_OPTIONAL ("exclude_outside", INT),
                   GT_OPTIONAL ("extrapolation_value", FLOAT),
                   GT_OPTIONAL ("keep_aspect_ratio_policy", STRING), GT_OPTIONAL ("mode", STRING),
                   GT_OPTIONAL ("nearest_mode", STRING)) },
  { "Upsample", .since = 7, .n_inputs = 1, .n_optional_inputs = 1, .run = run_resize,
    .prepare = prepare_resize,
    GT_ATTRIBUTES (GT_OPTIONAL ("mode", STRING), GT_OPTIONAL ("scales", FLOATS)) },
  { NULL },
};
