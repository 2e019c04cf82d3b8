#include "gtensor/ops/resampling/interpolation.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/resample/interpolation-kernel.h"

typedef struct
{
  GtInterpolation mode;
  gboolean antialias;
  gboolean align_corners;
  gint64 n_inputs;
  gint64 n_outputs;
} Axis;

/* Inputs per output. */
static double
get_scale (const Axis *axis)
{
  if (!axis->align_corners)
    return (double) axis->n_inputs / (double) axis->n_outputs;
  return axis->n_outputs > 1 ? (double) (axis->n_inputs - 1) / (double) (axis->n_outputs - 1) : 0;
}

/* PyTorch works this out in float32, whose rounding decides where a position falls on the border
 * between two inputs. That is followed for as long as float32 can tell positions apart. */
static gint64
find_nearest (const Axis *axis, gint64 output)
{
  double center = (double) output + (axis->mode == GT_INTERPOLATION_NEAREST_EXACT ? 0.5 : 0);
  float scale = (float) axis->n_inputs / (float) axis->n_outputs;
  double position = MAX (axis->n_inputs, axis->n_outputs) <= GT_MAX_FLOAT_POSITION
                        ? (float) center * scale
                        : center * (double) axis->n_inputs / (double) axis->n_outputs;

  return MIN ((gint64) position, axis->n_inputs - 1);
}

static gboolean
make_nearest_taps (GtTaps *taps, const Axis *axis, GError **error)
{
  if (!gt_taps_init (taps, axis->n_outputs, 0, error))
    return FALSE;
  for (gint64 i = 0; i < axis->n_outputs; i++)
    taps->ranges[i] = (GtTapRange){ find_nearest (axis, i), 1 };
  return TRUE;
}

/* PyTorch follows OpenCV, but Pillow when it antialiases. */
static gboolean
make_kernel_taps (GtTaps *taps, const Axis *axis, GError **error)
{
  double scale = get_scale (axis);
  double offset = axis->align_corners && !axis->antialias ? 0 : 0.5;
  GtInterpolationKernel kernel = {
    .radius = axis->mode == GT_INTERPOLATION_CUBIC ? 2 : 1,
    .cubic = axis->antialias ? GT_SMOOTH_CUBIC : GT_SHARP_CUBIC,
    .stretch = axis->antialias ? MAX (scale, 1) : 1,
    .drops_outside = axis->antialias,
  };

  if (!gt_interpolation_kernel_init_taps (&kernel, taps, axis->n_inputs, axis->n_outputs, error))
    return FALSE;
  for (gint64 i = 0; i < axis->n_outputs; i++)
    gt_interpolation_kernel_set_taps (&kernel, taps, axis->n_inputs, i,
                                      ((double) i + offset) * scale - offset);
  return TRUE;
}

gboolean
gt_interpolation_plan (GtResampling *resampling, const GtTensor *self, GtInts sizes,
                       GtInterpolation mode, gboolean antialias, gboolean align_corners,
                       GError **error)
{
  /* The largest of one tap is an exact copy, in any dtype. */
  gboolean copies = mode == GT_INTERPOLATION_NEAREST || mode == GT_INTERPOLATION_NEAREST_EXACT;
  int first_dim = self->rank - (int) sizes.length;

  resampling->kind = copies ? GT_RESAMPLE_MAX : GT_RESAMPLE_WEIGHTED;
  for (int dim = first_dim; dim < self->rank; dim++)
    {
      Axis axis = { .mode = mode,
                    .antialias = antialias,
                    .align_corners = align_corners,
                    .n_inputs = self->sizes[dim],
                    .n_outputs = sizes.values[dim - first_dim] };

      if (axis.n_inputs != axis.n_outputs
          && !(copies ? make_nearest_taps : make_kernel_taps) (&resampling->taps[dim], &axis,
                                                               error))
        return FALSE;
    }
  return TRUE;
}

GtTensor *
gt_interpolate_impl (const GtCall *call, GtTensor *self, GtInts sizes, GtInterpolation mode,
                     gboolean antialias, gboolean align_corners, GError **error)
{
  if (sizes.length < 1 || sizes.length > (gsize) self->rank)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("cannot resize sizes %s to %s"),
                         GT_SIZES_TEXT (self), GT_TEXT (sizes));

  int first_dim = self->rank - (int) sizes.length;
  for (int dim = first_dim; dim < self->rank; dim++)
    if (self->sizes[dim] < 1 || sizes.values[dim - first_dim] < 1)
      return gt_fail_null (error, GT_ERROR_SHAPE, _ ("cannot resize sizes %s to %s"),
                           GT_SIZES_TEXT (self), GT_TEXT (sizes));

  g_auto (GtResampling) resampling = { 0 };
  if (!gt_interpolation_plan (&resampling, self, sizes, mode, antialias, align_corners, error))
    return NULL;
  return gt_resample (self, &resampling, error);
}
