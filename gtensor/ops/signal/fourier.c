/* Each transform copies its input into contiguous lines of complex128, which the kernel transforms
 * in place, so a result of lower precision is rounded only once. */
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/signal/fft.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/shape/geometry.h"
#include "gtensor/ops/signal/checks.h"

#include <math.h>

/* The value of a length that is left to its default. */
#define DEFAULT_LENGTH (-1)

/* Lines of @length that start with up to @n_kept elements of those of @signal, and end in zeros. */
static GtTensor *
copy_lines (GtTensor *signal, gint64 n_kept, gint64 length, GError **error)
{
  int last = signal->rank - 1;
  GtGeometry to, from;

  gt_tensor_get_geometry (signal, &from);
  n_kept = MIN (n_kept, from.sizes[last]);
  from.sizes[last] = length;
  GtTensor *lines =
      n_kept < length
          ? gt_zeros (gt_geometry_sizes (&from), GT_COMPLEX128, GT_LAYOUT_STRIDED, error)
          : gt_tensor_new (GT_COMPLEX128, gt_geometry_sizes (&from), error);
  if (lines == NULL)
    return NULL;

  gt_tensor_get_geometry (lines, &to);
  to.sizes[last] = from.sizes[last] = n_kept;
  gt_copy_part (lines, &to, signal, &from);
  return lines;
}

/* Multiplies the elements of each line from @begin to @end. */
static void
scale_lines (GtTensor *lines, gint64 begin, gint64 end, double factor)
{
  gint64 length = lines->sizes[lines->rank - 1];
  double *parts = gt_tensor_data (lines);

  for (gint64 line = 0; factor != 1 && line < lines->numel; line += length)
    for (gint64 i = 2 * (line + begin); i < 2 * (line + end); i++)
      parts[i] *= factor;
}

/* Exchanges elements k and n − k of each line. The forward transform is then the inverse one. */
static void
mirror_lines (GtTensor *lines)
{
  gint64 length = lines->sizes[lines->rank - 1];
  double _Complex *values = gt_tensor_data (lines);

  for (gint64 line = 0; line < lines->numel; line += length)
    for (gint64 low = line + 1, high = line + length - 1; low < high; low++, high--)
      {
        double _Complex held = values[low];

        values[low] = values[high];
        values[high] = held;
      }
}

/* A real signal's bins 0 and n / 2 are real. Rounding there could turn a phase of π to −π. */
static void
make_end_bins_real (GtTensor *lines)
{
  gint64 length = lines->sizes[lines->rank - 1];
  double *parts = gt_tensor_data (lines);

  for (gint64 line = 0; line < lines->numel; line += length)
    {
      parts[2 * line + 1] = 0;
      if (length % 2 == 0)
        parts[2 * (line + length / 2) + 1] = 0;
    }
}

typedef struct
{
  gboolean is_inverse;
  /* The signal is real, so the spectrum has only its first n / 2 + 1 bins. */
  gboolean is_onesided;
  GtFftNorm norm;
} Transform;

/* Replaces @lines with their transforms, or with NULL on failure. Of a one-sided inverse, only the
 * real part counts. */
static gboolean
transform_lines (GtTensor **lines, Transform transform, GError **error)
{
  gint64 n = (*lines)->sizes[(*lines)->rank - 1];

  if (transform.norm == GT_FFT_NORM_ORTHO)
    scale_lines (*lines, 0, n, 1 / sqrt ((double) n));
  else if (transform.is_inverse == (transform.norm == GT_FFT_NORM_BACKWARD))
    scale_lines (*lines, 0, n, 1 / (double) n);
  /* These bins also stand for their conjugates, which add the same real part. */
  if (transform.is_inverse && transform.is_onesided)
    scale_lines (*lines, 1, (n + 1) / 2, 2);
  if (transform.is_inverse)
    mirror_lines (*lines);

  if (!gt_cpu_fft (gt_tensor_data (*lines), (*lines)->numel / n, n, error))
    return gt_replace (lines, NULL);
  if (transform.is_inverse || !transform.is_onesided)
    return TRUE;
  make_end_bins_real (*lines);
  return gt_replace (lines, gt_narrow (*lines, -1, 0, n / 2 + 1, error));
}

static GtTensor *
transform_dim (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, Transform transform,
               GError **error)
{
  gboolean takes_half = transform.is_inverse && transform.is_onesided;

  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;
  if (n == DEFAULT_LENGTH)
    n = takes_half ? 2 * (self->sizes[dim] - 1) : self->sizes[dim];
  if (!gt_check_positive ("n", n, error))
    return NULL;

  g_autoptr (GtTensor) lines = gt_transpose (self, dim, -1, error);
  if (lines == NULL
      || !gt_replace (&lines, copy_lines (lines, takes_half ? n / 2 + 1 : n, n, error))
      || !transform_lines (&lines, transform, error)
      || !gt_replace (&lines, gt_transpose (lines, dim, -1, error)))
    return NULL;
  return gt_cpu_contiguous (lines, call->dtype, error);
}

