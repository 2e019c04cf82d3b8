/* Fourier transforms, windows and the mel scale. A signal's last dimension holds its real part, and
 * perhaps its imaginary one. */
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/signal/fft.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/shape/geometry.h"

#include <math.h>

static gboolean
check_signal (const GtTensor *signal, GError **error)
{
  gint64 n_parts = signal->sizes[signal->rank - 1];

  return n_parts == 1 || n_parts == 2
         || gt_fail (error, GT_ERROR_SHAPE,
                     _ ("the last of sizes %s must be 1 for a real signal or 2 for a complex one"),
                     GT_SIZES_TEXT (signal));
}

static gboolean
check_positive (const char *name, gint64 value, GError **error)
{
  return value > 0
         || gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be positive, not %" PRId64), name,
                     value);
}

/* Cuts or pads the lines of @signal, along its last dimension but one, to @length. The result is
 * contiguous, complex and of float64. */
static GtTensor *
copy_lines (GtTensor *signal, gint64 length, GError **error)
{
  int dim = signal->rank - 2;
  GtGeometry to, from;
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (signal));
  shape.sizes[dim] = length;
  shape.sizes[dim + 1] = 2;
  GtTensor *lines = gt_zeros (gt_shape_sizes (&shape), GT_FLOAT64, GT_LAYOUT_STRIDED, error);
  if (lines == NULL)
    return NULL;

  gt_tensor_get_geometry (signal, &from);
  gt_tensor_get_geometry (lines, &to);
  to.sizes[dim] = from.sizes[dim] = MIN (length, signal->sizes[dim]);
  to.sizes[dim + 1] = from.sizes[dim + 1];
  gt_copy_part (lines, &to, signal, &from);
  return lines;
}

static gboolean
transform (GtTensor *lines, GError **error)
{
  gint64 length = lines->sizes[lines->rank - 2];

  return gt_cpu_fft (gt_tensor_data (lines), lines->numel / 2 / length, length, error);
}

static gboolean
transform_forwards (GtTensor **lines, gboolean is_one_sided, GError **error)
{
  gint64 length = (*lines)->sizes[(*lines)->rank - 2];

  return transform (*lines, error)
         && (!is_one_sided || gt_replace (lines, gt_narrow (*lines, -2, 0, length / 2 + 1, error)));
}

/* The inverse is the forward transform with the two parts exchanged before and after. In a
 * one-sided spectrum a bin counts for its mirror image too, and the result is the real part. */
static gboolean
transform_backwards (GtTensor **lines, gboolean is_one_sided, GError **error)
{
  gint64 length = (*lines)->sizes[(*lines)->rank - 2];
  double *parts = gt_tensor_data (*lines);

  for (gint64 i = 0; i < (*lines)->numel / 2; i++, parts += 2)
    {
      gint64 bin = i % length;
      double count = !is_one_sided || bin == 0 || 2 * bin == length ? 1 : 2;
      gboolean is_used = !is_one_sided || 2 * bin <= length;
      double real = parts[0];

      parts[0] = is_used ? parts[1] * count / (double) length : 0;
      parts[1] = is_used ? real * count / (double) length : 0;
    }
  return transform (*lines, error)
         && gt_replace (lines, is_one_sided ? gt_narrow (*lines, -1, 1, 1, error)
                                            : gt_flip (*lines, GT_INTS (-1), error));
}

static gboolean
run_dft (GtStep *step, GError **error)
{
  gboolean is_inverse = gt_node_get_int (step->node, "inverse", 0) != 0;
  gboolean is_one_sided = gt_node_get_int (step->node, "onesided", 0) != 0;
  gint64 axis = gt_node_get_int (step->node, "axis", step->node->opset < 20 ? 1 : -2);
  GtTensor *x = gt_step_tensor (step, 0);

  if (!gt_step_expect (
          step, GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 2 }, { GT_ANY_INTEGER }, { GT_ANY_INTEGER }),
          error)
      || !check_signal (x, error) || !gt_step_read_int (step, 2, &axis, error)
      || !gt_dim_resolve (&axis, x->rank, error))
    return FALSE;
  if (axis == x->rank - 1)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the axis cannot be the last, which holds the complex parts"));

  gint64 length = is_inverse && is_one_sided ? 2 * (x->sizes[axis] - 1) : x->sizes[axis];
  if (!gt_step_read_int (step, 1, &length, error) || !check_positive ("dft_length", length, error))
    return FALSE;

  g_autoptr (GtTensor) lines = gt_movedim (x, GT_INTS (axis), GT_INTS (-2), error);
  return lines != NULL && gt_replace (&lines, copy_lines (lines, length, error))
         && (is_inverse ? transform_backwards : transform_forwards) (&lines, is_one_sided, error)
         && gt_replace (&lines, gt_movedim (lines, GT_INTS (-2), GT_INTS (axis), error))
         && gt_step_give (step, 0, gt_cpu_contiguous (lines, x->dtype, error));
}

