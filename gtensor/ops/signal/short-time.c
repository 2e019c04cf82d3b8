/* The short-time Fourier transform and its inverse. */
#include "gtensor/autograd/sum.h"
#include "gtensor/ops/dispatch/formula.h"
#include "gtensor/ops/shape/geometry.h"
#include "gtensor/ops/signal/checks.h"
#include "gtensor/ops/signal/fourier.h"

/* Where the squares of the overlapping windows add up to less, the signal is lost. */
#define MIN_ENVELOPE 1e-11

typedef struct
{
  gint64 length, hop, window_length;
} Framing;

/* Fills in the defaults. */
static gboolean
check_framing (Framing *framing, const GtTensor *window, GError **error)
{
  if (framing->hop == GT_DEFAULT_LENGTH)
    framing->hop = framing->length / 4;
  if (framing->window_length == GT_DEFAULT_LENGTH)
    framing->window_length = framing->length;
  if (!gt_check_positive ("n_fft", framing->length, error)
      || !gt_check_positive ("hop_length", framing->hop, error))
    return FALSE;
  if (framing->window_length < 1 || framing->window_length > framing->length)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("“win_length” must be from 1 to %" PRId64 ", not %" PRId64), framing->length,
                    framing->window_length);
  if (window != NULL && !gt_ints_equal (gt_tensor_sizes (window), GT_INTS (framing->window_length)))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” needs sizes %s, not %s"), "window",
                    GT_TEXT (GT_INTS (framing->window_length)), GT_SIZES_TEXT (window));
  return TRUE;
}

/* The factors of a frame: @window, or ones if that is NULL, centred between zeros. */
static GtTensor *
center_window (GtSteps *steps, const Framing *framing, GtTensor *window, GtDType dtype)
{
  gint64 n_zeros = framing->length - framing->window_length;

  return DO (pad,
             window != NULL ? DO (cast, window, dtype)
                            : DO (ones, GT_INTS (framing->window_length), dtype, GT_LAYOUT_STRIDED),
             GT_INTS (n_zeros / 2, n_zeros - n_zeros / 2), GT_PAD_MODE_CONSTANT, NULL);
}

/* A view of sizes (…, frames, length). */
static GtTensor *
cut_frames (const GtTensor *signal, const Framing *framing, GError **error)
{
  int last = signal->rank - 1;
  GtGeometry view;

  if (last < 0 || framing->length > signal->sizes[last])
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("a signal of sizes %s has no frames of length %" PRId64),
                         GT_SIZES_TEXT (signal), framing->length);
  if (!gt_rank_check (signal->rank + 1, error))
    return NULL;

  gt_tensor_get_geometry (signal, &view);
  gt_geometry_keep (&view, last, 0, (signal->sizes[last] - framing->length) / framing->hop + 1,
                    framing->hop);
  gt_geometry_insert_dim (&view, last + 1, framing->length, signal->strides[last]);
  return gt_sizes_check (gt_geometry_sizes (&view), error)
             ? gt_tensor_new_view (signal, &view, error)
             : NULL;
}

GtTensor *
gt_stft_impl (const GtCall *call, GtTensor *self, gint64 n_fft, gint64 hop_length,
              gint64 win_length, GtTensor *window, gboolean center, GtPadMode pad_mode,
              gboolean normalized, gboolean onesided, GError **error)
{
  Framing framing = { n_fft, hop_length, win_length };
  GtFft fft = { n_fft,
                .is_real =
                    onesided && gt_dtype_category (call->operand_dtype) != GT_CATEGORY_COMPLEX };
  GtSteps *steps = &(GtSteps){ 0 };

  if (!check_framing (&framing, window, error))
    return NULL;

  GtTensor *signal = center ? DO (pad, self, GT_INTS (n_fft / 2, n_fft / 2), pad_mode, NULL) : self;
  GtTensor *frames =
      signal != NULL ? gt_steps_keep (steps, cut_frames (signal, &framing, &steps->latest_error))
                     : NULL;
  GtTensor *factors = NULL;
  if (frames != NULL && (window != NULL || framing.window_length < n_fft))
    factors = DO (expand,
                  center_window (steps, &framing, window,
                                 fft.is_real ? gt_dtype_real_part (call->dtype) : call->dtype),
                  gt_tensor_sizes (frames));
  if (frames == NULL || steps->first_error != NULL)
    return gt_steps_return (steps, NULL, error);

  GtFftNorm norm = normalized ? GT_FFT_NORM_ORTHO : GT_FFT_NORM_BACKWARD;
  return gt_steps_return (
      steps, TRANSPOSED (DO (fourier_run, call, fft, norm, frames, factors, frames->rank - 1)),
      error);
}

