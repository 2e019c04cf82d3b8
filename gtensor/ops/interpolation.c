#include "gtensor/base/error.h"
#include "gtensor/cpu/resample.h"
#include "gtensor/ops/operators.h"

#include <math.h>

/* Keys' cubic has one free parameter. PyTorch follows OpenCV, but Pillow when it antialiases. */
#define SHARP_CUBIC (-0.75)
#define SMOOTH_CUBIC (-0.5)

/* Up to here float32 holds every half of an integer. */
#define MAX_FLOAT_POSITION (1 << 23)

typedef struct
{
  GtInterpolation mode;
  gboolean antialias;
  gboolean align_corners;
  gint64 n_inputs;
  gint64 n_outputs;
} Axis;

static double
filter (const Axis *axis, double distance)
{
  double a = axis->antialias ? SMOOTH_CUBIC : SHARP_CUBIC;
  double x = fabs (distance);

  if (axis->mode == GT_INTERPOLATION_LINEAR)
    return MAX (1 - x, 0);
  if (x < 1)
    return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

static int
filter_radius (const Axis *axis)
{
  return axis->mode == GT_INTERPOLATION_CUBIC ? 2 : 1;
}

/* Inputs per output. */
static double
get_scale (const Axis *axis)
{
  if (!axis->align_corners)
    return (double) axis->n_inputs / (double) axis->n_outputs;
  return axis->n_outputs > 1 ? (double) (axis->n_inputs - 1) / (double) (axis->n_outputs - 1) : 0;
}

/* Taps past an edge repeat the edge. */
static void
set_point_taps (const Axis *axis, gint64 output, GtTapRange *range, double *weights)
{
  double offset = axis->align_corners ? 0 : 0.5;
  double position = ((double) output + offset) * get_scale (axis) - offset;
  gint64 first = (gint64) floor (position) - filter_radius (axis) + 1;
  gint64 last = (gint64) floor (position) + filter_radius (axis);

  range->first = CLAMP (first, 0, axis->n_inputs - 1);
  range->count = CLAMP (last, 0, axis->n_inputs - 1) - range->first + 1;
  for (gint64 input = first; input <= last; input++)
    weights[CLAMP (input, 0, axis->n_inputs - 1) - range->first] +=
        filter (axis, position - (double) input);
}

/* The filter is stretched over the inputs that one output replaces. Taps past an edge are left
 * out, and the rest scaled to add up to 1. */
static void
set_area_taps (const Axis *axis, gint64 output, GtTapRange *range, double *weights)
{
  double stretch = MAX (get_scale (axis), 1);
  double center = ((double) output + 0.5) * get_scale (axis);
  double support = filter_radius (axis) * stretch;
  double total = 0;

  range->first = CLAMP ((gint64) (center - support + 0.5), 0, axis->n_inputs - 1);
  range->count = MIN ((gint64) (center + support + 0.5), axis->n_inputs) - range->first;
  for (gint64 tap = 0; tap < range->count; tap++)
    total += weights[tap] = filter (axis, ((double) (range->first + tap) + 0.5 - center) / stretch);
  for (gint64 tap = 0; tap < range->count && total != 0; tap++)
    weights[tap] /= total;
}

/* PyTorch works this out in float32, whose rounding decides where a position falls on the border
 * between two inputs. That is followed for as long as float32 can tell positions apart. */
static gint64
find_nearest (const Axis *axis, gint64 output)
{
  double center = (double) output + (axis->mode == GT_INTERPOLATION_NEAREST_EXACT ? 0.5 : 0);
  float scale = (float) axis->n_inputs / (float) axis->n_outputs;
  double position = MAX (axis->n_inputs, axis->n_outputs) <= MAX_FLOAT_POSITION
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

static gboolean
make_filter_taps (GtTaps *taps, const Axis *axis, GError **error)
{
  double support = filter_radius (axis) * (axis->antialias ? MAX (get_scale (axis), 1) : 1);
  gint64 most_taps = 2 * (gint64) ceil (support) + axis->antialias;

  if (!gt_taps_init (taps, axis->n_outputs, MIN (most_taps, axis->n_inputs), error))
    return FALSE;
  for (gint64 i = 0; i < axis->n_outputs; i++)
    (axis->antialias ? set_area_taps : set_point_taps) (axis, i, &taps->ranges[i],
                                                        &taps->weights[i * taps->n_weights]);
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

  /* The largest of one tap is an exact copy, in any dtype. */
  gboolean copies = mode == GT_INTERPOLATION_NEAREST || mode == GT_INTERPOLATION_NEAREST_EXACT;
  g_auto (GtResampling) resampling = { copies ? GT_RESAMPLE_MAX : GT_RESAMPLE_WEIGHTED };
  for (int dim = first_dim; dim < self->rank; dim++)
    {
      Axis axis = { mode, antialias, align_corners, self->sizes[dim],
                    sizes.values[dim - first_dim] };

      if (axis.n_inputs != axis.n_outputs
          && !(copies ? make_nearest_taps : make_filter_taps) (&resampling.taps[dim], &axis, error))
        return NULL;
    }
  return gt_resample (self, &resampling, error);
}