/* A view of sizes (batch, frames, @length, parts). */
static GtTensor *
cut_frames (const GtTensor *signal, gint64 length, gint64 hop, GError **error)
{
  GtGeometry view;

  if (!check_signal (signal, error) || !check_positive ("frame_step", hop, error)
      || !check_positive ("frame_length", length, error))
    return NULL;
  if (signal->rank != 3 || length > signal->sizes[1])
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("a signal of sizes %s has no frames of length %" PRId64),
                         GT_SIZES_TEXT (signal), length);

  gt_tensor_get_geometry (signal, &view);
  gt_geometry_keep (&view, 1, 0, (signal->sizes[1] - length) / hop + 1, hop);
  gt_geometry_insert_dim (&view, 2, length, signal->strides[1]);
  return gt_tensor_new_view (signal, &view, error);
}

static gboolean
run_stft (GtStep *step, GError **error)
{
  g_autoptr (GtTensor) x = gt_ref (gt_step_tensor (step, 0));
  g_autoptr (GtTensor) weights = NULL;
  GtTensor *window = gt_step_tensor (step, 2);
  GtDType dtype = x->dtype;
  gint64 hop = 0;

  /* PyTorch exports a real signal without the last dimension. */
  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 2 }, { GT_ANY_INTEGER },
                                  { GT_ANY_FLOAT, .rank = 1 }, { GT_ANY_INTEGER }),
                       error)
      || (x->rank == 2 && !gt_replace (&x, gt_unsqueeze (x, -1, error))))
    return FALSE;

  gint64 length = window != NULL ? window->numel : x->sizes[1];
  if (!gt_step_read_int (step, 1, &hop, error) || !gt_step_read_int (step, 3, &length, error)
      || !gt_step_expect_sizes (step, 2, GT_INTS (length), error)
      || !gt_replace (&x, cut_frames (x, length, hop, error))
      || !gt_replace (&x, copy_lines (x, length, error)))
    return FALSE;
  if (window != NULL
      && !(gt_replace (&weights, gt_unsqueeze (window, -1, error))
           && gt_rewrite (&x, &gt_op_mul, weights, error)))
    return FALSE;
  return transform_forwards (&x, gt_node_get_int (step->node, "onesided", 1) != 0, error)
         && gt_step_give (step, 0, gt_cpu_contiguous (x, dtype, error));
}

/* @weights are those of a constant and of the first two harmonics. */
static gboolean
give_window (GtStep *step, const double *weights, GError **error)
{
  gint64 size = 0;
  GtTensor *window = gt_step_read_int (step, 0, &size, error)
                         ? gt_tensor_new (GT_FLOAT64, GT_INTS (size), error)
                         : NULL;

  if (window == NULL)
    return FALSE;

  double *values = gt_tensor_data (window);
  gint64 period = gt_node_get_int (step->node, "periodic", 1) != 0 ? size : size - 1;
  for (gint64 i = 0; i < size; i++)
    {
      double angle = 2 * G_PI * (double) i / (double) period;

      values[i] = weights[0] + weights[2] * cos (2 * angle) + weights[1] * cos (angle);
    }
  return gt_step_give_as (step, 0, window, gt_node_get_result_dtype (step->node, GT_FLOAT32),
                          error);
}

static gboolean
run_window (GtStep *step, GError **error)
{
  return give_window (step, step->node->op->data, error);
}

static gboolean
run_hamming_window (GtStep *step, GError **error)
{
  double weights[3] = { gt_node_get_float (step->node, "alpha", 0.54F),
                        -gt_node_get_float (step->node, "beta", 0.46F) };

  return give_window (
      step, step->node->opset >= 29 ? weights : (double[3]){ 25.0 / 46, -21.0 / 46 }, error);
}