/* Adds @frames, of sizes (…, frames, length), into a signal of @n_samples. Pieces of one hop do not
 * overlap, so each is one addition. */
static GtTensor *
overlap_frames (GtSteps *steps, GtTensor *frames, const Framing *framing, gint64 n_samples)
{
  GtShape shape;

  if (frames == NULL)
    return NULL;
  gt_shape_init (&shape, (GtInts){ frames->sizes, frames->rank - 1 });
  shape.sizes[shape.rank - 1] = n_samples;

  GtTensor *signal = DO (zeros, gt_shape_sizes (&shape), frames->dtype, GT_LAYOUT_STRIDED);
  GtTensor *places = signal != NULL
                         ? gt_steps_keep (steps, cut_frames (signal, framing, &steps->latest_error))
                         : NULL;
  for (gint64 start = 0; places != NULL && signal->numel > 0 && start < framing->length;
       start += framing->hop)
    {
      gint64 count = MIN (framing->hop, framing->length - start);
      g_autoptr (GtTensor) target = gt_narrow (places, -1, start, count, NULL);
      g_autoptr (GtTensor) piece = gt_narrow (frames, -1, start, count, NULL);

      gt_add_into (target, piece);
    }
  return signal;
}

static gboolean
check_spectra (const GtTensor *spectra, const Framing *framing, GError **error)
{
  gint64 n_bins = spectra->rank >= 2 ? gt_size_from_end (spectra, 2) : 0;
  gint64 n_frames = spectra->rank >= 2 ? gt_size_from_end (spectra, 1) : 0;

  if (n_bins != framing->length / 2 + 1 || n_frames == 0)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("sizes %s are not those of the spectra of frames of length %" PRId64),
                    GT_SIZES_TEXT (spectra), framing->length);
  return framing->hop <= framing->window_length
         || gt_fail (error, GT_ERROR_ARGUMENT, _ ("the windows leave out a part of the signal"));
}

GtTensor *
gt_istft_impl (const GtCall *call, GtTensor *self, gint64 n_fft, gint64 hop_length,
               gint64 win_length, GtTensor *window, gboolean center, gboolean normalized,
               gint64 length, GError **error)
{
  Framing framing = { n_fft, hop_length, win_length };
  GtSteps *steps = &(GtSteps){ 0 };

  if (window != NULL && gt_dtype_category (window->dtype) == GT_CATEGORY_COMPLEX)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("“%s” must hold floats, not %s"), "window",
                         gt_dtype_name (window->dtype));
  if (!check_framing (&framing, window, error) || !check_spectra (self, &framing, error)
      || (length != GT_DEFAULT_LENGTH && !gt_check_positive ("length", length, error)))
    return NULL;

  gint64 n_frames = gt_size_from_end (self, 1);
  GtTensor *factors = center_window (steps, &framing, window, call->dtype);
  GtTensor *squares = DO (expand, DO (square, factors), GT_INTS (n_frames, n_fft));
  /* The sizes of the squares are valid, so this does not overflow. */
  gint64 n_samples = squares != NULL ? n_fft + (n_frames - 1) * framing.hop : 0;
  gint64 start = center ? n_fft / 2 : 0;
  gint64 n_kept =
      length == GT_DEFAULT_LENGTH ? n_samples - 2 * start : MIN (length, n_samples - start);
  GtTensor *envelope =
      DO (narrow, overlap_frames (steps, squares, &framing, n_samples), 0, start, n_kept);
  if (gt_steps_any (steps, DO (lt, envelope, NUMBER (MIN_ENVELOPE))))
    g_set_error_literal (&steps->first_error, gt_error_quark (), GT_ERROR_ARGUMENT,
                         _ ("the windows leave out a part of the signal"));
  if (steps->first_error != NULL)
    return gt_steps_return (steps, NULL, error);

  GtTensor *frames = DO (irfft, TRANSPOSED (self), n_fft, -1,
                         normalized ? GT_FFT_NORM_ORTHO : GT_FFT_NORM_BACKWARD);
  GtTensor *sums = overlap_frames (steps, DO (mul, frames, factors), &framing, n_samples);
  GtTensor *signal = DO (div, DO (narrow, sums, -1, start, n_kept), envelope);
  if (length > n_kept)
    signal = DO (pad, signal, GT_INTS (0, length - n_kept), GT_PAD_MODE_CONSTANT, NULL);
  return gt_steps_return (steps, signal, error);
}