GtTensor *
gt_fft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
             GError **error)
{
  return transform_dim (call, self, n, dim, (Transform){ .norm = norm }, error);
}

GtTensor *
gt_ifft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
              GError **error)
{
  return transform_dim (call, self, n, dim, (Transform){ .is_inverse = TRUE, .norm = norm }, error);
}

GtTensor *
gt_rfft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
              GError **error)
{
  return transform_dim (call, self, n, dim, (Transform){ .is_onesided = TRUE, .norm = norm },
                        error);
}

GtTensor *
gt_irfft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
               GError **error)
{
  Transform transform = { .is_inverse = TRUE, .is_onesided = TRUE, .norm = norm };

  return transform_dim (call, self, n, dim, transform, error);
}

/* A view of sizes (…, frames, @length). */
static GtTensor *
cut_frames (const GtTensor *signal, gint64 length, gint64 hop, GError **error)
{
  int last = signal->rank - 1;
  GtGeometry view;

  if (last < 0 || length > signal->sizes[last])
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("a signal of sizes %s has no frames of length %" PRId64),
                         GT_SIZES_TEXT (signal), length);
  if (!gt_rank_check (signal->rank + 1, error))
    return NULL;

  gt_tensor_get_geometry (signal, &view);
  gt_geometry_keep (&view, last, 0, (signal->sizes[last] - length) / hop + 1, hop);
  gt_geometry_insert_dim (&view, last + 1, length, signal->strides[last]);
  return gt_sizes_check (gt_geometry_sizes (&view), error)
             ? gt_tensor_new_view (signal, &view, error)
             : NULL;
}

static gboolean
check_window (const GtTensor *window, gint64 length, gint64 n_fft, GError **error)
{
  if (length < 1 || length > n_fft)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("“win_length” must be from 1 to %" PRId64 ", not %" PRId64), n_fft, length);
  if (window != NULL && !gt_ints_equal (gt_tensor_sizes (window), GT_INTS (length)))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” needs sizes %s, not %s"), "window",
                    GT_TEXT (GT_INTS (length)), GT_SIZES_TEXT (window));
  return TRUE;
}

/* Multiplies @frames in place by a window of @length, centred between zeros. NULL stands for ones.
 */
static gboolean
apply_window (GtTensor *frames, GtTensor *window, gint64 length, GError **error)
{
  gint64 n_zeros = frames->sizes[frames->rank - 1] - length;

  if (window == NULL && n_zeros == 0)
    return TRUE;

  g_autoptr (GtTensor) factors =
      window != NULL ? gt_cast (window, frames->dtype, error)
                     : gt_ones (GT_INTS (length), frames->dtype, GT_LAYOUT_STRIDED, error);
  GtArg product;
  if (factors == NULL
      || !gt_replace (&factors, gt_pad (factors, GT_INTS (n_zeros / 2, n_zeros - n_zeros / 2),
                                        GT_PAD_MODE_CONSTANT, NULL, error))
      || !gt_op_invoke (&gt_op_mul, (GtArg[]){ { .tensor = frames }, { .tensor = factors } },
                        frames, &product, error))
    return FALSE;
  gt_unref (product.tensor);
  return TRUE;
}

GtTensor *
gt_stft_impl (const GtCall *call, GtTensor *self, gint64 n_fft, gint64 hop_length,
              gint64 win_length, GtTensor *window, gboolean center, GtPadMode pad_mode,
              gboolean normalized, gboolean onesided, GError **error)
{
  Transform transform = {
    .is_onesided = onesided && gt_dtype_category (call->operand_dtype) != GT_CATEGORY_COMPLEX,
    .norm = normalized ? GT_FFT_NORM_ORTHO : GT_FFT_NORM_BACKWARD,
  };

  if (hop_length == DEFAULT_LENGTH)
    hop_length = n_fft / 4;
  if (win_length == DEFAULT_LENGTH)
    win_length = n_fft;
  if (!gt_check_positive ("n_fft", n_fft, error)
      || !gt_check_positive ("hop_length", hop_length, error)
      || !check_window (window, win_length, n_fft, error))
    return NULL;

  g_autoptr (GtTensor) x =
      center ? gt_pad (self, GT_INTS (n_fft / 2, n_fft / 2), pad_mode, NULL, error) : gt_ref (self);
  if (x == NULL || !gt_replace (&x, cut_frames (x, n_fft, hop_length, error))
      || !gt_replace (&x, copy_lines (x, n_fft, n_fft, error))
      || !apply_window (x, window, win_length, error) || !transform_lines (&x, transform, error)
      || !gt_replace (&x, gt_cpu_contiguous (x, call->dtype, error)))
    return NULL;
  return gt_transpose (x, -1, -2, error);
}