typedef struct
{
  gint64 n_bands;
  gint64 dft_length;
  gint64 sample_rate;
  double lowest;
  double highest;
} MelScale;

static double
hertz_to_mel (double hertz)
{
  return 2595 * log10 (1 + hertz / 700);
}

/* The bin where band @band starts, the one before it peaks, and the one before that ends. */
static double
edge_bin (const MelScale *scale, gint64 band)
{
  double spacing = (hertz_to_mel (scale->highest) - hertz_to_mel (scale->lowest))
                   / ((double) scale->n_bands + 2);
  double hertz =
      700 * (pow (10, (hertz_to_mel (scale->lowest) + (double) band * spacing) / 2595) - 1);

  return floor (((double) scale->dft_length + 1) * hertz / (double) scale->sample_rate);
}

static void
draw_triangles (const MelScale *scale, GtTensor *matrix)
{
  double *weights = gt_tensor_data (matrix);
  double n_bins = (double) matrix->sizes[0];

  for (gint64 band = 0; band < scale->n_bands; band++)
    {
      double left = edge_bin (scale, band), peak = edge_bin (scale, band + 1),
             right = edge_bin (scale, band + 2);
      gint64 end = (gint64) fmin (fmax (right, peak + 1), n_bins);

      for (gint64 bin = (gint64) fmin (left, n_bins); bin < end; bin++)
        {
          double place = (double) bin;

          weights[bin * scale->n_bands + band] = place < peak   ? (place - left) / (peak - left)
                                                 : place > peak ? (right - place) / (right - peak)
                                                                : 1;
        }
    }
}

static gboolean
run_mel_weight_matrix (GtStep *step, GError **error)
{
  MelScale scale = { 0 };

  if (!gt_step_read_int (step, 0, &scale.n_bands, error)
      || !gt_step_read_int (step, 1, &scale.dft_length, error)
      || !gt_step_read_int (step, 2, &scale.sample_rate, error)
      || !gt_step_read_real (step, 3, &scale.lowest, error)
      || !gt_step_read_real (step, 4, &scale.highest, error)
      || !check_positive ("dft_length", scale.dft_length, error)
      || !check_positive ("sample_rate", scale.sample_rate, error))
    return FALSE;
  if (!(scale.lowest >= 0 && scale.lowest <= scale.highest && isfinite (scale.highest)))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%g to %g Hz is not a range of frequencies"),
                    scale.lowest, scale.highest);

  GtTensor *matrix = gt_zeros (GT_INTS (scale.dft_length / 2 + 1, scale.n_bands), GT_FLOAT64,
                               GT_LAYOUT_STRIDED, error);
  if (matrix != NULL)
    draw_triangles (&scale, matrix);
  return gt_step_give_as (step, 0, matrix, gt_node_get_result_dtype (step->node, GT_FLOAT32),
                          error);
}

#define WINDOW(name, ...)                                                                          \
  {                                                                                                \
    name, .since = 17, .n_inputs = 1, .run = run_window, .data = (const double[3]){ __VA_ARGS__ }, \
          .prepare = gt_node_check_result_dtype,                                                   \
          GT_ATTRIBUTES (GT_OPTIONAL ("output_datatype", INT), GT_OPTIONAL ("periodic", INT))      \
  }

const GtNodeOp gt_onnx_signal[] = {
  { "DFT", .since = 17, .n_inputs = 1, .n_optional_inputs = 2, .run = run_dft,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("inverse", INT),
                   GT_OPTIONAL ("onesided", INT)) },
  { "STFT", .since = 17, .n_inputs = 2, .n_optional_inputs = 2, .run = run_stft,
    GT_ATTRIBUTES (GT_OPTIONAL ("onesided", INT)) },
  WINDOW ("HannWindow", 0.5, -0.5),
  { "HammingWindow", .since = 17, .n_inputs = 1, .run = run_hamming_window,
    .prepare = gt_node_check_result_dtype,
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT), GT_OPTIONAL ("beta", FLOAT),
                   GT_OPTIONAL ("output_datatype", INT), GT_OPTIONAL ("periodic", INT)) },
  WINDOW ("BlackmanWindow", 0.42, -0.5, 0.08),
  { "MelWeightMatrix", .since = 17, .n_inputs = 5, .run = run_mel_weight_matrix,
    .prepare = gt_node_check_result_dtype, GT_ATTRIBUTES (GT_OPTIONAL ("output_datatype", INT)) },
  { NULL },
};
