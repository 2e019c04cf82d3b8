/* Fourier transforms, windows and mel filters. ONNX keeps a signal in real numbers: the last
 * dimension holds its real part, and perhaps its imaginary one. */
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/signal/checks.h"
#include "gtensor/ops/signal/windows.h"

static gboolean
check_signal (const GtTensor *signal, GError **error)
{
  gint64 n_parts = signal->sizes[signal->rank - 1];

  return n_parts == 1 || n_parts == 2
         || gt_fail (error, GT_ERROR_SHAPE,
                     _ ("the last of sizes %s must be 1 for a real signal or 2 for a complex one"),
                     GT_SIZES_TEXT (signal));
}

/* @signal without its last dimension: real if that has one part, and complex if it has two. It is
 * widened to double precision, since ONNX's own tests leave no room for rounding in a bin that is
 * 0. */
static GtTensor *
join_parts (GtTensor *signal, GError **error)
{
  g_autoptr (GtTensor) parts = gt_cpu_clone (signal, GT_FLOAT64, error);

  if (parts == NULL
      || (gt_size_from_end (parts, 1) == 2
          && !gt_replace (&parts, gt_view_dtype (parts, GT_COMPLEX128, error))))
    return NULL;
  return gt_select (parts, -1, 0, error);
}

/* Gives @result with a last dimension for its parts again, in the dtype of the first input. */
static gboolean
give_parts (GtStep *step, GtTensor *result, GError **error)
{
  g_autoptr (GtTensor) parts = gt_unsqueeze (result, -1, error);

  return parts != NULL
         && gt_replace (&parts, gt_view_dtype (parts, gt_dtype_real_part (parts->dtype), error))
         && gt_step_give (step, 0,
                          gt_cpu_contiguous (parts, gt_step_tensor (step, 0)->dtype, error));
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
  if (!gt_step_read_int (step, 1, &length, error)
      || !gt_check_positive ("dft_length", length, error))
    return FALSE;

  g_autoptr (GtTensor) y = join_parts (x, error);
  if (y == NULL)
    return FALSE;

  gboolean is_real = x->sizes[x->rank - 1] == 1;
  if (is_inverse)
    gt_replace (&y,
                (is_one_sided ? gt_irfft : gt_ifft) (y, length, axis, GT_FFT_NORM_BACKWARD, error));
  else
    gt_replace (&y, (is_one_sided && is_real ? gt_rfft : gt_fft) (y, length, axis,
                                                                  GT_FFT_NORM_BACKWARD, error));
  /* ONNX cuts the spectrum of a complex signal too. */
  return y != NULL
         && (is_inverse || !is_one_sided
             || gt_replace (&y, gt_narrow (y, axis, 0, length / 2 + 1, error)))
         && give_parts (step, y, error);
}

static gboolean
run_stft (GtStep *step, GError **error)
{
  g_autoptr (GtTensor) x = gt_ref (gt_step_tensor (step, 0));
  GtTensor *window = gt_step_tensor (step, 2);
  gboolean is_one_sided = gt_node_get_int (step->node, "onesided", 1) != 0;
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
      || !gt_step_expect_sizes (step, 2, GT_INTS (length), error) || !check_signal (x, error)
      || !gt_check_positive ("frame_step", hop, error)
      || !gt_check_positive ("frame_length", length, error))
    return FALSE;
  if (x->rank != 3)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("a signal of sizes %s has no frames of length %" PRId64), GT_SIZES_TEXT (x),
                    length);

  return gt_replace (&x, join_parts (x, error))
         && gt_replace (&x, gt_stft (x, length, hop, length, window, FALSE, GT_PAD_MODE_CONSTANT,
                                     FALSE, is_one_sided, error))
         && (!is_one_sided || gt_replace (&x, gt_narrow (x, 1, 0, length / 2 + 1, error)))
         && gt_replace (&x, gt_transpose (x, 1, 2, error)) && give_parts (step, x, error);
}

static gboolean
give_window (GtStep *step, const double *weights, GError **error)
{
  gboolean is_periodic = gt_node_get_int (step->node, "periodic", 1) != 0;
  gint64 size = 0;

  return gt_step_read_int (step, 0, &size, error)
         && gt_step_give_as (step, 0, gt_cosine_window (size, is_periodic, weights, error),
                             gt_node_get_result_dtype (step->node, GT_FLOAT32), error);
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

static gboolean
run_mel_weight_matrix (GtStep *step, GError **error)
{
  gint64 n_mels = 0, length = 0, sample_rate = 0;
  double lowest = 0, highest = 0;

  return gt_step_read_int (step, 0, &n_mels, error) && gt_step_read_int (step, 1, &length, error)
         && gt_step_read_int (step, 2, &sample_rate, error)
         && gt_step_read_real (step, 3, &lowest, error)
         && gt_step_read_real (step, 4, &highest, error)
         && gt_check_positive ("dft_length", length, error)
         && gt_step_give_as (step, 0,
                             gt_mel_filters (length, n_mels, sample_rate, lowest, highest,
                                             GT_MEL_VARIANT_ONNX, GT_FLOAT64, error),
                             gt_node_get_result_dtype (step->node, GT_FLOAT32), error);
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
